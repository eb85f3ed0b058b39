//! Comparing names: a hash that ignores letter case, and near names for "did you mean".

/// Hashes a name so that spellings which differ only in ASCII case agree.
///
/// The value is stored with the index, so it must not depend on the process or the platform.
#[inline]
pub fn fold_hash(name: &[u8]) -> u32 {
    const CASE_BITS: u64 = 0x2020_2020_2020_2020;
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ (word | CASE_BITS)) * 0x9E37_79B9_7F4A_7C15;
        product as u64 ^ (product >> 64) as u64
    };
    let mut state = (name.len() as u64).wrapping_mul(0xA076_1D64_78BD_642F);
    if let Some(last) = name.last_chunk::<8>() {
        for word in name[..name.len() - 1].as_chunks::<8>().0 {
            state = mix(state, u64::from_le_bytes(*word));
        }
        state = mix(state, u64::from_le_bytes(*last));
    } else {
        state = mix(state, name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
    (state ^ state >> 32) as u32
}

/// How many bytes two names start with alike.
pub fn shared_prefix(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}

/// Up to `limit` candidates within a few edits of `name`, nearest first. Letter case costs nothing.
pub fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    limit: usize,
) -> Vec<&'a str> {
    nearest_to_each(&[name], candidates, limit).remove(0)
}

/// The same for several names, in one pass over the candidates.
pub fn nearest_to_each<'a>(
    names: &[&str],
    candidates: impl IntoIterator<Item = &'a str>,
    limit: usize,
) -> Vec<Vec<&'a str>> {
    const MOST_EDITS: usize = 3;
    let mut wanted: Vec<_> = names
        .iter()
        .zip(0..)
        .map(|(name, number)| (name.len(), byte_counts(name), number))
        .collect();
    wanted.sort_unstable();
    let mut near: Vec<Vec<(usize, &str)>> = vec![Vec::new(); names.len()];
    for candidate in candidates {
        let first = wanted.partition_point(|own| own.0 + MOST_EDITS < candidate.len());
        let mut counts = None;
        for &(length, own_counts, number) in
            wanted[first..].iter().take_while(|own| own.0 <= candidate.len() + MOST_EDITS)
        {
            let name: &str = names[number];
            if !shares_an_end(name.as_bytes(), candidate.as_bytes()) {
                continue;
            }
            let allowed = (length / 3).clamp(1, MOST_EDITS);
            // One edit moves two counts at most. This rules out nearly all of a large mod's names
            // at a fraction of the cost of an edit distance.
            let counts = counts.get_or_insert_with(|| byte_counts(candidate));
            let moved: u32 = (0..32).map(|at| u32::from(counts[at].abs_diff(own_counts[at]))).sum();
            if moved as usize + length.abs_diff(candidate.len()) <= 2 * allowed {
                let distance = edits_between(name, candidate);
                near[number].extend((distance <= allowed).then_some((distance, candidate)));
            }
        }
    }
    let best = |mut near: Vec<(usize, &'a str)>| {
        near.sort_unstable();
        near.dedup();
        near.into_iter().take(limit).map(|(_, candidate)| candidate).collect()
    };
    near.into_iter().map(best).collect()
}

/// Letter case costs nothing, and swapping two neighbours costs one.
pub fn edits_between(a: &str, b: &str) -> usize {
    strsim::osa_distance(&a.to_ascii_lowercase(), &b.to_ascii_lowercase())
}

/// A slip rarely spoils both ends of a long name, and this test costs two loads.
fn shares_an_end(a: &[u8], b: &[u8]) -> bool {
    let fold = |end: Option<&[u8; 4]>| end.map(|end| u32::from_le_bytes(*end) | 0x2020_2020);
    a.len() < 12
        || fold(a.first_chunk()) == fold(b.first_chunk())
        || fold(a.last_chunk()) == fold(b.last_chunk())
}

fn byte_counts(name: &str) -> [u8; 32] {
    let mut counts = [0u8; 32];
    for byte in name.bytes() {
        let count = &mut counts[usize::from(byte & 31)];
        *count = count.saturating_add(1);
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_ignores_case_and_nothing_else() {
        assert_eq!(fold_hash(b"SpriteType"), fold_hash(b"spritetype"));
        assert_eq!(fold_hash(b"NOT"), fold_hash(b"not"));
        assert_ne!(fold_hash(b"tide_events.10"), fold_hash(b"tide_events.11"));
        assert_ne!(fold_hash(b"aide_events_long.1"), fold_hash(b"tide_events_long.1"));
    }

    #[test]
    fn near_names_come_nearest_first() {
        let names = ["add_ideas", "add_idea_x", "remove_ideas", "ADD_IDEA", "add_ideas"];
        assert_eq!(nearest("add_idea", names, 5), ["ADD_IDEA", "add_ideas", "add_idea_x"]);
        assert!(nearest("GER", ["ITA"], 5).is_empty());
    }
}
