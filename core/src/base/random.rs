//! Random number generators that give PyTorch's CPU stream for the same seed.

use std::cell::Cell;
use std::f64::consts::TAU;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use parking_lot::{Mutex, MutexGuard};

use super::twister::{Twister, WORDS};
use super::{Result, ensure};

/// A source of random numbers. Clones share one stream.
///
/// ```
/// use mindtorch::Generator;
///
/// let generator = Generator::new().manual_seed(7);
/// assert_eq!(generator.initial_seed(), 7);
/// ```
#[derive(Clone)]
pub struct Generator(Arc<Mutex<Stream>>);

impl Generator {
    /// A generator with the fixed seed that `torch.Generator()` starts from.
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Stream::new(67_280_421_310_721))))
    }

    /// Restarts the stream from `seed`, of which only the low 32 bits count, and returns this generator.
    pub fn manual_seed(&self, seed: u64) -> Self {
        *self.lock() = Stream::new(seed);
        self.clone()
    }

    /// Restarts the stream from a seed that differs between runs, and returns that seed.
    pub fn seed(&self) -> u64 {
        // 53 bits, so that the seed survives being passed around as a script's integer or float.
        let seed = RandomState::new().hash_one(()) >> 11;
        self.manual_seed(seed);
        seed
    }

    /// The seed that the stream started from.
    pub fn initial_seed(&self) -> u64 {
        self.lock().seed
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Stream> {
        self.0.lock()
    }
}

impl Default for Generator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Generator(seed={})", self.initial_seed())
    }
}

/// The generator of every random function that is given none. Its first seed differs between runs.
///
/// Within a worker of a data loader, it is that worker's own.
pub fn default_generator() -> &'static Generator {
    static DEFAULT: LazyLock<Generator> = LazyLock::new(|| {
        let generator = Generator::new();
        generator.seed();
        generator
    });
    STAND_IN.get().unwrap_or_else(|| &DEFAULT)
}

thread_local! {
    static STAND_IN: Cell<Option<&'static Generator>> = const { Cell::new(None) };
}

/// Makes the stream of `generator` this thread's default one while `body` lasts.
pub(crate) fn drawing_from<T>(generator: &Generator, body: impl FnOnce() -> T) -> T {
    /// A default generator lives for ever, so those that have stood in are used again.
    static SPARE: Mutex<Vec<&Generator>> = Mutex::new(Vec::new());

    struct Loan<'a> {
        lender: &'a Generator,
        stand_in: &'static Generator,
        outer: Option<&'static Generator>,
    }

    impl Drop for Loan<'_> {
        fn drop(&mut self) {
            STAND_IN.set(self.outer);
            std::mem::swap(&mut *self.lender.lock(), &mut *self.stand_in.lock());
            SPARE.lock().push(self.stand_in);
        }
    }

    let stand_in = SPARE.lock().pop().unwrap_or_else(|| Box::leak(Box::default()));
    std::mem::swap(&mut *generator.lock(), &mut *stand_in.lock());
    let _loan = Loan { lender: generator, stand_in, outer: STAND_IN.replace(Some(stand_in)) };
    body()
}

/// Seeds the [`default_generator`], so that it gives the numbers that PyTorch gives on the CPU.
pub fn manual_seed(seed: u64) -> Generator {
    default_generator().manual_seed(seed)
}

/// The draws that PyTorch builds on the Mersenne Twister.
pub(crate) struct Stream {
    seed: u64,
    twister: Twister,
    /// Normal numbers come in pairs; this is the half of one that is still to be handed out.
    spare_normal: Option<f64>,
}

impl Stream {
    fn new(seed: u64) -> Self {
        Self { seed, twister: Twister::new(seed as u32), spare_normal: None }
    }

    #[inline]
    pub(crate) fn next_u32(&mut self) -> u32 {
        self.twister.next_u32()
    }

    #[inline]
    pub(crate) fn next_u64(&mut self) -> u64 {
        let high = u64::from(self.next_u32());
        (high << 32) | u64::from(self.next_u32())
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub(crate) fn unit_f32(&mut self) -> f32 {
        const STEPS: u32 = 1 << f32::MANTISSA_DIGITS;
        (self.next_u32() % STEPS) as f32 / STEPS as f32
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub(crate) fn unit_f64(&mut self) -> f64 {
        const STEPS: u64 = 1 << f64::MANTISSA_DIGITS;
        (self.next_u64() % STEPS) as f64 / STEPS as f64
    }

    /// One standard normal number, by the Box-Muller transform.
    pub(crate) fn normal(&mut self) -> f64 {
        self.spare_normal.take().unwrap_or_else(|| {
            let (sin, cos) = (TAU * self.unit_f64()).sin_cos();
            let radius = (-2.0 * (-self.unit_f64()).ln_1p()).sqrt();
            self.spare_normal = Some(radius * sin);
            radius * cos
        })
    }

    /// The state in PyTorch's format, so that either library can resume what the other saved.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let state = SavedState {
            seed: self.seed,
            draws_until_refill: (WORDS - self.twister.used) as u32 + 1,
            seeded: 1,
            used: self.twister.used as u64,
            words: self.twister.words.map(u64::from),
            spare_normal: self.spare_normal.unwrap_or(0.0),
            has_spare_normal: self.spare_normal.is_some().into(),
            ..bytemuck::Zeroable::zeroed()
        };
        bytemuck::bytes_of(&state).to_vec()
    }

    /// Reads what [`Self::to_bytes`] or PyTorch wrote.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let size = size_of::<SavedState>();
        ensure!(bytes.len() == size, Argument, "a generator's state has {size} bytes, not {}", bytes.len());
        let state: SavedState = bytemuck::pod_read_unaligned(bytes);
        let left = (state.draws_until_refill as usize).wrapping_sub(1);
        // Right after seeding, PyTorch writes that no word is left and none is used.
        let consistent = left < WORDS && (left == 0 || state.used == (WORDS - left) as u64);
        ensure!(state.seeded != 0 && consistent, Argument, "these bytes are not a generator's state");
        Ok(Self {
            seed: state.seed,
            twister: Twister { words: state.words.map(|word| word as u32), used: WORDS - left },
            spare_normal: (state.has_spare_normal != 0).then_some(state.spare_normal),
        })
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct SavedState {
    seed: u64,
    draws_until_refill: u32,
    seeded: u32,
    used: u64,
    words: [u64; WORDS],
    unused_before: u64,
    spare_normal: f64,
    unused_between: u64,
    has_spare_normal: u32,
    unused_after: [u32; 3],
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_twister_gives_the_value_that_the_cpp_standard_requires() {
        let mut stream = Stream::new(5489);
        assert_eq!(std::iter::repeat_with(|| stream.next_u32()).nth(9999), Some(4_123_659_995));
    }

    #[test]
    fn a_saved_state_resumes_from_any_position_with_its_spare_normal() {
        let mut stream = Stream::new(3);
        for _ in 0..WORDS {
            let mut resumed = Stream::from_bytes(&stream.to_bytes()).unwrap();
            assert_eq!((resumed.normal(), resumed.next_u32()), (stream.normal(), stream.next_u32()));
        }
    }

    #[test]
    fn a_damaged_state_is_refused() {
        let good = Stream::new(3).to_bytes();
        assert_eq!(good.len(), 5056);
        for bad in [&good[1..], &[0; 5056], &[0xff; 5056]] {
            assert!(Stream::from_bytes(bad).is_err());
        }
    }
}
