//! The kernel for the gradient of a convolution's weight.
//!
//! The weight is cut into tiles. Where those are few, the blocks of pixels are cut into slices too, whose sums are
//! added at the end. Both cuts depend on the shapes alone, so the thread count never changes a result.

use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;

use super::blocks::{Blocks, Geometry, Place, Stage, even_share};
use super::narrow::Rows;
use super::wide::{self, Indirect};
use crate::base::Result;
use crate::cpu::gemm::kernel::panel_width;
use crate::cpu::gemm::{Matrices, pack};
use crate::cpu::iterate::{Scratch, Values, fill_output, with_real};
use crate::cpu::lanes::transpose_block;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::structs::ConvolutionWeightGrad;

/// The weights of one output channel in a tile.
const TILE_TERMS: usize = 600;
/// Slices are added until there are this many units of work.
const UNITS: usize = 16;

pub(super) fn weight_grad<T: Real>(geometry: Geometry, grad: &[T], input: &[T], out: &mut [T]) -> Result<()> {
    assert_eq!(out.len(), geometry.groups * geometry.outputs * geometry.inputs * geometry.taps());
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
    let Geometry { groups, inputs, outputs, .. } = geometry;
    let (taps, panel, len) = (geometry.taps(), panel_width::<S, T>(), out.len());
    let channels = even_share(inputs, TILE_TERMS / taps);
    let blocks = Blocks::new(geometry, channels, T::Native::<S>::LEN)?;
    let (parts, panels) = (inputs.div_ceil(channels), outputs.div_ceil(panel));
    let tiles = groups * parts * panels;
    let slices = UNITS.div_ceil(tiles).min(blocks.count());
    let mut later = Scratch::<T>::new((slices - 1) * len)?;
    let (first_sums, later_sums) = (SharedPtr::new(out), SharedPtr::new(&mut later));

    // The tables of the convolution, with the roles of pixels and terms exchanged.
    let phase = &blocks.phases[0];
    let rows: Vec<_> = phase.terms.iter().enumerate().map(|(to, &from)| Place { from, to, len: 1 }).collect();
    let pixels: Vec<_> = blocks.places(phase, &blocks.block(0)).0.iter().map(|place| place.from).collect();
    let space = if blocks.narrow { 0 } else { (rows.len() + pixels.len()) * panel };
    blocks.share_out(slices * tiles, space, &|unit, stage, space| {
        let (slice, group) = (unit / tiles, unit % tiles / (parts * panels));
        let (input_at, output_at) = (unit / panels % parts * channels, unit % panels * panel);
        let (own_inputs, own_outputs) = (channels.min(inputs - input_at), panel.min(outputs - output_at));
        let (sums, sums_at) = if slice == 0 { (&first_sums, 0) } else { (&later_sums, (slice - 1) * len) };
        let first = sums_at + ((group * outputs + output_at) * inputs + input_at) * taps;
        let unit = Unit {
            blocks: &blocks,
            grad,
            input,
            slice: slice * blocks.count() / slices..(slice + 1) * blocks.count() / slices,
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
    })?;
    for sums in later.chunks_exact(len) {
        out.iter_mut().zip(sums).for_each(|(total, &sum)| *total += sum);
    }
    Ok(())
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
        let (blocks, geometry, columns) = (self.blocks, &self.blocks.geometry, self.outputs.len());
        let width = columns.next_multiple_of(T::Native::<S>::LEN);
        let (sums, b) = space.split_at_mut(rows.len() * width);
        for index in self.slice.clone() {
            let block = blocks.block(index);
            blocks.stage(simd, self.input, &block, self.inputs.clone(), stage);
            let (start, count) = (blocks.start(&block, self.outputs.start), block.pixels.len());
            for image in 0..block.images.len() {
                let data = &self.grad[start + image * geometry.image_pitch()..];
                let planes = Matrices { data, batch_stride: 0, row_stride: 1, col_stride: geometry.area() };
                pack::panels(simd, planes, count, columns, &mut b[image * count * width..]);
            }
            let (terms, initial) =
                (&pixels[..block.images.len() * count], (index == self.slice.start).then_some(&[][..]));
            wide::multiply(simd, Indirect { a: &stage.values, rows, terms, b, width, initial }, sums);
        }
        // SAFETY: the caller's promise.
        unsafe { transpose_block::<S, T::Native<S>>(simd, (sums.as_ptr(), width), self.tile, (rows.len(), columns)) };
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
