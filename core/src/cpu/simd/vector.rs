//! Moving vectors to and from slices of any length.

use fearless_simd::prelude::*;

/// The most lanes of 32 bits or more in a vector.
pub(crate) const MAX_LANES: usize = 16;

pub(crate) const CACHE_LINE: usize = 64;

/// Hints that the `len` elements from `start` on are needed soon. They need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(start: *const T, len: usize) {
    for line in 0..(len * size_of::<T>()).div_ceil(CACHE_LINE) {
        let _address = start.wrapping_byte_add(line * CACHE_LINE);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch accesses nothing and never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as above.
        unsafe {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
        }
    }
}

/// Loads the vector that starts at `src[at]`.
#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, src: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &src[at..at + V::LEN])
}

/// Loads up to a vector from `src`, with `fill` in the lanes that remain.
#[inline(always)]
pub(crate) fn load_part<S: Simd, V: SimdBase<S>>(simd: S, src: &[V::Element], fill: V::Element) -> V {
    if src.len() >= V::LEN {
        return load(simd, src, 0);
    }
    let mut lanes = V::splat(simd, fill);
    copy_part::<S, V, true>(simd, src, lanes.as_mut_slice());
    lanes
}

/// Stores as many lanes as `dst` has room for.
#[inline(always)]
pub(crate) fn store_part<S: Simd, V: SimdBase<S>>(simd: S, value: V, dst: &mut [V::Element]) {
    if dst.len() >= V::LEN {
        return value.store_slice(&mut dst[..V::LEN]);
    }
    copy_part::<S, V, false>(simd, value.as_slice(), dst);
}

/// Copies between a slice shorter than a vector and a whole vector, which is `dst` if `LOAD` and else `src`.
#[inline(always)]
fn copy_part<S: Simd, V: SimdBase<S>, const LOAD: bool>(_simd: S, src: &[V::Element], dst: &mut [V::Element]) {
    let len = src.len().min(dst.len());
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;

        const { assert!(size_of::<V::Element>() >= 4) };
        let words = len * size_of::<V::Element>() / 4;
        let (src, dst) = (src.as_ptr(), dst.as_mut_ptr());
        match (_simd.level(), V::LEN * size_of::<V::Element>()) {
            // SAFETY: the token proves the instructions. Only the whole vector is accessed without a mask.
            (fearless_simd::Level::Avx512(_), 64) => unsafe {
                let mask = ((1_u32 << words) - 1) as u16;
                return if LOAD {
                    _mm512_storeu_ps(dst.cast(), _mm512_mask_loadu_ps(_mm512_loadu_ps(dst.cast()), mask, src.cast()))
                } else {
                    _mm512_mask_storeu_ps(dst.cast(), mask, _mm512_loadu_ps(src.cast()))
                };
            },
            // SAFETY: as above.
            (fearless_simd::Level::Avx2(_), 32) if LOAD => unsafe {
                let mask =
                    _mm256_cmpgt_epi32(_mm256_set1_epi32(words as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
                let (fill, part) = (_mm256_loadu_ps(dst.cast()), _mm256_maskload_ps(src.cast(), mask));
                return _mm256_storeu_ps(dst.cast(), _mm256_blendv_ps(fill, part, _mm256_castsi256_ps(mask)));
            },
            _ => {}
        }
    }
    // Pieces of fixed sizes need no call to `memcpy`, and on AMD's processors beat AVX2's masked store several times.
    let mut done = 0;
    for piece in [8, 4, 2, 1] {
        if piece < V::LEN && len & piece != 0 {
            dst[done..done + piece].copy_from_slice(&src[done..done + piece]);
            done += piece;
        }
    }
}

/// Replaces each vector of `dst` by `compute` of it and of the vectors at the same place in `sources`.
#[inline(always)]
pub(crate) fn update<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    sources: [&[V::Element]; N],
    dst: &mut [V::Element],
    mut compute: impl FnMut(V, [V; N]) -> V,
) {
    assert!(sources.iter().all(|source| source.len() >= dst.len()));
    let zero = V::Element::default();
    let mut inputs = [V::splat(simd, zero); N];
    let (whole, len) = (dst.len() - dst.len() % V::LEN, dst.len());
    for (index, out) in dst.chunks_exact_mut(V::LEN).enumerate() {
        for i in 0..N {
            // SAFETY: every source is at least as long as `dst`.
            inputs[i] = V::from_slice(simd, unsafe { sources[i].get_unchecked(index * V::LEN..(index + 1) * V::LEN) });
        }
        compute(V::from_slice(simd, out), inputs).store_slice(out);
    }
    if whole < len {
        for i in 0..N {
            inputs[i] = load_part(simd, &sources[i][whole..len], zero);
        }
        store_part(simd, compute(load_part(simd, &dst[whole..], zero), inputs), &mut dst[whole..]);
    }
}

/// Transposes a square of `V::LEN` vectors: `dst[c * dst_stride + r] = src[r * src_stride + c]`.
///
/// # Safety
/// All those places must be valid.
#[inline(always)]
pub(crate) unsafe fn transpose_square<S: Simd, V: SimdBase<S>>(
    simd: S,
    (src, src_stride): (*const V::Element, usize),
    (dst, dst_stride): (*mut V::Element, usize),
) {
    #[cfg(target_arch = "x86_64")]
    if V::LEN == 8 && size_of::<V::Element>() == 4 && matches!(simd.level(), fearless_simd::Level::Avx2(_)) {
        // SAFETY: the token proves the instructions, and the caller the places.
        return unsafe { transpose_by_halves((src.cast(), src_stride), (dst.cast(), dst_stride)) };
    }
    let mut rows = [V::splat(simd, V::Element::default()); MAX_LANES];
    for (index, row) in rows[..V::LEN].iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *row = V::from_slice(simd, unsafe { std::slice::from_raw_parts(src.add(index * src_stride), V::LEN) });
    }
    // Each perfect shuffle moves one bit of the row index into the column index.
    for _ in 0..V::LEN.ilog2() {
        let before = rows;
        for index in 0..V::LEN / 2 {
            (rows[2 * index], rows[2 * index + 1]) = before[index].interleave(before[index + V::LEN / 2]);
        }
    }
    for (index, row) in rows[..V::LEN].iter().enumerate() {
        // SAFETY: the caller's promise.
        row.store_slice(unsafe { std::slice::from_raw_parts_mut(dst.add(index * dst_stride), V::LEN) });
    }
}

/// [`transpose_square`] for AVX2, whose shuffles are slow across the halves of a vector. Here the loads cross them.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn transpose_by_halves((src, src_stride): (*const f32, usize), (dst, dst_stride): (*mut f32, usize)) {
    use std::arch::x86_64::*;

    // SAFETY: the caller's promise.
    unsafe {
        for column in [0, 4] {
            let mut rows = [_mm256_setzero_ps(); 4];
            for (row, halves) in rows.iter_mut().enumerate() {
                *halves =
                    _mm256_loadu2_m128(src.add((row + 4) * src_stride + column), src.add(row * src_stride + column));
            }
            let [a, b, c, d] = rows;
            let pairs = [
                [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)],
                [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)],
            ];
            for (pair, [upper, lower]) in pairs.into_iter().enumerate() {
                let out = dst.add((column + 2 * pair) * dst_stride);
                _mm256_storeu_ps(out, _mm256_shuffle_ps::<0x44>(upper, lower));
                _mm256_storeu_ps(out.add(dst_stride), _mm256_shuffle_ps::<0xee>(upper, lower));
            }
        }
    }
}
