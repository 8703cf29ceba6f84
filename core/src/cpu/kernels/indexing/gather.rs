//! Kernels that read and write with one position for each element.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::base::{Dims, Layout, Result, bail};
use crate::cpu::copy::{copy, with_word};
use crate::cpu::iterate::{Compute, Scratch, Source, Target, Values, with_compute};
use crate::cpu::{pool, register};
use crate::dispatch::{Call, View};
use crate::ops::structs::{Combine, Gather, Scatter};

/// An index and two operands, walked together in rows.
struct Walk<'a> {
    /// The index's sizes, without those that are 1, and with at least one.
    sizes: Dims,
    /// The strides and the first offset of the index, the indexed tensor and the values.
    operands: [(Dims, usize); 3],
    positions: &'a [i64],
    /// The indexed tensor's stride along the indexed dimension. In `operands` it is 0.
    step: usize,
    /// Whether each position along the first of `sizes` reaches a stretch of the indexed tensor that no other does.
    first_dim_is_apart: bool,
}

impl<'a> Walk<'a> {
    /// Checks every position, so that a failed write changes nothing.
    fn new(index: View<'a>, dim: usize, indexed: &Layout, values: &Layout) -> Result<Self> {
        let own = index.data().layout();
        let distinct = Layout::from_dims(own.dims().filter(|&(size, stride)| size == 0 || stride > 0), own.offset);
        let size = indexed.shape[dim];
        if let Some(wrong) = Values::<i64>::through(index, &distinct)?.iter().find(|&&at| at as u64 >= size as u64) {
            bail!(Index, "index {wrong} is out of range for dimension {dim}, of size {size}");
        }
        let mut kept: Dims = (0..own.rank()).filter(|&dim| own.shape[dim] != 1).collect();
        kept.resize(kept.len().max(1), 0);
        let mut fixed = indexed.clone();
        fixed.strides[dim] = 0;
        let operands = [own, &fixed, values].map(|layout| (layout.permuted(&kept).strides, layout.offset));
        let slice = indexed.sliced(kept[0], 0, 1, 1);
        let first_dim_is_apart = kept[0] != dim && slice.span().len() <= indexed.strides[kept[0]];
        let (sizes, step) = (own.permuted(&kept).shape.0, indexed.strides[dim]);
        Ok(Self { sizes, operands, positions: index.elements(), step, first_dim_is_apart })
    }

    /// Calls `visit` with the offsets in the indexed tensor and in the values of these elements, in row-major order.
    #[inline(always)]
    fn for_each(&self, elements: std::ops::Range<usize>, mut visit: impl FnMut(usize, usize)) {
        let (last, mut next) = (self.sizes.len() - 1, elements.start);
        let [index_stride, indexed_stride, value_stride] = self.operands.each_ref().map(|(strides, _)| strides[last]);
        while next < elements.end {
            let (mut starts, mut rest) = (self.operands.each_ref().map(|&(_, offset)| offset), next);
            for (dim, size) in self.sizes.iter().enumerate().rev() {
                starts
                    .iter_mut()
                    .zip(&self.operands)
                    .for_each(|(start, (strides, _))| *start += rest % size * strides[dim]);
                rest /= size;
            }
            let length = (self.sizes[last] - next % self.sizes[last]).min(elements.end - next);
            for column in 0..length {
                let position = self.positions[starts[0] + column * index_stride] as usize;
                visit(starts[1] + column * indexed_stride + position * self.step, starts[2] + column * value_stride);
            }
            next += length;
        }
    }

    fn read<W: Pod + Send + Sync>(&self, source: &[W], results: &mut [W]) {
        let per_task = pool::items_per_task(results.len(), 4);
        pool::for_each_chunk(results, per_task, |task, results| {
            let first = task * per_task;
            self.for_each(first..first + results.len(), |from, to| results[to - first] = source[from]);
        });
    }

    /// Writes in order, so that the last of several values stays and sums are repeatable.
    ///
    /// Threads share out the first dimension where each position along it has its own stretch of the target.
    fn write<T: Send, V: Copy + Sync>(&self, target: &mut [T], values: &[V], combine: impl Fn(&mut T, V) + Sync) {
        let (count, (strides, offset)) = (self.sizes.iter().product::<usize>(), &self.operands[1]);
        if !self.first_dim_is_apart {
            return self.for_each(0..count, |to, from| combine(&mut target[to], values[from]));
        }
        let inner = count / self.sizes[0];
        let per_task = pool::items_per_task(self.sizes[0], 4 * inner);
        let end = target.len().min(offset + self.sizes[0] * strides[0]);
        pool::for_each_chunk(&mut target[*offset..end], per_task * strides[0], |task, target| {
            let (first, base) = (task * per_task * inner, offset + task * per_task * strides[0]);
            let elements = first..count.min(first + per_task * inner);
            self.for_each(elements, |to, from| combine(&mut target[to - base], values[from]));
        });
    }
}

fn gather(op: &Gather, call: &mut Call<'_>) -> Result<()> {
    let (input, index, output) = (call.input(0), call.input(1), call.output());
    let walk = Walk::new(index, op.dim, &input.layout, &output.layout)?;
    with_word!(input.dtype, W => walk.read::<W>(input.elements(), output.into_elements()));
    Ok(())
}

fn scatter(op: &Scatter, call: &mut Call<'_>) -> Result<()> {
    let (values, index, dtype) = (call.input(1), call.input(2), call.input(0).dtype);
    if index.layout.numel() == 0 {
        return Ok(());
    }
    let target: Target<'_> = call.output().into();
    match op.combine {
        Combine::Replace => {
            let walk = Walk::new(index, op.dim, target.layout, &values.layout)?;
            with_word!(dtype, W => walk.write(cast_slice_mut(target.bytes), values.elements(), |to: &mut W, value| *to = value));
            Ok(())
        }
        Combine::Add => with_compute!(dtype, C => reduce(op.dim, target, index, values, |a: C, b| a + b),
            integers => reduce(op.dim, target, index, values, i64::wrapping_add)),
        Combine::Multiply => with_compute!(dtype, C => reduce(op.dim, target, index, values, |a: C, b| a * b),
            integers => reduce(op.dim, target, index, values, i64::wrapping_mul)),
        Combine::Maximum | Combine::Minimum => {
            let larger = op.combine == Combine::Maximum;
            with_compute!(dtype, C => reduce(op.dim, target, index, values, |a: C, b: C| {
                if a.is_nan() || (!b.is_nan() && (a > b) == larger) { a } else { b }
            }), integers => reduce(op.dim, target, index, values, |a: i64, b| if (a > b) == larger { a } else { b }))
        }
    }
}

/// Narrow dtypes go through a copy in the compute type, so that a long sum is rounded once.
fn reduce<C: Compute>(
    dim: usize,
    target: Target<'_>,
    index: View<'_>,
    values: View<'_>,
    combine: impl Fn(C, C) -> C + Sync,
) -> Result<()> {
    let update = |total: &mut C, value| *total = combine(*total, value);
    let Target { bytes, layout, dtype } = target;
    if dtype == C::DTYPE {
        Walk::new(index, dim, layout, &values.layout)?.write(cast_slice_mut(bytes), values.elements(), update);
        return Ok(());
    }
    let rows = Layout::contiguous(layout.shape.clone());
    let walk = Walk::new(index, dim, &rows, &Layout::contiguous(values.shape().clone()))?;
    let mut totals = Scratch::<C>::new(rows.numel())?;
    let wide = Target { bytes: cast_slice_mut(&mut totals), layout: &rows, dtype: C::DTYPE };
    copy(wide, Source::Memory { bytes, layout, dtype })?;
    walk.write(&mut totals, &Values::<C>::of(values)?, update);
    copy(Target { bytes, layout, dtype }, Source::Memory { bytes: cast_slice(&totals), layout: &rows, dtype: C::DTYPE })
}

pub(super) fn register_kernels() {
    register(gather);
    register(scatter);
}
