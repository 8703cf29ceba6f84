//! The kernel for averages and interpolation: one pass down the planes and one across them.

use fearless_simd::prelude::*;

use crate::base::{DType, Result, Scalar};
use crate::cpu::iterate::{Compute, Scratch, Values, fill_output, with_real};
use crate::cpu::lanes::transpose_block;
use crate::cpu::simd::vector::{load_part, store_part};
use crate::cpu::simd::{Real, with_simd};
use crate::cpu::{pool, register};
use crate::dispatch::{Call, Op};
use crate::ops::image::axis_map::{AxisMap, Band};
use crate::ops::image::resample::Resampling;
use crate::ops::image::window::{Pair, plane_of};
use crate::ops::structs::{Resample, ResampleBackward};

/// Rows that are transposed together, so that the pass across them runs in vectors.
const STRIP: usize = 32;

/// Sums the rows of `source` that `band` names, each as long as `out`.
#[inline(always)]
fn mix<S: Simd, T: Real + Compute>(simd: S, map: &AxisMap, band: &Band, source: &[T], out: &mut [T]) {
    let (lanes, width) = (T::Native::<S>::LEN, out.len());
    for (index, part) in out.chunks_mut(lanes).enumerate() {
        let mut sum = T::Native::<S>::splat(simd, T::ZERO);
        for (row, weight) in map.taps(band) {
            let values: T::Native<S> = load_part(simd, &source[row * width + index * lanes..], T::ZERO);
            sum = values.mul_add(T::from_scalar(Scalar::Float(weight)), sum);
        }
        store_part(simd, sum, part);
    }
}

/// Resamples the height of planes of `[height, width]`.
fn down<T: Real + Compute>(map: &AxisMap, [height, width]: Pair, source: &[T], out: &mut [T]) {
    let rows = out.len() / width;
    let per_task = pool::items_per_task(rows, (source.len() + out.len()) / rows);
    pool::for_each_chunk(out, per_task * width, |task, out| {
        let (mut plane, mut band) = (task * per_task / map.bands.len(), task * per_task % map.bands.len());
        with_simd!(simd => for out in out.chunks_exact_mut(width) {
            mix(simd, map, &map.bands[band], &source[plane * height * width..], out);
            (plane, band) = if band + 1 < map.bands.len() { (plane, band + 1) } else { (plane + 1, 0) };
        });
    });
}

/// Resamples rows of `width`.
fn across<T: Real + Compute>(map: &AxisMap, width: usize, source: &[T], out: &mut [T]) {
    let (rows, len) = (source.len() / width, map.bands.len());
    let per_task = pool::items_per_task(rows.div_ceil(STRIP), 2 * STRIP * (width + len)) * STRIP;
    pool::for_each_chunk(out, per_task * len, |task, out| {
        let mut space = vec![T::ZERO; STRIP.min(rows) * (width + len)];
        let strips = source[task * per_task * width..].chunks(STRIP * width).zip(out.chunks_mut(STRIP * len));
        with_simd!(simd => for (source, out) in strips {
            let count = out.len() / len;
            let (columns, mixed) = space.split_at_mut(count * width);
            transpose(simd, source, [count, width], columns);
            for (band, out) in map.bands.iter().zip(mixed.chunks_exact_mut(count)) {
                mix(simd, map, band, columns, out);
            }
            transpose(simd, mixed, [len, count], out);
        });
    });
}

#[inline(always)]
fn transpose<S: Simd, T: Real>(simd: S, source: &[T], [rows, columns]: Pair, out: &mut [T]) {
    let (from, to) = (source[..rows * columns].as_ptr(), out[..rows * columns].as_mut_ptr());
    // SAFETY: both slices hold the matrix.
    unsafe { transpose_block::<S, T::Native<S>>(simd, (from, columns), (to, rows), (rows, columns)) };
}

fn both_ways<T: Real + Compute>(maps: &[AxisMap; 2], [height, width]: Pair, source: &[T], out: &mut [T]) -> Result<()> {
    let ([rows, columns], planes) = (maps, source.len() / (height * width));
    // The pass across costs more, so it runs where the rows are fewer.
    if rows.bands.len() < height {
        let mut between = Scratch::new(planes * rows.bands.len() * width)?;
        down(rows, [height, width], source, &mut between);
        across(columns, width, &between, out);
    } else {
        let mut between = Scratch::new(planes * height * columns.bands.len())?;
        across(columns, width, source, &mut between);
        down(rows, [height, columns.bands.len()], &between, out);
    }
    Ok(())
}

fn resample(call: &mut Call<'_>, maps: &dyn Fn(Pair, DType) -> Result<[AxisMap; 2]>) -> Result<()> {
    let (input, plane) = (call.input(0), plane_of(call.input(0).shape()));
    with_real!(input.dtype, C => fill_output(call.output(), |results: &mut [C]| {
        if results.is_empty() || plane.contains(&0) {
            results.fill(0.0);
            return Ok(());
        }
        both_ways(&maps(plane, input.dtype)?, plane, &Values::of(input)?, results)
    }))
}

#[track_caller]
pub(super) fn register_kind<K: Resampling>()
where
    Resample<K>: Op,
    ResampleBackward<K>: Op,
{
    register(|op: &Resample<K>, call| resample(call, &|plane, dtype| op.0.maps(plane, dtype)));
    register(|op: &ResampleBackward<K>, call| resample(call, &|_, dtype| op.maps(dtype)));
}
