//! The kernel for convolution, plain and transposed.
//!
//! An output sees the same multiply-adds in the same order however the work is shared out.

use fearless_simd::prelude::*;

use super::blocks::Blocks;
use super::geometry::{Geometry, Operands};
use super::narrow::Rows;
use super::wide::{self, Indirect};
use super::{depthwise, pointwise, slices, winograd};
use crate::base::{DeviceType, Result};
use crate::cpu::gemm::kernel::panel_width;
use crate::cpu::gemm::{Matrices, pack};
use crate::cpu::iterate::{Scratch, Values, fill_output, with_real};
use crate::cpu::lanes::transpose_block;
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::{Outcome, register};
use crate::ops::structs::Convolution;

pub(super) fn convolve<T: Real>(geometry: Geometry, operands: Operands<T>, out: &mut [T]) -> Result<()> {
    assert_eq!(out.len(), geometry.batch * geometry.image_pitch());
    if let Some(compact) = pointwise::without_stride(geometry) {
        return pointwise::convolve_strided(geometry, operands, out, |operands, out| convolve(compact, operands, out));
    }
    if pointwise::is_a_product(&geometry) {
        pointwise::multiply(geometry, operands, out);
        return Ok(());
    }
    with_simd!(simd => convolve_with(simd, geometry, operands, out))
}

#[inline(never)]
fn convolve_with<S: Simd, T: Real>(simd: S, geometry: Geometry, operands: Operands<T>, out: &mut [T]) -> Result<()> {
    if depthwise::suits(&geometry, T::Native::<S>::LEN) {
        return depthwise::convolve(simd, geometry, operands, SharedPtr::new(out));
    }
    if const { size_of::<T>() == 4 } && winograd::suits(&geometry) && winograd::convolve(simd, geometry, operands, out)?
    {
        return Ok(());
    }
    let blocks = Blocks::new(geometry, geometry.inputs, T::Native::<S>::LEN)?;
    let kernel = if blocks.narrow { along_rows } else { across_channels };
    kernel(simd, &blocks, operands, SharedPtr::new(out))
}

/// Where the weights of an output channel start.
fn first_weight(geometry: &Geometry, group: usize, channel: usize) -> usize {
    let Geometry { inputs, outputs, transposed, .. } = *geometry;
    (group * inputs * outputs + channel * if transposed { 1 } else { inputs }) * geometry.taps()
}

fn along_rows<S: Simd, T: Real>(simd: S, blocks: &Blocks, operands: Operands<T>, out: SharedPtr<'_, T>) -> Result<()> {
    let Geometry { groups, inputs, outputs, .. } = blocks.geometry;
    blocks.share_out(blocks.count() * groups, 0, &|unit, stage, _| {
        let (block, group) = (blocks.block(unit / groups), unit % groups);
        simd.vectorize(
            #[inline(always)]
            || {
                blocks.stage(simd, operands.input, &block, group * inputs..(group + 1) * inputs, stage);
                for phase in &blocks.phases {
                    let (places, end) = blocks.places(phase, &block);
                    let rows = Rows { staged: &stage.values, phase, places, end };
                    for channel in 0..outputs {
                        let weights = &operands.weight[first_weight(&blocks.geometry, group, channel)..];
                        let bias = operands.bias.get(group * outputs + channel).copied().unwrap_or(T::ZERO);
                        let start = blocks.start(&block, group * outputs + channel);
                        // SAFETY: no other unit has the block in this channel.
                        unsafe { rows.convolve(simd, weights, bias, out.span(start, end), blocks.period()) };
                    }
                }
            },
        );
    })
}

/// For each group and each panel of its output channels: a row of weights for each term of each phase.
///
/// Returns the distance between panels too.
fn packed_weights<S: Simd, T: Real>(simd: S, blocks: &Blocks, weight: &[T]) -> Result<(Scratch<T>, usize)> {
    let (geometry, lanes, panel) = (&blocks.geometry, T::Native::<S>::LEN, panel_width::<S, T>());
    let (depth, panels) = (geometry.inputs * geometry.taps(), geometry.outputs.div_ceil(panel));
    let pitch = depth * panel.min(geometry.outputs.next_multiple_of(lanes));
    let mut packed = Scratch::new(geometry.groups * panels * pitch)?;
    let per_task = pool::items_per_task(geometry.groups * panels, pitch);
    pool::for_each_chunk(&mut packed, per_task * pitch, |task, part| {
        for (index, packed) in (task * per_task..).zip(part.chunks_exact_mut(pitch)) {
            let first = index % panels * panel;
            let (data, columns) =
                (&weight[first_weight(geometry, index / panels, first)..], panel.min(geometry.outputs - first));
            if !geometry.transposed {
                let filters = Matrices { data, batch_stride: 0, row_stride: 1, col_stride: depth };
                simd.vectorize(
                    #[inline(always)]
                    || pack::panels(simd, filters, depth, columns, packed),
                );
                continue;
            }
            let offsets = blocks.phases.iter().flat_map(|phase| &phase.weights);
            for (row, &offset) in packed.chunks_exact_mut(columns.next_multiple_of(lanes)).zip(offsets) {
                let (values, padding) = row.split_at_mut(columns);
                values
                    .iter_mut()
                    .zip(data[offset..].iter().step_by(geometry.taps()))
                    .for_each(|(to, &from)| *to = from);
                padding.fill(T::ZERO);
            }
        }
    });
    Ok((packed, pitch))
}

fn across_channels<S: Simd, T: Real>(
    simd: S,
    blocks: &Blocks,
    operands: Operands<T>,
    out: SharedPtr<'_, T>,
) -> Result<()> {
    let (geometry, lanes, panel) = (&blocks.geometry, T::Native::<S>::LEN, panel_width::<S, T>());
    let Geometry { groups, inputs, outputs, .. } = *geometry;
    let ((packed, pitch), panels) = (packed_weights(simd, blocks, operands.weight)?, outputs.div_ceil(panel));
    // Where blocks are too few for the threads, each is staged several times, for a share of the panels.
    let shares = (4 * pool::get_num_threads()).div_ceil(blocks.count() * groups).min(panels);
    blocks.share_out(blocks.count() * groups * shares, blocks.pixels() * panel, &|unit, stage, sums| {
        let (block, group, share) = (blocks.block(unit / shares / groups), unit / shares % groups, unit % shares);
        simd.vectorize(
            #[inline(always)]
            || {
                blocks.stage(simd, operands.input, &block, group * inputs..(group + 1) * inputs, stage);
                for index in slices::share(share, shares, panels) {
                    let (channel, columns) = (group * outputs + index * panel, panel.min(outputs - index * panel));
                    let initial = Some(operands.bias.get(channel..channel + columns).unwrap_or_default());
                    let (mut b, width) = (&packed[(group * panels + index) * pitch..], columns.next_multiple_of(lanes));
                    for phase in &blocks.phases {
                        let (rows, terms) = (blocks.places(phase, &block).0, &phase.terms[..]);
                        wide::multiply(simd, Indirect { a: &stage.values, rows, terms, b, width, initial }, sums);
                        b = &b[terms.len() * width..];
                    }
                    let pixels = block.pixels.len();
                    for (image, sums) in sums.chunks_exact(pixels * width).take(block.images.len()).enumerate() {
                        let start = blocks.start(&block, channel) + image * geometry.image_pitch();
                        // SAFETY: no other unit has the block in these channels.
                        unsafe {
                            let to = (out.matrix(start, (columns, pixels), geometry.area()), geometry.area());
                            transpose_block::<S, T::Native<S>>(simd, (sums.as_ptr(), width), to, (pixels, columns));
                        }
                    }
                }
            },
        );
    })
}

pub(super) fn register_kernels() {
    register(DeviceType::Cpu, super::weight_grad::run);
    register(DeviceType::Cpu, |op: &Convolution, call| {
        let (input, weight, bias) = (call.input(0), call.input(1), call.inputs().nth(2));
        if !input.dtype.is_floating_point() {
            return Ok(Outcome::Declined);
        }
        let output = call.output();
        let shape = output.data().shape();
        if shape.numel() == 0 {
            return Ok(Outcome::Done);
        }
        let geometry = Geometry::new(op.window, op.groups, op.output_padding.is_some(), input.shape(), shape);
        with_real!(input.dtype, C => {
            let (input, weight, bias) = (Values::<C>::of(input)?, Values::of(weight)?, bias.map(Values::of).transpose()?);
            let operands = Operands { input: &input, weight: &weight, bias: bias.as_deref().unwrap_or_default() };
            fill_output(output, |results| convolve(geometry, operands, results))
        })?;
        Ok(Outcome::Done)
    });
}
