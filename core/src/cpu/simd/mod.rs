//! Vector code, written once and compiled for each instruction set that may be chosen at run time.
//!
//! Only inlined code is compiled for the chosen set, so every function and closure between [`vectorize`] or
//! [`with_simd`] and the arithmetic is marked `#[inline(always)]`.

mod convert;
mod math;
#[cfg(target_arch = "aarch64")]
pub(super) mod neon;
mod real;
pub(super) mod vector;
mod wave;

pub(crate) use convert::Half;
use fearless_simd::Level;
pub(crate) use math::ROUNDER;
pub(crate) use real::Real;

/// Evaluates `$body` with `$simd` bound to the token of the best instruction set.
///
/// Unlike `fearless_simd::dispatch`, this makes no copy for SSE4.2: x86 without AVX2 gets the baseline.
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {{
        let level = $crate::cpu::simd::level();
        #[cfg(target_arch = "x86_64")]
        let result = match level {
            fearless_simd::Level::Avx512(token) => $crate::cpu::simd::with_simd!(@run token, $simd => $body),
            fearless_simd::Level::Avx2(token) => $crate::cpu::simd::with_simd!(@run token, $simd => $body),
            _ => {
                let token = level.as_sse2().expect("SSE2 is part of x86-64");
                $crate::cpu::simd::with_simd!(@run token, $simd => $body)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $body);
        result
    }};
    (@run $token:ident, $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $body)
    }};
}
pub(super) use with_simd;

/// Runs plain loops, compiled for the best instruction set: `vectorize(#[inline(always)] || ...)`.
#[inline(always)]
pub(crate) fn vectorize<R>(body: impl FnOnce() -> R) -> R {
    with_simd!(_ => body())
}

#[inline]
pub(super) fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = testing::FORCED_LEVEL.get() {
        return level;
    }
    Level::new()
}

#[cfg(test)]
pub(super) mod testing {
    use std::cell::Cell;

    use fearless_simd::Level;

    thread_local! {
        pub(super) static FORCED_LEVEL: Cell<Option<Level>> = const { Cell::new(None) };
    }

    /// Runs `check` with this thread held to each instruction set that the machine has.
    pub(crate) fn for_each_level(check: impl Fn()) {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels =
            [best.as_sse2().map(Level::Sse2), best.as_avx2().map(Level::Avx2), best.as_avx512().map(Level::Avx512)];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(best)];
        for level in levels.into_iter().flatten() {
            FORCED_LEVEL.set(Some(level));
            check();
        }
        FORCED_LEVEL.set(None);
    }

    /// Repeatable values in [-1, 1), which `f32` holds exactly.
    pub(crate) fn noise<T: From<f32>>(len: usize, seed: u64) -> Vec<T> {
        let mut state = seed;
        let next = |_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            T::from((state >> 40) as f32 / (1 << 23) as f32 - 1.0)
        };
        (0..len).map(next).collect()
    }
}
