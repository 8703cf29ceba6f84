//! The 32-bit Mersenne Twister of Matsumoto and Nishimura, on which both PyTorch and Python draw.

pub(super) const WORDS: usize = 624;

/// The generator's whole state.
#[derive(Clone, Debug)]
pub struct Twister {
    /// The current block, before tempering.
    pub words: [u32; WORDS],
    /// How many of the words have been handed out.
    pub used: usize,
}

impl Twister {
    /// The stream of a 32-bit seed.
    pub fn new(seed: u32) -> Self {
        let mut word = seed;
        let words = std::array::from_fn(|position| {
            let following = (word ^ (word >> 30)).wrapping_mul(1_812_433_253).wrapping_add(position as u32 + 1);
            std::mem::replace(&mut word, following)
        });
        Self { words, used: WORDS }
    }

    #[inline(never)]
    fn refill(&mut self) {
        const SHIFT: usize = 397;
        let words = &mut self.words;
        let mut renew = |at: usize, next: usize, far: usize| {
            let joined = (words[at] & 0x8000_0000) | (words[next] & 0x7fff_ffff);
            words[at] = words[far] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        };
        // Three runs, so that no index needs wrapping and the loops vectorise.
        (0..WORDS - SHIFT).for_each(|at| renew(at, at + 1, at + SHIFT));
        (WORDS - SHIFT..WORDS - 1).for_each(|at| renew(at, at + 1, at + SHIFT - WORDS));
        renew(WORDS - 1, 0, SHIFT - 1);
        self.used = 0;
    }

    /// The next 32 bits.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.used >= WORDS {
            self.refill();
        }
        let mut word = self.words[self.used];
        self.used += 1;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }
}
