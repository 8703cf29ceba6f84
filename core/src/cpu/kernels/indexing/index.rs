//! Kernels that read and write at listed positions.

use bytemuck::Pod;

use crate::base::{DType, Layout, Result, Shape, ensure, wrap_index};
use crate::cpu::copy::{copy, with_word};
use crate::cpu::iterate::{Compute, Scratch, Target, Values, offsets, with_compute};
use crate::cpu::{pool, register};
use crate::dispatch::{Call, View};
use crate::ops::structs::{IndexGet, IndexPut, IndexSelect, IndexWrite, Nonzero};

/// The indexed tensor as rows: one for each combination of an outer position and a listed position.
struct Rows {
    outer: Scratch<usize>,
    listed: Scratch<usize>,
    /// The offsets within a row; absent if its elements are adjacent.
    inner: Option<Scratch<usize>>,
    length: usize,
}

fn offset_list(layout: &Layout) -> Result<Scratch<usize>> {
    let mut list = Scratch::new(layout.numel())?;
    list.iter_mut().zip(offsets(layout)).for_each(|(slot, offset)| *slot = offset);
    Ok(list)
}

impl Rows {
    /// Checks every index, so that a failed write changes nothing.
    fn new<'a>(layout: &Layout, first_dim: usize, indices: impl ExactSizeIterator<Item = View<'a>>) -> Result<Self> {
        let inner = Layout::from_dims(layout.dims().skip(first_dim + indices.len()), 0);
        let mut indices = indices.peekable();
        let mut listed = Scratch::new(indices.peek().map_or(0, |index| index.layout.numel()))?;
        listed.fill(0);
        for (index, (size, stride)) in indices.zip(layout.dims().skip(first_dim)) {
            for (offset, &position) in listed.iter_mut().zip(Values::<i64>::of(index)?.iter()) {
                *offset += wrap_index(position, size)? * stride;
            }
        }
        Ok(Self {
            outer: offset_list(&Layout::from_dims(layout.dims().take(first_dim), layout.offset))?,
            listed,
            inner: (!inner.is_contiguous()).then(|| offset_list(&inner)).transpose()?,
            length: inner.numel(),
        })
    }

    /// The first offset of each row from `first` on.
    fn starts(&self, first: usize) -> impl Iterator<Item = usize> {
        let (outer, skipped) = (first / self.listed.len(), first % self.listed.len());
        let rows_of = move |(position, outer): (usize, &usize)| {
            let outer = *outer;
            self.listed[if position == 0 { skipped } else { 0 }..].iter().map(move |listed| outer + listed)
        };
        self.outer[outer..].iter().enumerate().flat_map(rows_of)
    }

    fn read<W: Pod + Send + Sync>(&self, source: &[W], results: &mut [W]) {
        let per_task = pool::items_per_task(results.len() / self.length, self.length + 4);
        pool::for_each_chunk(results, per_task * self.length, |task, rows| {
            for (row, start) in rows.chunks_exact_mut(self.length).zip(self.starts(task * per_task)) {
                match (&self.inner, row) {
                    (_, [single]) => *single = source[start],
                    (None, row) => row.copy_from_slice(&source[start..start + self.length]),
                    (Some(inner), row) => {
                        row.iter_mut().zip(inner.iter()).for_each(|(to, from)| *to = source[start + from])
                    }
                }
            }
        });
    }

    /// Runs in order, so that the last of several writes to one position stays, and sums are repeatable.
    fn write<T, V: Copy>(&self, target: &mut [T], values: &[V], combine: impl Fn(&mut T, V)) {
        for (row, start) in values.chunks_exact(self.length).zip(self.starts(0)) {
            match &self.inner {
                None => target[start..][..row.len()].iter_mut().zip(row).for_each(|(to, &value)| combine(to, value)),
                Some(inner) => inner.iter().zip(row).for_each(|(to, &value)| combine(&mut target[start + to], value)),
            }
        }
    }
}

fn get(op: &IndexGet, call: &mut Call<'_>) -> Result<()> {
    let input = call.input(0);
    let rows = Rows::new(&input.layout, op.first_dim, call.inputs().skip(1))?;
    with_word!(input.dtype, W => rows.read::<W>(input.elements(), call.output().into_elements()));
    Ok(())
}

fn put(op: &IndexPut, call: &mut Call<'_>) -> Result<()> {
    let (destination, values, dtype) = (call.input(0), call.input(1), call.input(0).dtype);
    let rows = Rows::new(&destination.layout, op.first_dim, call.inputs().skip(2))?;
    let shape = op.values_shape(destination.shape(), call.inputs().len() - 2, call.input(2).shape())?;
    if shape.numel() == 0 {
        return Ok(());
    }
    if op.accumulate {
        let layout = values.layout.expanded(&shape)?;
        let target = call.output().into_elements();
        return with_compute!(dtype, C => accumulate(&rows, target, dtype, &Values::<C>::through(values, &layout)?, |a, b| a + b),
            integers => accumulate(&rows, target, dtype, &Values::through(values, &layout)?, i64::wrapping_add));
    }
    with_word!(dtype, W => {
        let (mut spread, layout) = (Scratch::<W>::new(shape.numel())?, Layout::contiguous(shape));
        copy(Target { bytes: bytemuck::cast_slice_mut(&mut spread), layout: &layout, dtype }, values.into())?;
        rows.write(call.output().into_elements(), &spread, |to: &mut W, value| *to = value);
    });
    Ok(())
}

fn accumulate<C: Compute>(
    rows: &Rows,
    bytes: &mut [u8],
    dtype: DType,
    values: &[C],
    add: impl Fn(C, C) -> C,
) -> Result<()> {
    if dtype == C::DTYPE {
        rows.write(bytemuck::cast_slice_mut(bytes), values, |total: &mut C, value| *total = add(*total, value));
        return Ok(());
    }
    // A narrow dtype takes all the terms of a row together, so that their sum is rounded once.
    let (mut order, mut totals) = (Scratch::<usize>::new(rows.listed.len())?, Scratch::<C>::new(rows.length)?);
    order.iter_mut().enumerate().for_each(|(position, slot)| *slot = position);
    order.sort_unstable_by_key(|&position| (rows.listed[position], position));
    let run = if rows.inner.is_some() { 1 } else { rows.length };
    let offsets = rows.inner.as_deref().unwrap_or(&[0]);
    for (outer, values) in rows.outer.iter().zip(values.chunks_exact(order.len() * rows.length)) {
        for terms in order.chunk_by(|&a, &b| rows.listed[a] == rows.listed[b]) {
            let start = outer + rows.listed[terms[0]];
            totals.chunks_mut(run).zip(offsets).for_each(|(part, at)| C::load(dtype, bytes, start + at, 1, part));
            for term in terms.iter().map(|term| &values[term * rows.length..]) {
                totals.iter_mut().zip(term).for_each(|(total, &value)| *total = add(*total, value));
            }
            totals.chunks(run).zip(offsets).for_each(|(part, at)| C::store(part, dtype, bytes, start + at, 1));
        }
    }
    Ok(())
}

fn nonzero(_: &Nonzero, call: &mut Call<'_>) -> Result<()> {
    let mask = call.input(0);
    let (shape, elements) = (mask.data().shape(), mask.elements::<u8>());
    let hits = || offsets(&mask.data().layout).enumerate().filter(|&(_, offset)| elements[offset] != 0);
    let rows = call.allocate_output(Shape::from([hits().count(), shape.len()]), DType::Int64)?.into_elements::<i64>();
    for (row, (mut position, _)) in rows.chunks_exact_mut(shape.len().max(1)).zip(hits()) {
        for (coordinate, &size) in row.iter_mut().zip(shape.iter()).rev() {
            (*coordinate, position) = ((position % size) as i64, position / size);
        }
    }
    Ok(())
}

fn refuse_negatives(index: View<'_>) -> Result<()> {
    let lowest = Values::<i64>::of(index)?.iter().copied().min().unwrap_or(0);
    ensure!(lowest >= 0, Index, "index {lowest} is negative");
    Ok(())
}

/// Reads with one index, which must not be negative.
pub(super) fn select(op: &IndexGet, call: &mut Call<'_>) -> Result<()> {
    refuse_negatives(call.input(1))?;
    get(op, call)
}

pub(super) fn register_kernels() {
    register(get);
    register(put);
    register(nonzero);
    register(|IndexWrite(op): &IndexWrite, call| {
        refuse_negatives(call.input(2))?;
        put(op, call)
    });
    register(|IndexSelect(op): &IndexSelect, call| select(op, call));
}
