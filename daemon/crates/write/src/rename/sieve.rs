//! Which words a file may hold, so that a later search need not open most files again.

use hoi4d_syntax::fold_hash;

/// A Bloom filter with a bit for every four bytes of the file, of which each word sets two.
pub(super) struct Sieve(Box<[u64]>);

pub(super) fn in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..)
}

/// The hash of each word.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = u32> {
    text.split(|byte| !in_word(byte)).filter(|word| !word.is_empty()).map(fold_hash)
}

impl Sieve {
    pub(super) fn of(text: &[u8]) -> Sieve {
        let mut sieve = Sieve(vec![0; text.len() / 256 + 1].into());
        for word in words(text) {
            let (index, bits) = sieve.place(word);
            sieve.0[index] |= bits;
        }
        sieve
    }

    pub(super) fn may_hold(&self, word: u32) -> bool {
        let (index, bits) = self.place(word);
        self.0[index] & bits == bits
    }

    pub(super) fn size(&self) -> usize {
        size_of_val(&*self.0)
    }

    fn place(&self, word: u32) -> (usize, u64) {
        let index = (u64::from(word) * self.0.len() as u64) >> 32;
        (index as usize, 1 << (word % 64) | 1 << (word / 64 % 64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_passes_and_few_others_do() {
        let line =
            |number| format!("\tset_country_flag = \"flag_{number}.é\" # and some filling\n");
        let sieve = Sieve::of((0..500).map(line).collect::<String>().as_bytes());
        let passes = |number: &u32| {
            words(format!("flag_{number}.é").as_bytes()).all(|it| sieve.may_hold(it))
        };
        assert!((0..500).all(|number| passes(&number)));
        assert!((500..1_500).filter(passes).count() < 100);
    }
}
