//! Names that the game completes at run time, such as `tier_[N]_grant` and `met_@ROOT`.

use hoi4d_syntax::fold_hash;

/// How much of a pattern's fixed start or end finds it.
const ANCHOR_BYTES: usize = 16;

#[inline]
pub fn is_pattern(name: &[u8]) -> bool {
    name.iter().fold(false, |found, &byte| found | (byte == b'[') | (byte == b'@'))
}

/// A name that is all slot, such as `[FLAG]`, could be anything, which tells nothing about any one id.
pub fn is_telling(pattern: &str) -> bool {
    fixed_parts(pattern).0.map(str::len).sum::<usize>() >= 3
}

/// Whether the game could complete `pattern` to `name`.
pub fn pattern_matches(pattern: &str, name: &str) -> bool {
    let (pieces, open_ended) = fixed_parts(pattern);
    let mut pieces = pieces.peekable();
    let Some(mut rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else {
        return false;
    };
    while let Some(piece) = pieces.next() {
        if pieces.peek().is_none() && !open_ended {
            return rest.ends_with(piece);
        }
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    open_ended || rest.is_empty()
}

/// A hash of the pattern's fixed start or, if it starts with a slot, of its fixed end.
pub fn anchor_of(pattern: &str) -> u32 {
    let (mut pieces, open_ended) = fixed_parts(pattern);
    match pieces.next().unwrap_or_default().as_bytes() {
        [] if !open_ended => {
            let end = pieces.last().unwrap_or_default().as_bytes();
            fold_hash(&end[end.len().saturating_sub(ANCHOR_BYTES)..])
        }
        start => fold_hash(&start[..start.len().min(ANCHOR_BYTES)]),
    }
}

/// Every anchor that a pattern which matches this name could have, each once.
pub fn anchors_in(name: &str) -> Vec<u32> {
    let name = name.as_bytes();
    let ends = |length| [&name[..length], &name[name.len() - length..]].map(fold_hash);
    let mut anchors: Vec<_> = (0..=name.len().min(ANCHOR_BYTES)).flat_map(ends).collect();
    anchors.sort_unstable();
    anchors.dedup();
    anchors
}

/// The text around the slots, and whether anything may follow it: all after `@` is one scope expression.
fn fixed_parts(pattern: &str) -> (impl Iterator<Item = &str>, bool) {
    let (pattern, open_ended) = pattern.split_once('@').map_or((pattern, false), |at| (at.0, true));
    (pattern.split('[').map(|piece| piece.split_once(']').map_or(piece, |at| at.1)), open_ended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_what_the_game_could_build() {
        assert!(pattern_matches("met_@ROOT", "met_GER"));
        assert!(pattern_matches("tier_[N]_grant", "tier_12_grant"));
        assert!(!pattern_matches("tier_[N]_grant", "tier_12_granted"));
        assert!(!pattern_matches("met_@ROOT", "unmet_GER"));
    }

    #[test]
    fn a_name_holds_the_anchor_of_each_pattern_that_it_fits() {
        let name = "a_rather_long_start_2_and_a_rather_long_end";
        let patterns = [
            "a_[N]",
            "a_rather_long_start_[N]_end",
            "[X]_end",
            "[X]_and_a_rather_long_end",
            "[X]_start_[Y]",
            "[X]_start_@ROOT",
            "a_rather@ROOT",
        ];
        for pattern in patterns {
            assert!(pattern_matches(pattern, name), "{pattern}");
            assert!(anchors_in(name).contains(&anchor_of(pattern)), "{pattern}");
        }
        assert!(!anchors_in(name).contains(&anchor_of("b_[N]")));
    }
}
