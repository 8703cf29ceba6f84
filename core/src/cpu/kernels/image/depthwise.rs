//! Convolutions in which each channel is a group. Vectors run across the groups, so no plane is too small for them.

use std::slice;

use fearless_simd::prelude::*;

use super::blocks::{Blocks, Place};
use super::geometry::{Geometry, Operands};
use super::runs::interleave;
use super::slices::{self, UNITS};
use super::wide::assert_reach;
use crate::base::Result;
use crate::cpu::lanes::transpose_block;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::Real;
use crate::cpu::simd::vector::{load, load_part};

/// Independent sums that hide the latency of a multiply-add.
const PIXELS: usize = 8;
/// Weights whose gradients are summed at once: those of a 3 by 3 kernel.
const TERMS: usize = 9;

pub(super) fn suits(geometry: &Geometry, lanes: usize) -> bool {
    geometry.inputs == 1 && geometry.outputs == 1 && geometry.groups >= lanes
}

pub(super) fn convolve<S: Simd, T: Real>(
    simd: S,
    geometry: Geometry,
    operands: Operands<T>,
    out: SharedPtr<'_, T>,
) -> Result<()> {
    let (lanes, groups, taps) = (T::Native::<S>::LEN, geometry.groups, geometry.taps());
    let (blocks, vectors) = (Blocks::across_groups(geometry, lanes)?, groups.div_ceil(lanes));
    blocks.share_out(blocks.count() * vectors, (taps + blocks.pixels()) * lanes, &|unit, stage, space| {
        let (block, first) = (blocks.block(unit / vectors), unit % vectors * lanes);
        let (weights, sums) = space.split_at_mut(taps * lanes);
        simd.vectorize(
            #[inline(always)]
            || {
                blocks.stage_groups(simd, operands.input, &block, first, stage);
                interleave(simd, &operands.weight[first * taps..], taps, weights);
                let bias: T::Native<S> = load_part(simd, operands.bias.get(first..).unwrap_or_default(), T::ZERO);
                for phase in &blocks.phases {
                    let places = blocks.places(phase, &block).0;
                    let staged = Staged::new::<S>(&stage.values, places, &phase.terms);
                    for places in places.chunks(PIXELS) {
                        let starts: [usize; PIXELS] = std::array::from_fn(|at| places[at.min(places.len() - 1)].from);
                        let mut totals = [bias; PIXELS];
                        for (&term, &tap) in phase.terms.iter().zip(&phase.weights) {
                            let weight: T::Native<S> = load(simd, weights, tap * lanes);
                            for (total, start) in totals.iter_mut().zip(starts) {
                                // SAFETY: it is one of the places plus one of the terms.
                                *total = weight.mul_add(unsafe { staged.vector(simd, start, term) }, *total);
                            }
                        }
                        for (at, total) in totals.into_iter().enumerate() {
                            total.store_slice(&mut sums[places[at.min(places.len() - 1)].to * lanes..][..lanes]);
                        }
                    }
                }
                let (pixels, channels) = (block.pixels.len(), lanes.min(groups - first));
                for (image, sums) in sums.chunks_exact(pixels * lanes).take(block.images.len()).enumerate() {
                    let start = blocks.start(&block, first) + image * geometry.image_pitch();
                    let to = (out.matrix(start, (channels, pixels), geometry.area()), geometry.area());
                    // SAFETY: no other unit has the block in these channels.
                    unsafe { transpose_block::<S, T::Native<S>>(simd, (sums.as_ptr(), lanes), to, (pixels, channels)) };
                }
            },
        );
    })
}

pub(super) fn weight_grad<S: Simd, T: Real>(
    simd: S,
    geometry: Geometry,
    grad: &[T],
    input: &[T],
    out: &mut [T],
) -> Result<()> {
    let (lanes, groups, taps) = (T::Native::<S>::LEN, geometry.groups, geometry.taps());
    let (blocks, vectors) = (Blocks::across_groups(geometry, lanes)?, groups.div_ceil(lanes));
    let (phase, slices) = (&blocks.phases[0], UNITS.div_ceil(vectors).min(blocks.count()));
    slices::sum(slices, out, &|results| {
        blocks.share_out(slices * vectors, (taps + blocks.pixels()) * lanes, &|unit, stage, space| {
            let (slice, first) = (unit / vectors, unit % vectors * lanes);
            let (totals, grads) = space.split_at_mut(taps * lanes);
            totals.fill(T::ZERO);
            for block in slices::share(slice, slices, blocks.count()).map(|index| blocks.block(index)) {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        blocks.stage_groups(simd, input, &block, first, stage);
                        let of_images = grads.chunks_exact_mut(block.pixels.len() * lanes).take(block.images.len());
                        for (image, pixels) in of_images.enumerate() {
                            let start = blocks.start(&block, first) + image * geometry.image_pitch();
                            interleave(simd, &grad[start..], geometry.area(), pixels);
                        }
                        correlate(simd, &stage.values, blocks.places(phase, &block).0, &phase.terms, grads, totals);
                    },
                );
            }
            let channels = lanes.min(groups - first);
            // SAFETY: no other unit has these groups in this slice.
            let weights = unsafe { results.part((slice * groups + first) * taps, channels * taps) };
            for (channel, weights) in weights.chunks_exact_mut(taps).enumerate() {
                weights
                    .iter_mut()
                    .zip(totals.chunks_exact(lanes))
                    .for_each(|(weight, of_tap)| *weight = of_tap[channel]);
            }
        })
    })
}

/// Adds to each term's vector in `totals` the products of `grads` with what that term reads.
#[inline(always)]
fn correlate<S: Simd, T: Real>(
    simd: S,
    staged: &[T],
    places: &[Place],
    terms: &[usize],
    grads: &[T],
    totals: &mut [T],
) {
    let (lanes, staged) = (T::Native::<S>::LEN, Staged::new::<S>(staged, places, terms));
    for (terms, totals) in terms.chunks(TERMS).zip(totals.chunks_mut(TERMS * lanes)) {
        let offsets: [usize; TERMS] = std::array::from_fn(|index| terms[index.min(terms.len() - 1)]);
        let mut sums = [T::Native::<S>::splat(simd, T::ZERO); TERMS];
        for (place, grad) in places.iter().zip(grads.chunks_exact(lanes)) {
            let factor = T::Native::<S>::from_slice(simd, grad);
            for (sum, offset) in sums.iter_mut().zip(offsets) {
                // SAFETY: it is one of the places plus one of the terms.
                *sum = factor.mul_add(unsafe { staged.vector(simd, place.from, offset) }, *sum);
            }
        }
        for (total, sum) in totals.chunks_exact_mut(lanes).zip(sums) {
            (T::Native::<S>::from_slice(simd, total) + sum).store_slice(total);
        }
    }
}

/// Staged vectors, which are known to reach to any of some places plus any of some terms.
struct Staged<'a, T>(&'a [T]);

impl<'a, T: Real> Staged<'a, T> {
    #[inline(always)]
    fn new<S: Simd>(values: &'a [T], places: &[Place], terms: &[usize]) -> Self {
        assert_reach(places, terms, 1, values.len() / T::Native::<S>::LEN);
        Self(values)
    }

    /// # Safety
    /// Both offsets must be among those that were checked.
    #[inline(always)]
    unsafe fn vector<S: Simd>(&self, simd: S, place: usize, term: usize) -> T::Native<S> {
        let lanes = T::Native::<S>::LEN;
        // SAFETY: the caller's promise.
        T::Native::<S>::from_slice(simd, unsafe {
            slice::from_raw_parts(self.0.as_ptr().add(place * lanes).add(term * lanes), lanes)
        })
    }
}
