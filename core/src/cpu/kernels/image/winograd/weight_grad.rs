//! The gradient of the weight: at each point, a product of input and gradient over the tiles.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::points::{self, POINTS};
use super::tiles::{Images, Points, Tiles};
use crate::base::Result;
use crate::cpu::gemm::direct::{by_columns, multiply};
use crate::cpu::iterate::Scratch;
use crate::cpu::kernels::image::geometry::{Geometry, even_share};
use crate::cpu::kernels::image::slices::{self, UNITS};
use crate::cpu::lanes::transpose_block;
use crate::cpu::pool;
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::MAX_LANES;

/// The most channels on either side of a unit, whose sums pass through the cache once for each block.
const CHANNELS: usize = 96;
/// The fewest tiles that repay taking a slice's sums back to taps.
const SLICE_TILES: usize = 128;

/// Tells whether every result is finite.
pub(in crate::cpu::kernels::image) fn weight_grad<S: Simd, T: Real>(
    simd: S,
    geometry: Geometry,
    grad: &[T],
    input: &[T],
    out: &mut [T],
) -> Result<bool> {
    let (Geometry { inputs, outputs, target, .. }, lanes, len) = (geometry, T::Native::<S>::LEN, out.len());
    let [height, width] = [inputs, outputs].map(|channels| even_share(channels, CHANNELS).next_multiple_of(MAX_LANES));
    let (down, across, tiles) = (inputs.div_ceil(height), outputs.div_ceil(width), Tiles::new(&geometry, height));
    let most = (tiles.blocks() * tiles.in_block() / SLICE_TILES).min(UNITS / (down * across)).min(tiles.blocks());
    let slices = 1 << most.max(1).ilog2();
    let (images, grads) =
        (Images::input(&geometry, input), Images { values: grad, channels: outputs, plane: target, origin: [0; 2] });
    let (of_inputs, of_grads, units) = (Points::new(height, lanes), Points::new(width, lanes), slices * down * across);
    let point_pitch = height * width + MAX_LANES;
    slices::sum(slices, out, &|results| {
        pool::in_runs(units, geometry.cost() / units, &|units| {
            let mut staged = Scratch::new(tiles.patch_pixels().max(9 * height) * lanes)?;
            let mut input_points = Scratch::new(tiles.in_block() * of_inputs.tile_pitch)?;
            let mut grad_points = Scratch::new(tiles.in_block() * of_grads.tile_pitch)?;
            let mut sums = Scratch::new(POINTS * point_pitch)?;
            for unit in units {
                let (slice, rows, columns) = (
                    unit / (down * across),
                    part(unit / across % down, height, inputs),
                    part(unit % across, width, outputs),
                );
                let blocks = slices::share(slice, slices, tiles.blocks());
                simd.vectorize(
                    #[inline(always)]
                    || {
                        for block in blocks.clone() {
                            let count = tiles.transform(
                                simd,
                                (&images, rows.clone()),
                                block,
                                &mut staged,
                                (&mut input_points, of_inputs),
                                #[inline(always)]
                                |pixels| points::from_inputs::<S, T>(pixels),
                            );
                            tiles.transform(
                                simd,
                                (&grads, columns.clone()),
                                block,
                                &mut staged,
                                (&mut grad_points, of_grads),
                                #[inline(always)]
                                |pixels| points::from_grads::<S, T>(pixels),
                            );
                            let beta = if block == blocks.start { T::ZERO } else { T::ONE };
                            for (point, sums) in sums.chunks_exact_mut(point_pitch).enumerate() {
                                let a =
                                    by_columns(&input_points[point * of_inputs.point_pitch..], of_inputs.tile_pitch);
                                let b = (&grad_points[point * of_grads.point_pitch..], of_grads.tile_pitch);
                                multiply(
                                    simd,
                                    [rows.len(), columns.len().next_multiple_of(lanes), count],
                                    a,
                                    b,
                                    (sums, width),
                                    beta,
                                );
                            }
                        }
                        for output in columns.clone().step_by(lanes) {
                            for row in 0..rows.len() {
                                let sums = &sums[row * width + output - columns.start..];
                                let taps =
                                    points::to_taps::<S, T>(points::read(simd, sums, [4 * point_pitch, point_pitch]));
                                points::write::<S, T, 3>(taps, &mut staged[9 * row * lanes..], lanes);
                            }
                            let (terms, channels) = (9 * rows.len(), lanes.min(outputs - output));
                            let to = results.matrix(
                                slice * len + 9 * (output * inputs + rows.start),
                                (channels, terms),
                                9 * inputs,
                            );
                            // SAFETY: `staged` has a vector for each term, and no other unit has this part of the slice.
                            unsafe {
                                transpose_block::<S, T::Native<S>>(
                                    simd,
                                    (staged.as_ptr(), lanes),
                                    (to, 9 * inputs),
                                    (terms, channels),
                                )
                            };
                        }
                    },
                );
            }
            Ok(())
        })
    })?;
    Ok(out.iter().fold(true, |so_far, &weight| so_far & (weight * T::ZERO == T::ZERO)))
}

fn part(index: usize, size: usize, total: usize) -> Range<usize> {
    index * size..total.min((index + 1) * size)
}
