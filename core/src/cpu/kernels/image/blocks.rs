//! Cutting a convolution into blocks of output pixels that all share one set of offset tables.
//!
//! The input that a block reads is staged: copied once, with its padding. The element that a term of the sum
//! contributes to a pixel is then at the pixel's offset plus the term's, so no matrix of patches is ever built.
//! A transposed convolution is a plain one for each phase, which is an output position modulo the stride.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::geometry::{Geometry, even_share};
use super::runs::{copy_every, interleave};
use crate::base::{Result, error};
use crate::cpu::iterate::Scratch;
use crate::cpu::pool;
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::MAX_LANES;
use crate::ops::image::window::Pair;

/// The pixels of a block when vectors run across channels: their sums stay in the second-level cache.
const WIDE_PIXELS: usize = 400;
/// The staged elements of a block when vectors run along rows: they stay in the first-level cache.
const NARROW_ELEMENTS: usize = 4096;

/// One axis of a block.
struct Axis {
    /// Outputs in a whole block.
    outputs: usize,
    /// From one output of a phase to the next, the input advances by `step` and the output by `period`.
    step: usize,
    period: usize,
    /// The input position at which the first block's staged part starts, and that part's length.
    origin: isize,
    span: usize,
    /// For each phase, its taps with their staged positions.
    phases: Vec<Vec<(usize, usize)>>,
}

impl Axis {
    fn new(geometry: &Geometry, axis: usize, wanted: usize) -> Self {
        let (window, len) = (&geometry.window, geometry.target[axis]);
        let (stride, extent, taps) = (window.stride[axis], window.extent(axis), 0..window.size[axis]);
        let (step, period) = if geometry.transposed { (1, stride) } else { (stride, 1) };
        // A block shorter than the window would stage mostly what its neighbours stage too.
        let outputs = even_share(len, wanted.max(extent / step)).next_multiple_of(period).min(len);
        if !geometry.transposed {
            let phases = vec![taps.map(|tap| (tap, tap * window.dilation[axis])).collect()];
            let (origin, span) = (window.offset(axis, 0), (outputs - 1) * stride + extent);
            return Self { outputs, step, period, origin, span, phases };
        }
        let input =
            |output: usize, tap: usize| (output as isize - window.offset(axis, tap)).div_euclid(stride as isize);
        let origin = input(0, taps.end - 1);
        let mut phases = vec![Vec::new(); period.min(outputs)];
        for tap in taps {
            let phase = window.offset(axis, tap).rem_euclid(stride as isize) as usize;
            if let Some(taps) = phases.get_mut(phase) {
                taps.push((tap, (input(phase, tap) - origin) as usize));
            }
        }
        Self { outputs, step, period, origin, span: (input(outputs - 1, 0) - origin) as usize + 1, phases }
    }

    /// For the block that starts at `output`: the first staged position inside the input, and the inputs from there.
    fn inside(&self, output: usize, len: usize) -> (usize, Range<usize>) {
        let start = self.origin + (output / self.period * self.step) as isize;
        let [first, end] = [start, start + self.span as isize].map(|at| at.clamp(0, len as isize) as usize);
        ((-start).max(0) as usize, first..end)
    }
}

/// A run of `len` pixels of one phase in one row.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Its offset in the staged input.
    pub(super) from: usize,
    /// Its offset in the result.
    pub(super) to: usize,
    pub(super) len: usize,
}

pub(super) struct Phase {
    /// In the order of the result.
    places: Vec<Place>,
    /// For each term of the sum, its offset in the staged input.
    pub(super) terms: Vec<usize>,
    /// For each term, its offset from the first weight of an output channel.
    pub(super) weights: Vec<usize>,
}

/// Whole images, or whole rows of one image, or a part of an image's only row. So a block at an edge is a prefix of a
/// whole one, and its pixels are adjacent within each output plane.
pub(super) struct Block {
    pub(super) images: Range<usize>,
    corner: Pair,
    /// Within each output plane.
    pub(super) pixels: Range<usize>,
}

pub(super) struct Blocks {
    pub(super) geometry: Geometry,
    /// Whether vectors run along rows, because a group has too few output channels to fill them.
    pub(super) narrow: bool,
    pub(super) phases: Vec<Phase>,
    axes: [Axis; 2],
    images: usize,
    /// A staged row is dealt into `hands` runs of `hand_len`, so that strided pixels become adjacent.
    hands: usize,
    hand_len: usize,
    channel_pitch: usize,
    staged_len: usize,
    /// The distance between images in [`Place::to`].
    result_pitch: usize,
}

impl Blocks {
    /// Blocks that stage `channels` input channels at a time, for vectors of `lanes`.
    pub(super) fn new(geometry: Geometry, channels: usize, lanes: usize) -> Result<Self> {
        Self::with_direction(geometry, channels, lanes, 2 * geometry.outputs < lanes.max(4))
    }

    /// Blocks of one channel, each of whose elements is a vector across `lanes` groups.
    pub(super) fn across_groups(geometry: Geometry, lanes: usize) -> Result<Self> {
        let blocks = Self::with_direction(geometry, 1, lanes, false)?;
        Ok(Self { staged_len: blocks.staged_len.saturating_mul(lanes), ..blocks })
    }

    fn with_direction(geometry: Geometry, channels: usize, lanes: usize, narrow: bool) -> Result<Self> {
        let [height, width] = geometry.target;
        let pixels = if narrow { (NARROW_ELEMENTS / channels).max(WIDE_PIXELS) } else { WIDE_PIXELS };
        let across = if height == 1 { pixels } else { width };
        let axes = [Axis::new(&geometry, 0, pixels / width), Axis::new(&geometry, 1, across)];
        let images = even_share(geometry.batch, pixels / geometry.area());
        let hands = if narrow { axes[1].step.min(axes[1].span) } else { 1 };
        let hand_len = axes[1].span.div_ceil(hands);
        let factors = [images, axes[0].span, hands * hand_len];
        let stack = factors.into_iter().fold(1, usize::saturating_mul);
        if stack.saturating_add(2 * MAX_LANES).saturating_mul(channels) > isize::MAX as usize {
            return Err(error!(OutOfMemory, "the padded input is too large; lower the padding or the dilation"));
        }
        // An odd number of cache lines spreads the channels over the cache's sets.
        let channel_pitch = (stack.div_ceil(MAX_LANES) | 1) * MAX_LANES;
        let staged_len = channels * channel_pitch + MAX_LANES;
        let result_pitch = if narrow { geometry.image_pitch() } else { geometry.area() };
        let phases = Vec::new();
        let mut blocks =
            Self { geometry, narrow, phases, axes, images, hands, hand_len, channel_pitch, staged_len, result_pitch };
        let [down, across] = [0, 1].map(|axis| blocks.axes[axis].phases.len());
        let run = if narrow { lanes } else { 1 };
        blocks.phases = (0..down * across).map(|at| blocks.phase([at / across, at % across], channels, run)).collect();
        Ok(blocks)
    }

    fn phase(&self, phase: Pair, channels: usize, run: usize) -> Phase {
        let ([rows, columns], geometry) = (&self.axes, &self.geometry);
        let offset =
            |row: usize, column: usize| (row * self.hands + column % self.hands) * self.hand_len + column / self.hands;
        let count = (columns.outputs - phase[1]).div_ceil(columns.period);
        let column_step = if self.narrow { 1 } else { columns.step };
        let mut places = Vec::new();
        for image in 0..self.images {
            for (index, row) in (phase[0]..rows.outputs).step_by(rows.period).enumerate() {
                let from = offset(image * rows.span + index * rows.step, 0);
                let to = image * self.result_pitch + row * geometry.target[1] + phase[1];
                places.extend((0..count).step_by(run).map(|at| Place {
                    from: from + at * column_step,
                    to: to + at * columns.period,
                    len: run.min(count - at),
                }));
            }
        }
        let taps_of_row = |&(down, row): &(usize, usize)| {
            let tap = move |&(across, column): &(usize, usize)| {
                (offset(row, column), down * geometry.window.size[1] + across)
            };
            columns.phases[phase[1]].iter().map(tap)
        };
        let taps: Vec<_> = rows.phases[phase[0]].iter().flat_map(taps_of_row).collect();
        let weight_pitch = geometry.taps() * if geometry.transposed { geometry.outputs } else { 1 };
        let terms_of = |channel: usize| {
            taps.iter().map(move |&(at, tap)| (channel * self.channel_pitch + at, channel * weight_pitch + tap))
        };
        let (terms, weights) = (0..channels).flat_map(terms_of).unzip();
        Phase { places, terms, weights }
    }

    fn grid(&self) -> Pair {
        [0, 1].map(|axis| self.geometry.target[axis].div_ceil(self.axes[axis].outputs))
    }

    pub(super) fn count(&self) -> usize {
        self.geometry.batch.div_ceil(self.images) * self.grid()[0] * self.grid()[1]
    }

    /// The pixels of a whole block.
    pub(super) fn pixels(&self) -> usize {
        self.images * self.axes[0].outputs * self.axes[1].outputs
    }

    /// The distance in the result between the pixels of a [`Place`].
    pub(super) fn period(&self) -> usize {
        self.axes[1].period
    }

    pub(super) fn block(&self, index: usize) -> Block {
        let ([down, across], [rows, columns]) = (self.grid(), &self.axes);
        let image = index / (down * across) * self.images;
        let corner = [index / across % down * rows.outputs, index % across * columns.outputs];
        let first = corner[0] * self.geometry.target[1] + corner[1];
        let pixels = first..self.geometry.area().min(first + rows.outputs * columns.outputs);
        Block { images: image..self.geometry.batch.min(image + self.images), corner, pixels }
    }

    /// The places of `phase` that start in `block`, and the offset in the result at which the block ends.
    pub(super) fn places<'a>(&self, phase: &'a Phase, block: &Block) -> (&'a [Place], usize) {
        let end = (block.images.len() - 1) * self.result_pitch + block.pixels.len();
        (&phase.places[..phase.places.partition_point(|place| place.to < end)], end)
    }

    /// Where `block` starts in the output, in a channel that is counted across groups.
    pub(super) fn start(&self, block: &Block, channel: usize) -> usize {
        block.images.start * self.geometry.image_pitch() + channel * self.geometry.area() + block.pixels.start
    }

    /// Pads the stage with zeros, and gives [`Axis::inside`] for both axes.
    fn prepare<T: Real>(&self, block: &Block, stage: &mut Stage<T>) -> [(usize, Range<usize>); 2] {
        let inside = [0, 1].map(|axis| self.axes[axis].inside(block.corner[axis], self.geometry.source[axis]));
        // The zeros of the block before serve again if the input covers the same part.
        let covered = Some([inside[0].0, inside[0].1.len(), inside[1].0, inside[1].1.len()]);
        if std::mem::replace(&mut stage.covered, covered) != covered {
            stage.values.fill(T::ZERO);
        }
        inside
    }

    /// Copies what `block` reads of a vector's worth of groups from `first` on, for [`Self::across_groups`].
    #[inline(always)]
    pub(super) fn stage_groups<S: Simd, T: Real>(
        &self,
        simd: S,
        input: &[T],
        block: &Block,
        first: usize,
        stage: &mut Stage<T>,
    ) {
        let (geometry, lanes) = (&self.geometry, T::Native::<S>::LEN);
        let [(top, rows), (left, columns)] = self.prepare(block, stage);
        for (layer, image) in block.images.clone().enumerate().filter(|_| !columns.is_empty()) {
            for (row, staged_row) in rows.clone().zip(layer * self.axes[0].span + top..) {
                let from = (image * geometry.groups + first) * geometry.source_area() + row * geometry.source[1];
                let pixels = &mut stage.values[(staged_row * self.hand_len + left) * lanes..][..columns.len() * lanes];
                interleave(simd, &input[from + columns.start..], geometry.source_area(), pixels);
            }
        }
    }

    /// Copies what `block` reads of `channels`, which are counted across groups.
    #[inline(always)]
    pub(super) fn stage<S: Simd, T: Real>(
        &self,
        simd: S,
        input: &[T],
        block: &Block,
        channels: Range<usize>,
        stage: &mut Stage<T>,
    ) {
        let Geometry { source: [height, width], groups, inputs, .. } = self.geometry;
        let [(top, rows), (left, columns)] = self.prepare(block, stage);
        let (hands, staged) = (self.hands, &mut stage.values[..]);
        let row_pitch = hands * self.hand_len;
        for skipped in 0..hands.min(columns.len()) {
            let (column, count) = (left + skipped, (columns.len() - skipped).div_ceil(hands));
            let corner = top * row_pitch + column % hands * self.hand_len + column / hands;
            for (slot, channel) in channels.clone().enumerate() {
                for (layer, image) in block.images.clone().enumerate() {
                    let plane = (image * groups * inputs + channel) * height;
                    let mut from = (plane + rows.start) * width + columns.start + skipped;
                    let mut to = slot * self.channel_pitch + layer * self.axes[0].span * row_pitch + corner;
                    for _ in rows.clone() {
                        copy_every(simd, &input[from..], hands, &mut staged[to..to + count]);
                        (from, to) = (from + width, to + row_pitch);
                    }
                }
            }
        }
    }

    /// Calls `work` for each of `units`, in parallel, with a stage and `extra` elements of scratch space.
    pub(super) fn share_out<T: Real>(&self, units: usize, extra: usize, work: &Work<'_, T>) -> Result<()> {
        pool::in_runs(units, self.geometry.cost() / units, &|run| {
            let (mut stage, mut space) =
                (Stage { values: Scratch::new(self.staged_len)?, covered: None }, Scratch::new(extra)?);
            run.for_each(|unit| work(unit, &mut stage, &mut space));
            Ok(())
        })
    }
}

/// The staged input of one block, with room to read a whole vector at any element.
pub(super) struct Stage<T> {
    pub(super) values: Scratch<T>,
    covered: Option<[usize; 4]>,
}

/// What is done for one unit, given its number, a stage and scratch space.
type Work<'a, T> = dyn Fn(usize, &mut Stage<T>, &mut [T]) + Sync + 'a;
