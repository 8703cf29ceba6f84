//! Kernels for sums and means, and the walk that all reductions share.

use super::blocks::Blocks;
use crate::base::{Dims, Layout, Result, Shape};
use crate::cpu::iterate::{Compute, Scratch, Values, fill_output, with_compute, with_real};
use crate::cpu::lanes::{self, Lanes};
use crate::cpu::register;
use crate::dispatch::{Call, View};
use crate::ops::structs::{Axes, Mean, Sum};

type Fold<C> = fn(&[C], Lanes, &mut [C]);

/// The lanes along one dimension of a contiguous tensor.
pub(crate) fn lanes_along(shape: &Shape, dim: usize) -> Lanes {
    let [outer, n, inner] = shape.split_at_dim(dim);
    Lanes { outer, n, inner }
}

pub(super) fn reduce<C: Compute>(axes: &Axes, call: &mut Call<'_>, fold: Fold<C>) -> Result<()> {
    reduce_in_stages(axes, call, [fold; 2], &|_| {})
}

/// Folds each run of adjacent reduced dimensions in turn, innermost first, then lets `finish` adjust the results.
///
/// `fold` takes the elements, and `later` the partial results.
pub(super) fn reduce_in_stages<C: Compute>(
    axes: &Axes,
    call: &mut Call<'_>,
    [fold, later]: [Fold<C>; 2],
    finish: &dyn Fn(&mut [C]),
) -> Result<()> {
    let input = call.input(0);
    // Walking a permuted input in memory order avoids copying it, provided that the kept dimensions stay in order.
    let mut order = input.layout.dims_by_stride();
    if !order.iter().filter(|&dim| !axes.dims.contains(dim) && input.shape()[*dim] > 1).is_sorted() {
        order = (0..order.len()).collect();
    }
    let layout = input.layout.permuted(&order);
    let (mut earlier, mut shape) = (None::<Scratch<C>>, layout.shape.clone());
    let mut pending: Dims =
        (0..order.len()).filter(|&dim| axes.dims.contains(&order[dim]) && shape[dim] != 1).collect();
    loop {
        let end = pending.last().map_or(0, |last| last + 1);
        let mut start = end;
        while let Some(&dim) = pending.last().filter(|&&dim| shape[dim + 1..start].iter().all(|&size| size == 1)) {
            start = dim;
            pending.pop();
        }
        let [outer, n, inner] =
            [&shape[..start], &shape[start..end], &shape[end..]].map(|sizes| sizes.iter().product());
        let lanes = Lanes { outer, n, inner };
        let stage = |results: &mut [C]| match &earlier {
            None => fold_input(input, &layout, lanes, [fold, later], results),
            Some(partial) => {
                later(partial, lanes, results);
                Ok(())
            }
        };
        if pending.is_empty() {
            return fill_output(call.output(), |results| {
                stage(results)?;
                finish(results);
                Ok(())
            });
        }
        let mut partial = Scratch::new(outer * inner)?;
        stage(&mut partial)?;
        earlier = Some(partial);
        shape[start..end].fill(1);
    }
}

/// Folds the lanes that `layout` shows of an input.
fn fold_input<C: Compute>(
    input: View<'_>,
    layout: &Layout,
    lanes: Lanes,
    [fold, later]: [Fold<C>; 2],
    results: &mut [C],
) -> Result<()> {
    let Some(blocks) = Blocks::of::<C>(input, layout, lanes) else {
        fold(&Values::through(input, layout)?, lanes, results);
        return Ok(());
    };
    for group in blocks.groups() {
        let across = blocks.partial_lanes(&group);
        let mut partial = Scratch::new(across.n * across.inner)?;
        for (row, block) in partial.chunks_mut(across.inner).zip(blocks.widened(&group)) {
            let (values, lanes) = block?;
            fold(&values, lanes, row);
        }
        later(&partial, across, &mut results[group.results]);
    }
    Ok(())
}

pub(super) fn register_kernels() {
    register(|Sum(axes): &Sum, call| with_compute!(call.input(0).dtype, C => reduce::<C>(axes, call, lanes::sum)));
    register(|Mean(axes): &Mean, call| {
        let count = axes.count(call.input(0).shape());
        with_real!(call.input(0).dtype, C => {
            reduce_in_stages::<C>(axes, call, [lanes::sum; 2], &|sums| sums.iter_mut().for_each(|sum| *sum /= count as C))
        })
    });
}
