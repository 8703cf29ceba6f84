//! Kernels for the largest and the smallest elements.

use super::blocks::Blocks;
use super::reduce::{lanes_along, reduce};
use crate::base::{DType, Result};
use crate::cpu::iterate::{Compute, Scratch, Values, fill_output, with_compute};
use crate::cpu::lanes::{self, Lanes};
use crate::cpu::register;
use crate::dispatch::Call;
use crate::ops::structs::{Axes, Extreme, IndexedExtreme};

fn extreme<const MAX: bool>(Extreme(axes): &Extreme<MAX>, call: &mut Call<'_>) -> Result<()> {
    let input = call.input(0);
    let is_trailing = axes.dims.first().is_none_or(|first| first + axes.dims.len() == input.layout.rank());
    if input.dtype != DType::Bool || !is_trailing || !input.layout.is_contiguous() {
        return with_compute!(input.dtype, C => reduce::<C>(axes, call, if MAX { lanes::max } else { lanes::min }));
    }
    // This is `any` or `all`: a search of the bytes where they lie, which ends at the first that decides it.
    let lanes = input.elements::<u8>()[input.layout.span()].chunks(axes.count(input.shape()));
    for (result, flags) in call.output().into_elements::<u8>().iter_mut().zip(lanes) {
        let is_decided = flags.chunks(256).any(|part| part.iter().fold(false, |hit, &flag| hit | ((flag != 0) == MAX)));
        *result = u8::from(is_decided == MAX);
    }
    Ok(())
}

fn indexed<C: Compute>(axes: &Axes, call: &mut Call<'_>, find: fn(&[C], Lanes, &mut [C], &mut [i64])) -> Result<()> {
    let input = call.input(0);
    let lanes = lanes_along(input.shape(), axes.dims.first().copied().unwrap_or(0));
    let [values, indices] = call.outputs();
    let indices = indices.into_elements::<i64>();
    fill_output(values, |values| {
        let Some(blocks) = Blocks::of::<C>(input, &input.layout, lanes) else {
            find(&Values::of(input)?, lanes, values, indices);
            return Ok(());
        };
        for group in blocks.groups() {
            let across @ Lanes { n, inner: count, .. } = blocks.partial_lanes(&group);
            let (mut extremes, mut positions) = (Scratch::new(n * count)?, Scratch::new(n * count)?);
            let rows = extremes.chunks_mut(count).zip(positions.chunks_mut(count));
            for ((extremes, positions), block) in rows.zip(blocks.widened(&group)) {
                let (elements, lanes) = block?;
                find(&elements, lanes, extremes, positions);
            }
            let indices = &mut indices[group.results.clone()];
            find(&extremes, across, &mut values[group.results], indices);
            for (lane, block) in indices.iter_mut().enumerate() {
                *block = *block * blocks.height() as i64 + positions[*block as usize * count + lane];
            }
        }
        Ok(())
    })
}

pub(super) fn register_kernels() {
    register(extreme::<true>);
    register(extreme::<false>);
    register(|op: &IndexedExtreme<true>, call| {
        with_compute!(call.input(0).dtype, C =>
            indexed::<C>(&op.0, call, lanes::max_with_index))
    });
    register(|op: &IndexedExtreme<false>, call| {
        with_compute!(call.input(0).dtype, C =>
            indexed::<C>(&op.0, call, lanes::min_with_index))
    });
}
