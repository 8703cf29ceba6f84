//! A vector times a matrix in 8-bit blocks, in the processor's integer arithmetic.
//!
//! The vector goes into fixed point a block at a time: one word of 16 bits holds all that a half dtype has, relative to
//! the block's largest element, and a second word the rest of a float32. So, unlike a vector in 8 bits, it loses nothing
//! that the result could show.

use std::marker::PhantomData;

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use half::{bf16, f16};

use crate::cpu::gemm::matvec::in_streams;
use crate::cpu::simd::{Half, ROUNDER, vectorize, with_simd};
use crate::ops::linalg::int8::BLOCK;

/// Rows of the matrix that are read side by side.
const STREAMS: usize = 4;
/// What a block's largest element becomes. It leaves room to round each word to two signed bytes.
const LARGEST: f32 = 127.0 * 256.0;
/// What a unit of the first word is worth in the second.
const SECOND_WORD: f32 = 32768.0;

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Word([i16; BLOCK]);

/// The type of a matrix's scales, which the vector had too.
pub(super) trait Scale: bytemuck::Pod + Sync {
    /// How many words hold a block of such a vector.
    const WORDS: usize = 1;

    fn value<S: Simd>(self, simd: S) -> f32;
}

impl Scale for f32 {
    const WORDS: usize = 2;

    #[inline(always)]
    fn value<S: Simd>(self, _: S) -> f32 {
        self
    }
}

impl Scale for f16 {
    #[inline(always)]
    fn value<S: Simd>(self, simd: S) -> f32 {
        Self::load(simd, &[self; 8]).as_slice()[0]
    }
}

impl Scale for bf16 {
    #[inline(always)]
    fn value<S: Simd>(self, _: S) -> f32 {
        self.widened()
    }
}

/// A vector in fixed point.
pub(super) struct Fixed<T> {
    words: Vec<Word>,
    /// What a unit of each block's first word is worth.
    units: Vec<f32>,
    dtype: PhantomData<T>,
}

impl<T: Scale> Fixed<T> {
    /// `None` if an element is not finite.
    pub(super) fn new(vector: &[f32]) -> Option<Self> {
        let count = vector.len() / BLOCK;
        let (mut words, mut units) = (Vec::with_capacity(count * T::WORDS), Vec::with_capacity(count));
        vectorize(
            #[inline(always)]
            || {
                for block in vector.as_chunks::<BLOCK>().0 {
                    let peak = f32::from_bits(block.iter().fold(0, |most, x| x.abs().to_bits().max(most)));
                    let (mut first, mut second) = ([0; BLOCK], [0; BLOCK]);
                    for at in 0..BLOCK {
                        let scaled = block[at] / peak.max(f32::MIN_POSITIVE) * LARGEST;
                        let rounded = scaled + ROUNDER;
                        first[at] = rounded.to_bits() as i16;
                        second[at] = ((scaled - (rounded - ROUNDER)) * SECOND_WORD + ROUNDER).to_bits() as i16;
                    }
                    words.extend_from_slice(&[Word(first), Word(second)][..T::WORDS]);
                    units.push(peak / LARGEST);
                }
            },
        );
        units.iter().all(|unit| unit.is_finite()).then_some(Self { words, units, dtype: PhantomData })
    }

    /// Result `i` is this vector times row `i` of the blocks, each times its scale.
    pub(super) fn dot_rows(&self, values: &[[i8; BLOCK]], scales: &[T], results: &mut [f32]) {
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("dotprod") {
            // SAFETY: the feature was detected.
            return unsafe { self.dot_rows_by_bytes(values, scales, results) };
        }
        with_simd!(simd => self.sum_rows(simd, &self.words, (values, scales), results, #[inline(always)] |block, word| products(simd, block, word)));
    }

    /// ARM multiplies bytes four times as fast as words, so each word is taken as two.
    #[cfg(target_arch = "aarch64")]
    #[target_feature(enable = "dotprod")]
    fn dot_rows_by_bytes(&self, values: &[[i8; BLOCK]], scales: &[T], results: &mut [f32]) {
        use std::arch::aarch64::{vcvtq_f32_s32, vdupq_n_s32, vshlq_n_s32};

        use crate::cpu::simd::neon::dot_i8;

        let split = |Word(word): &Word| [word.map(|x| ((x + 128) >> 8) as i8), word.map(|x| x as i8)];
        let bytes: Vec<[[[i8; 16]; 2]; 2]> = self.words.iter().map(|word| bytemuck::cast(split(word))).collect();
        let simd = crate::cpu::simd::level().as_neon().expect("NEON is part of aarch64");
        self.sum_rows(simd, &bytes, (values, scales), results, |block, [high, low]| {
            let [left, right]: [[i8; 16]; 2] = bytemuck::cast(*block);
            let sums = vshlq_n_s32::<8>(dot_i8(dot_i8(vdupq_n_s32(0), left, high[0]), right, high[1]));
            let sums = vcvtq_f32_s32(dot_i8(dot_i8(sums, left, low[0]), right, low[1]));
            fearless_simd::f32x4::simd_from(simd, sums)
        });
    }

    /// `multiply` gives lanes that add up to the products of a block and a word.
    #[inline(always)]
    fn sum_rows<S: Simd, W, V: SimdFloat<S, Element = f32>>(
        &self,
        simd: S,
        words: &[W],
        (values, scales): (&[[i8; BLOCK]], &[T]),
        results: &mut [f32],
        multiply: impl Fn(&[i8; BLOCK], &W) -> V,
    ) {
        let (units, width) = (&self.units[..], self.units.len());
        in_streams(
            results,
            #[inline(always)]
            |rows: [usize; STREAMS]| {
                let row = |stream: usize| {
                    (&values[rows[stream] * width..][..width], &scales[rows[stream] * width..][..width])
                };
                let (rows, mut sums) = ([row(0), row(1), row(2), row(3)], [V::splat(simd, 0.0); STREAMS]);
                for (at, words) in (0..width).zip(words.chunks_exact(T::WORDS)) {
                    for stream in 0..STREAMS {
                        let (block, scale) = (&rows[stream].0[at], rows[stream].1[at].value(simd));
                        let mut products = multiply(block, &words[0]);
                        if T::WORDS == 2 {
                            products = multiply(block, &words[1]).mul_add(SECOND_WORD.recip(), products);
                        }
                        sums[stream] = (products * units[at]).mul_add(scale, sums[stream]);
                    }
                }
                [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum(), sums[3].reduce_sum()]
            },
        );
    }
}

#[inline(always)]
fn products<S: Simd>(simd: S, block: &[i8; BLOCK], Word(word): &Word) -> f32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if matches!(simd.level(), fearless_simd::Level::Avx2(_) | fearless_simd::Level::Avx512(_)) {
        use std::arch::x86_64::*;

        let ([left, right], [first, second]): ([__m128i; 2], [__m256i; 2]) =
            (bytemuck::cast(*block), bytemuck::cast(*word));
        // SAFETY: both levels include AVX2.
        let sums = unsafe {
            let halves = [
                _mm256_madd_epi16(_mm256_cvtepi8_epi16(left), first),
                _mm256_madd_epi16(_mm256_cvtepi8_epi16(right), second),
            ];
            _mm256_cvtepi32_ps(_mm256_add_epi32(halves[0], halves[1]))
        };
        return f32x8::from_slice(simd, &bytemuck::cast::<_, [f32; 8]>(sums));
    }
    let mut sums = [0; 8];
    for at in 0..BLOCK {
        sums[at % 8] += i32::from(block[at]) * i32::from(word[at]);
    }
    f32x8::from_slice(simd, &sums.map(|sum| sum as f32))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::testing::{for_each_level, noise};

    fn assert_agrees_with_float64<T: Scale + Into<f64>>(from_f32: fn(f32) -> T, tolerance: f64) {
        for (rows, width) in [(1, 1), (3, 2), (9, 5), (67, 3)] {
            let mut values: Vec<i8> =
                noise::<f32>(rows * width * BLOCK, 1).iter().map(|x| (x * 128.0).floor() as i8).collect();
            let scales: Vec<T> = noise(rows * width, 2).into_iter().map(from_f32).collect();
            let (mut vector, mut results) = (noise::<f32>(width * BLOCK, 3), vec![f32::NAN; rows]);
            // The extremes of both operands, and a block of zeros.
            (values[0], values[1], vector[0], vector[1]) = (-128, 127, -1.0, 1.0);
            vector[BLOCK..].iter_mut().take(BLOCK).for_each(|x| *x = 0.0);
            Fixed::new(&vector).unwrap().dot_rows(values.as_chunks().0, &scales, &mut results);
            for (row, got) in results.into_iter().enumerate() {
                let term = |(at, &x): (usize, &f32)| f64::from(values[at]) * scales[at / BLOCK].into() * f64::from(x);
                let exact: f64 = (row * width * BLOCK..).zip(&vector).map(term).sum();
                assert!((f64::from(got) - exact).abs() < tolerance, "row {row} of {rows}: {got}, not {exact}");
            }
        }
    }

    #[test]
    fn products_agree_with_float64_in_every_instruction_set() {
        for_each_level(|| {
            assert_agrees_with_float64(|x| x, 3e-4);
            assert_agrees_with_float64(f16::from_f32, 3e-2);
            assert_agrees_with_float64(bf16::from_f32, 3e-2);
        });
    }

    #[test]
    fn only_finite_vectors_have_a_fixed_point_form() {
        let with = |x: f32| Fixed::<f32>::new(&[[1.0; BLOCK], [x; BLOCK]].concat()).is_some();
        assert_eq!([f32::MAX, 1e-44, f32::NAN, f32::NEG_INFINITY].map(with), [true, true, false, false]);
    }
}
