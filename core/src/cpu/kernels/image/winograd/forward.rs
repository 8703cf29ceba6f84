//! The convolution, plain and transposed.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::prelude::*;

use super::points::{self, POINTS};
use super::tiles::{Images, Patch, Points, Tiles};
use crate::base::Result;
use crate::cpu::gemm::direct::{by_rows, multiply};
use crate::cpu::gemm::kernel::panel_width;
use crate::cpu::iterate::Scratch;
use crate::cpu::kernels::image::geometry::{Geometry, Operands};
use crate::cpu::kernels::image::runs::interleave;
use crate::cpu::kernels::image::slices;
use crate::cpu::lanes::transpose_block;
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::{MAX_LANES, load_part};

/// Tells whether every result is finite.
pub(in crate::cpu::kernels::image) fn convolve<S: Simd, T: Real>(
    simd: S,
    geometry: Geometry,
    operands: Operands<T>,
    out: &mut [T],
) -> Result<bool> {
    let (Geometry { inputs, outputs, .. }, lanes, panel) = (geometry, T::Native::<S>::LEN, panel_width::<S, T>());
    let (filters, tiles) = (filter_points(simd, &geometry, operands.weight)?, Tiles::new(&geometry, inputs));
    let (images, of_inputs, of_sums) =
        (Images::input(&geometry, operands.input), Points::new(inputs, lanes), Points::new(panel, lanes));
    let (out, is_finite) = (SharedPtr::new(out), AtomicBool::new(true));
    // Where blocks are too few for the threads, each is transformed several times, for a share of the panels.
    let panels = outputs.div_ceil(panel);
    let shares = (2 * pool::get_num_threads()).div_ceil(tiles.blocks()).min(panels);
    let units = tiles.blocks() * shares;
    pool::in_runs(units, geometry.cost() / units, &|units| {
        let mut staged = Scratch::new(tiles.patch_pixels() * lanes)?;
        let mut points = Scratch::new(tiles.in_block() * of_inputs.tile_pitch)?;
        let mut sums = Scratch::new(tiles.in_block() * of_sums.tile_pitch)?;
        for (block, share) in units.map(|unit| (unit / shares, unit % shares)) {
            simd.vectorize(
                #[inline(always)]
                || {
                    let count = tiles.transform(
                        simd,
                        (&images, 0..inputs),
                        block,
                        &mut staged,
                        (&mut points, of_inputs),
                        #[inline(always)]
                        |pixels| points::from_inputs::<S, T>(pixels),
                    );
                    for first in slices::share(share, shares, panels).map(|index| index * panel) {
                        let columns = panel.min(outputs - first).next_multiple_of(lanes);
                        let filters =
                            filters[first * POINTS * filter_rows(inputs)..].chunks(panel * filter_rows(inputs));
                        for (point, filters) in filters.take(POINTS).enumerate() {
                            let a = by_rows(&points[point * of_inputs.point_pitch..], of_inputs.tile_pitch);
                            let c = (&mut sums[point * panel..], of_sums.tile_pitch);
                            multiply(simd, [count, columns, inputs], a, (filters, panel), c, T::ZERO);
                        }
                        for patch in tiles.patches(block) {
                            for channel in (first..first + columns).step_by(lanes) {
                                let sums = &sums[patch.before * of_sums.tile_pitch + channel - first..];
                                let bias = operands.bias.get(channel..).unwrap_or_default();
                                let size = to_pixels(simd, &geometry, &patch, (sums, of_sums), bias, &mut staged);
                                let (pixels, channels) =
                                    (&staged[..size[0] * size[1] * lanes], lanes.min(outputs - channel));
                                if !points::are_finite(simd, pixels, channels) {
                                    is_finite.store(false, Relaxed);
                                }
                                let plane = (patch.image * outputs + channel) * geometry.area();
                                let (width, area) = (geometry.target[1], geometry.area());
                                let run = if size[1] == width { size[0] * width } else { size[1] };
                                for (row, pixels) in (patch.corner[0]..).zip(pixels.chunks_exact(run * lanes)) {
                                    let to = out.matrix(plane + row * width + patch.corner[1], (channels, run), area);
                                    // SAFETY: no other unit has the patch in these channels.
                                    unsafe {
                                        transpose_block::<S, T::Native<S>>(
                                            simd,
                                            (pixels.as_ptr(), lanes),
                                            (to, area),
                                            (run, channels),
                                        )
                                    };
                                }
                            }
                        }
                    }
                },
            );
        }
        Ok(())
    })?;
    Ok(is_finite.into_inner())
}

/// An odd number spreads the points over the cache's sets.
fn filter_rows(inputs: usize) -> usize {
    inputs | 1
}

/// For each panel of output channels and each point, a row for each input channel.
fn filter_points<S: Simd, T: Real>(simd: S, geometry: &Geometry, weight: &[T]) -> Result<Scratch<T>> {
    let (Geometry { inputs, outputs, transposed, .. }, lanes, panel) =
        (*geometry, T::Native::<S>::LEN, panel_width::<S, T>());
    let (point_pitch, panels) = (filter_rows(inputs) * panel, outputs.div_ceil(panel));
    let [input_step, output_step] = if transposed { [9 * outputs, 9] } else { [9, 9 * inputs] };
    let mut filters = Scratch::new(panels * POINTS * point_pitch)?;
    let per_task = pool::items_per_task(panels, POINTS * point_pitch);
    pool::for_each_chunk(&mut filters, per_task * POINTS * point_pitch, |task, part| {
        for (index, filters) in (task * per_task..).zip(part.chunks_exact_mut(POINTS * point_pitch)) {
            simd.vectorize(
                #[inline(always)]
                || {
                    let mut taps = [T::ZERO; 9 * MAX_LANES];
                    for input in 0..inputs {
                        for output in (index * panel..outputs.min((index + 1) * panel)).step_by(lanes) {
                            let first = input * input_step + output * output_step;
                            interleave(simd, &weight[first..], output_step, &mut taps[..9 * lanes]);
                            let mut square = points::read(simd, &taps, [3 * lanes, lanes]);
                            if transposed {
                                square.as_flattened_mut().reverse();
                            }
                            let row = &mut filters[input * panel + output % panel..];
                            points::write::<S, T, 4>(points::from_taps::<S, T>(square), row, point_pitch);
                        }
                    }
                },
            );
        }
    });
    Ok(filters)
}

/// Fills `pixels` with a vector for each output of the patch that is inside the plane, and gives their size.
#[inline(always)]
fn to_pixels<S: Simd, T: Real>(
    simd: S,
    geometry: &Geometry,
    patch: &Patch,
    (sums, layout): (&[T], Points),
    bias: &[T],
    pixels: &mut [T],
) -> [usize; 2] {
    let (lanes, bias) = (T::Native::<S>::LEN, load_part::<S, T::Native<S>>(simd, bias, T::ZERO));
    let size = [0, 1].map(|axis| (2 * patch.tiles[axis]).min(geometry.target[axis] - patch.corner[axis]));
    for row in 0..patch.tiles[0] {
        // Backwards, since an overhanging column lands on the first of the next row, which is then written again.
        for column in (0..patch.tiles[1]).rev() {
            let sums = &sums[(row * patch.tiles[1] + column) * layout.tile_pitch..];
            let square = points::read(simd, sums, [4 * layout.point_pitch, layout.point_pitch]);
            for (down, line) in points::to_outputs::<S, T>(square).into_iter().enumerate() {
                let out = &mut pixels[((2 * row + down) * size[1] + 2 * column) * lanes..][..2 * lanes];
                (line[0] + bias).store_slice(&mut out[..lanes]);
                (line[1] + bias).store_slice(&mut out[lanes..]);
            }
        }
    }
    size
}
