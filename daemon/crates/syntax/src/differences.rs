//! Where two versions of a file differ, at about the speed of comparing them.
//!
//! The regions are whole lines, and the bytes between them are equal. They may be wider than need be.

use std::ops::Range;

use hashbrown::HashMap;
use memchr::{memchr, memchr_iter, memrchr_iter};

/// The equal lines that a region starts and ends with, where the file has as many.
const MARGIN_LINES: usize = 4;

/// The versions are back in step once this many bytes agree from the start of a line.
const ANCHOR_BYTES: usize = 512;

/// Each region's range in the old and in the new version.
pub fn differences(versions: [&[u8]; 2]) -> Vec<[Range<usize>; 2]> {
    let (mut regions, mut at) = (Vec::<[Range<usize>; 2]>::new(), [0; 2]);
    loop {
        let rest = [0, 1].map(|side| &versions[side][at[side]..]);
        let same = &rest[0][..common_start(rest)];
        if rest.iter().all(|rest| rest.len() == same.len()) {
            return regions;
        }
        let line_start = |back| memrchr_iter(b'\n', same).nth(back).map_or(0, |end| end + 1);
        let (margin, first) = (line_start(MARGIN_LINES), line_start(0));
        let skipped = out_of_step(rest.map(|rest| &rest[first..]));
        let after = [0, 1].map(|side| at[side] + first + skipped[side]);
        let following = [0, 1].map(|side| &versions[side][after[side]..]);
        let trailing = margin_of(following);
        let mut region = [0, 1].map(|side| at[side] + margin..after[side] + trailing);
        if let Some(last) = regions.pop_if(|last| last[0].end >= region[0].start) {
            (region[0].start, region[1].start) = (last[0].start, last[1].start);
        }
        regions.push(region);
        at = after;
    }
}

fn common_start([old, new]: [&[u8]; 2]) -> usize {
    const BLOCK: usize = 256;
    let blocks = old.as_chunks::<BLOCK>().0.iter().zip(new.as_chunks::<BLOCK>().0);
    let start = BLOCK * blocks.take_while(|(old, new)| old == new).count();
    start + old[start..].iter().zip(&new[start..]).take_while(|(old, new)| old == new).count()
}

/// The length of the first few lines, as far as both start with them.
fn margin_of([old, new]: [&[u8]; 2]) -> usize {
    let ends = memchr_iter(b'\n', old).map(|end| end + 1).chain([old.len()]).take(MARGIN_LINES);
    let is_shared = |&end: &usize| new.starts_with(&old[..end]) && (end < old.len() || old == new);
    ends.take_while(is_shared).last().unwrap_or(0)
}

/// The bytes of each version before they agree again. Their first lines differ.
fn out_of_step(versions: [&[u8]; 2]) -> [usize; 2] {
    let (mut seen, mut at) = ([HashMap::new(), HashMap::new()], [0; 2]);
    // Both end with an empty anchor, so this ends.
    loop {
        for side in [0, 1] {
            let rest = &versions[side][at[side]..];
            let line = memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
            let anchor = &rest[..line.max(ANCHOR_BYTES).min(rest.len())];
            if let Some(&other) = seen[1 - side].get(anchor) {
                at[1 - side] = other;
                return at;
            }
            seen[side].entry(anchor).or_insert(at[side]);
            at[side] += line;
        }
    }
}
