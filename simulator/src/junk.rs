//! Seeded noise: what registers and memory hold before anything writes them.

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Scrambles the bits of `value` (the SplitMix64 finaliser).
#[inline]
pub(crate) fn scramble(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// A stream of noise that depends only on its seed.
#[derive(Clone)]
pub(crate) struct Junk(u64);

impl Junk {
    pub fn new(seed: u64) -> Self {
        Self(scramble(seed))
    }

    #[inline]
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_RATIO);
        scramble(self.0)
    }

    /// Fills an even number of words.
    pub fn fill_words(&mut self, words: &mut [u32]) {
        for pair in words.as_chunks_mut::<2>().0 {
            let noise = self.next();
            *pair = [noise as u32, (noise >> 32) as u32];
        }
    }

    pub fn fill_bytes(&mut self, bytes: &mut [u8]) {
        let (words, rest) = bytes.as_chunks_mut();
        words.fill_with(|| self.next().to_le_bytes());
        if !rest.is_empty() {
            rest.copy_from_slice(&self.next().to_le_bytes()[..rest.len()]);
        }
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.fill_bytes(&mut bytes);
        bytes
    }
}
