//! Slices of 16-bit floats to and from `f32`, without branches so that every instruction set vectorises them.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use half::{bf16, f16};

use super::{vectorize, with_simd};

/// `f16` or `bf16`. `widen` and `narrow` fill `dst` from `src`, which is as long, on the calling thread.
pub(crate) trait Half: Copy {
    /// In the fewest instructions, for use inside a loop over weights. Subnormal values are slow on some processors.
    fn widened(self) -> f32;
    /// [`Half::widened`] of each.
    #[inline(always)]
    fn load<S: Simd>(simd: S, src: &[Self; 8]) -> f32x8<S> {
        load_each(simd, src)
    }
    fn widen(src: &[Self], dst: &mut [f32]);
    /// Rounds to nearest, ties to even.
    fn narrow(src: &[f32], dst: &mut [Self]);
}

/// The mantissa bits that `f32` has beyond `f16`.
const EXTRA_BITS: u32 = 13;
/// The difference of the two exponent biases, placed as in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_F16: f32 = 1.0 / (1 << 24) as f32;
const SMALLEST_NORMAL_F16: f32 = 1.0 / (1 << 14) as f32;

impl Half for f16 {
    #[inline(always)]
    fn widened(self) -> f32 {
        const EXPONENT: u32 = 0x7c00 << EXTRA_BITS;
        let moved = (i32::from(self.to_bits().cast_signed()) << EXTRA_BITS).cast_unsigned() & 0x8fff_ffff;
        let scaled = f32::from_bits(moved) * f32::from_bits(1.0_f32.to_bits() + REBIAS);
        f32::from_bits(scaled.to_bits() | if moved & EXPONENT == EXPONENT { f32::INFINITY.to_bits() } else { 0 })
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, src: &[Self; 8]) -> f32x8<S> {
        match load_by_hardware(simd, src) {
            Some(values) => values,
            None => load_each(simd, src),
        }
    }

    fn widen(src: &[Self], dst: &mut [f32]) {
        let done = with_simd!(simd => widen_by_hardware(simd, src, dst));
        map(&src[done..], &mut dst[done..], |x| {
            let (sign, size) = (u32::from(x.to_bits()) & 0x8000, u32::from(x.to_bits()) & 0x7fff);
            let normal = (size << EXTRA_BITS) + if size >= 0x7c00 { 2 * REBIAS } else { REBIAS };
            let subnormal = (size as i32 as f32 * SMALLEST_F16).to_bits();
            f32::from_bits(sign << 16 | if size < 0x0400 { subnormal } else { normal })
        });
    }

    fn narrow(src: &[f32], dst: &mut [Self]) {
        let done = with_simd!(simd => narrow_by_hardware(simd, src, dst));
        map(&src[done..], &mut dst[done..], |x| {
            let normal = round_off(x.abs().to_bits().wrapping_sub(REBIAS), EXTRA_BITS).min(0x7c00);
            // The last place of one half is worth the smallest `f16`, so the addition does the rounding.
            let subnormal = (x.abs() + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
            let size = if x.abs() < SMALLEST_NORMAL_F16 { subnormal } else { normal };
            f16::from_bits((x.to_bits() >> 16 & 0x8000 | if x.is_nan() { 0x7e00 } else { size }) as u16)
        });
    }
}

impl Half for bf16 {
    #[inline(always)]
    fn widened(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    fn widen(src: &[Self], dst: &mut [f32]) {
        map(src, dst, Self::widened);
    }

    fn narrow(src: &[f32], dst: &mut [Self]) {
        map(src, dst, |x| bf16::from_bits(if x.is_nan() { 0x7fc0 } else { round_off(x.to_bits(), 16) } as u16));
    }
}

#[inline(always)]
fn load_each<S: Simd, H: Half>(simd: S, src: &[H; 8]) -> f32x8<S> {
    let mut values = [0.0; 8];
    for lane in 0..8 {
        values[lane] = src[lane].widened();
    }
    f32x8::from_slice(simd, &values)
}

/// `None` if the instruction set has no conversion from `f16`.
#[inline(always)]
fn load_by_hardware<S: Simd>(_simd: S, _src: &[f16; 8]) -> Option<f32x8<S>> {
    #[cfg(target_arch = "x86_64")]
    if matches!(_simd.level(), fearless_simd::Level::Avx2(_) | fearless_simd::Level::Avx512(_)) {
        // SAFETY: both levels include F16C.
        let values = unsafe { std::arch::x86_64::_mm256_cvtph_ps(bytemuck::cast(*_src)) };
        return Some(f32x8::from_slice(_simd, &bytemuck::cast::<_, [f32; 8]>(values)));
    }
    #[cfg(target_arch = "aarch64")]
    return Some(f32x8::from_slice(_simd, &super::neon::widen_f16(_src)));
    #[cfg(not(target_arch = "aarch64"))]
    None
}

/// Gives how many elements it has filled, from the first on.
#[inline(always)]
fn widen_by_hardware<S: Simd>(simd: S, src: &[f16], dst: &mut [f32]) -> usize {
    let groups = dst.as_chunks_mut::<8>().0;
    for (group, out) in src.as_chunks().0[..groups.len()].iter().zip(&mut *groups) {
        let Some(values) = load_by_hardware(simd, group) else { return 0 };
        values.store_slice(out);
    }
    groups.as_flattened().len()
}

/// The same for the other way.
#[inline(always)]
fn narrow_by_hardware<S: Simd>(_simd: S, _src: &[f32], _dst: &mut [f16]) -> usize {
    #[cfg(target_arch = "x86_64")]
    if matches!(_simd.level(), fearless_simd::Level::Avx2(_) | fearless_simd::Level::Avx512(_)) {
        use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtps_ph};

        let groups = _dst.as_chunks_mut::<8>().0;
        for (&group, out) in _src.as_chunks::<8>().0[..groups.len()].iter().zip(&mut *groups) {
            // SAFETY: both levels include F16C.
            *out = bytemuck::cast(unsafe { _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(bytemuck::cast(group)) });
        }
        return groups.as_flattened().len();
    }
    0
}

/// Drops the low `count` bits, rounding ties to even.
#[inline(always)]
fn round_off(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

fn map<A: Copy, B>(src: &[A], dst: &mut [B], convert: impl Fn(A) -> B) {
    vectorize(
        #[inline(always)]
        || {
            for (&x, out) in src[..dst.len()].iter().zip(dst) {
                *out = convert(x);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::testing::for_each_level;

    /// Widens every value, then narrows those, the ties between them, the ties' neighbours and a sweep of the rest.
    fn assert_agrees_with_scalar<T: Half + Into<f32>>(from_bits: fn(u16) -> T, from_f32: fn(f32) -> T) {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        let all: Vec<T> = (0..=u16::MAX).map(from_bits).collect();
        let mut wide = vec![0.0; all.len()];
        T::widen(&all, &mut wide);
        assert!(all.iter().zip(&wide).all(|(&x, &got)| same(got, x.into()) && same(x.widened(), got)));
        for (group, wide) in all.as_chunks().0.iter().zip(wide.chunks(8)) {
            let loaded: [f32; 8] = with_simd!(simd => T::load(simd, group).into());
            assert!(loaded.into_iter().zip(wide).all(|(got, &expected)| same(got, expected)));
        }

        let ties = wide.windows(2).map(|pair| pair[0].midpoint(pair[1])).chain([65520.0]);
        let mut inputs: Vec<f32> = ties.flat_map(|x| [x.next_down(), x, x.next_up()]).collect();
        inputs.extend(wide.into_iter().chain((0..=u32::MAX).step_by(100_003).map(f32::from_bits)));
        let mut narrow = vec![all[0]; inputs.len()];
        T::narrow(&inputs, &mut narrow);
        for (x, got) in inputs.into_iter().zip(narrow) {
            assert!(same(got.into(), from_f32(x).into()), "at {x:e}");
        }
    }

    #[test]
    fn f16_conversions_are_exact() {
        for_each_level(|| assert_agrees_with_scalar(f16::from_bits, f16::from_f32));
    }

    #[test]
    fn bf16_conversions_are_exact() {
        for_each_level(|| assert_agrees_with_scalar(bf16::from_bits, bf16::from_f32));
    }
}
