//! The kernel for the gradient of a convolution's weight.
//!
//! The weight is cut into tiles. Where those are few, the blocks of pixels are cut into slices too, whose sums are
//! added at the end. Both cuts depend on the shapes alone, so the thread count never changes a result.

use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;

use super::blocks::{Blocks, Place, Stage};
use super::geometry::{Geometry, even_share};
use super::narrow::Rows;
use super::slices::{self, UNITS};
use super::wide::{self, Indirect};
use super::{depthwise, pointwise, winograd};
use crate::base::Result;
use crate::cpu::gemm::direct::by_columns;
use crate::cpu::gemm::kernel::panel_width;
use crate::cpu::gemm::pack;
use crate::cpu::iterate::{Values, fill_output, with_real};
use crate::cpu::lanes::transpose_block;
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::structs::ConvolutionWeightGrad;

/// The weights of one output channel in a tile.
const TILE_TERMS: usize = 600;
/// The multiply-adds with a staged element that hide its copying.
const USES: usize = 192;

pub(super) fn weight_grad<T: Real>(geometry: Geometry, grad: &[T], input: &[T], out: &mut [T]) -> Result<()> {
    assert_eq!(out.len(), geometry.groups * geometry.outputs * geometry.inputs * geometry.taps());
    if let Some(compact) = pointwise::without_stride(geometry) {
        return weight_grad(compact, grad, &pointwise::sampled(geometry, input)?, out);
    }
    with_simd!(simd => in_tiles(simd, geometry, grad, input, out))
}

/// One tile and one slice. Channels are counted across groups.
struct Unit<'a, T> {
    blocks: &'a Blocks,
    grad: &'a [T],
    input: &'a [T],
    slice: Range<usize>,
    inputs: Range<usize>,
    outputs: Range<usize>,
    /// The tile's first weight, and the distance between its output channels.
    tile: (*mut T, usize),
}

#[inline(never)]
fn in_tiles<S: Simd, T: Real>(simd: S, geometry: Geometry, grad: &[T], input: &[T], out: &mut [T]) -> Result<()> {
    if depthwise::suits(&geometry, T::Native::<S>::LEN) {
        return depthwise::weight_grad(simd, geometry, grad, input, out);
    }
    if const { size_of::<T>() == 4 }
        && winograd::suits(&geometry)
        && winograd::weight_grad(simd, geometry, grad, input, out)?
    {
        return Ok(());
    }
    let Geometry { groups, inputs, outputs, window, .. } = geometry;
    let (taps, panel, len) = (geometry.taps(), panel_width::<S, T>(), out.len());
    let channels = even_share(inputs, TILE_TERMS / taps);
    let blocks = Blocks::new(geometry, channels, T::Native::<S>::LEN)?;
    let wanted = (USES * window.stride[0].min(2) * window.stride[1].min(2) / taps).clamp(1, USES);
    let columns = panel * even_share(outputs.div_ceil(panel), wanted.div_ceil(panel));
    let (parts, across) = (inputs.div_ceil(channels), outputs.div_ceil(columns));
    let tiles = groups * parts * across;
    let slices = UNITS.div_ceil(tiles).min(blocks.count());

    // The tables of the convolution, with the roles of pixels and terms exchanged.
    let phase = &blocks.phases[0];
    let rows: Vec<_> = phase.terms.iter().enumerate().map(|(to, &from)| Place { from, to, len: 1 }).collect();
    let pixels: Vec<_> = blocks.places(phase, &blocks.block(0)).0.iter().map(|place| place.from).collect();
    let space = if blocks.narrow { 0 } else { rows.len() * columns + pixels.len() * panel };
    slices::sum(slices, out, &|sums| {
        blocks.share_out(slices * tiles, space, &|unit, stage, space| {
            let (slice, group) = (unit / tiles, unit % tiles / (parts * across));
            let (input_at, output_at) = (unit / across % parts * channels, unit % across * columns);
            let (own_inputs, own_outputs) = (channels.min(inputs - input_at), columns.min(outputs - output_at));
            let first = slice * len + ((group * outputs + output_at) * inputs + input_at) * taps;
            let unit = Unit {
                blocks: &blocks,
                grad,
                input,
                slice: slices::share(slice, slices, blocks.count()),
                inputs: group * inputs + input_at..group * inputs + input_at + own_inputs,
                outputs: group * outputs + output_at..group * outputs + output_at + own_outputs,
                tile: (sums.matrix(first, (own_outputs, own_inputs * taps), inputs * taps), inputs * taps),
            };
            simd.vectorize(
                #[inline(always)]
                // SAFETY: the tile lies in its slice's sums, and no other unit has it.
                || unsafe {
                    match blocks.narrow {
                        true => unit.along_rows(simd, stage),
                        false => unit.across_channels(simd, &rows[..unit.terms()], &pixels, stage, space),
                    }
                },
            );
        })
    })
}

impl<T: Real> Unit<'_, T> {
    fn terms(&self) -> usize {
        self.inputs.len() * self.blocks.geometry.taps()
    }

    /// # Safety
    /// The tile must be valid, and nothing else may access it.
    #[inline(always)]
    unsafe fn along_rows<S: Simd>(&self, simd: S, stage: &mut Stage<T>) {
        let (blocks, phase) = (self.blocks, &self.blocks.phases[0]);
        for index in self.slice.clone() {
            let block = blocks.block(index);
            blocks.stage(simd, self.input, &block, self.inputs.clone(), stage);
            let (places, end) = blocks.places(phase, &block);
            let rows = Rows { staged: &stage.values, phase, places, end };
            for (row, channel) in self.outputs.clone().enumerate() {
                // SAFETY: the caller's promise.
                let totals = unsafe { slice::from_raw_parts_mut(self.tile.0.add(row * self.tile.1), self.terms()) };
                if index == self.slice.start {
                    totals.fill(T::ZERO);
                }
                rows.correlate(simd, &self.grad[blocks.start(&block, channel)..], totals);
            }
        }
    }

    /// # Safety
    /// As for [`Self::along_rows`].
    #[inline(always)]
    unsafe fn across_channels<S: Simd>(
        &self,
        simd: S,
        rows: &[Place],
        pixels: &[usize],
        stage: &mut Stage<T>,
        space: &mut [T],
    ) {
        let (blocks, geometry) = (self.blocks, &self.blocks.geometry);
        let (lanes, panel, outputs) = (T::Native::<S>::LEN, panel_width::<S, T>(), self.outputs.len());
        let (b, sums) = space.split_at_mut(pixels.len() * panel);
        for index in self.slice.clone() {
            let block = blocks.block(index);
            blocks.stage(simd, self.input, &block, self.inputs.clone(), stage);
            let (count, initial) = (block.pixels.len(), (index == self.slice.start).then_some(&[][..]));
            let terms = &pixels[..block.images.len() * count];
            for (first, sums) in (0..outputs).step_by(panel).zip(sums.chunks_mut(rows.len() * panel)) {
                let (start, columns) = (blocks.start(&block, self.outputs.start + first), panel.min(outputs - first));
                let width = columns.next_multiple_of(lanes);
                for image in 0..block.images.len() {
                    let planes = by_columns(&self.grad[start + image * geometry.image_pitch()..], geometry.area());
                    pack::panels(simd, planes, count, columns, &mut b[image * count * width..]);
                }
                wide::multiply(simd, Indirect { a: &stage.values, rows, terms, b, width, initial }, sums);
                if index + 1 == self.slice.end {
                    // SAFETY: the caller's promise.
                    unsafe {
                        let tile = (self.tile.0.add(first * self.tile.1), self.tile.1);
                        transpose_block::<S, T::Native<S>>(simd, (sums.as_ptr(), width), tile, (rows.len(), columns));
                    }
                }
            }
        }
    }
}

pub(super) fn run(op: &ConvolutionWeightGrad, call: &mut Call<'_>) -> Result<()> {
    let (grad, input) = (call.input(0), call.input(1));
    let geometry = Geometry::new(op.window, op.groups, false, input.shape(), grad.shape());
    with_real!(input.dtype, C => fill_output(call.output(), |results: &mut [C]| {
        if grad.shape().numel() == 0 {
            results.fill(0.0);
            return Ok(());
        }
        weight_grad(geometry, &Values::of(grad)?, &Values::of(input)?, results)
    }))
}
