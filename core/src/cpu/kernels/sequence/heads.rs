//! The operands of attention, as `[batch, head, position, width]`.

use crate::base::{Layout, Result};
use crate::cpu::iterate::{Compute, Values, fill_output};
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::dispatch::{View, ViewMut};

/// Multiply-adds that take as long as a simple pass takes for one element.
pub(super) const MULTIPLY_ADDS_PER_PASS: usize = 6;

/// A sample of the batch, and one of its heads.
pub(super) type Head = [usize; 2];

/// An input in the compute type, with adjacent elements in each row. A dimension of size 1 broadcasts.
pub(super) struct Heads<'a, T> {
    values: Values<'a, T>,
    strides: [usize; 3],
    pub(super) width: usize,
}

fn strides_of(layout: &Layout) -> [usize; 3] {
    std::array::from_fn(|dim| if layout.shape[dim] == 1 { 0 } else { layout.strides[dim] })
}

impl<'a, T: Compute> Heads<'a, T> {
    pub(super) fn new(input: View<'a>) -> Result<Self> {
        let layout = input.data().layout();
        let (values, strides) = match input.dtype == T::DTYPE && layout.strides[3] == 1 {
            true => (Values::Borrowed(&input.elements()[layout.span()]), strides_of(layout)),
            false => (Values::of(input)?, strides_of(&Layout::contiguous(layout.shape.clone()))),
        };
        Ok(Self { values, strides, width: layout.shape[3] })
    }

    /// The rows of one head from `position` on, and their stride.
    #[inline(always)]
    pub(super) fn rows(&self, [batch, head]: Head, position: usize) -> (&[T], usize) {
        let [by_batch, by_head, by_position] = self.strides;
        (&self.values[batch * by_batch + head * by_head + position * by_position..], by_position)
    }

    #[inline(always)]
    pub(super) fn row(&self, head: Head, position: usize) -> &[T] {
        &self.rows(head, position).0[..self.width]
    }
}

/// A fresh output, whose rows are written by different tasks.
pub(super) struct HeadsMut<'a, T> {
    data: SharedPtr<'a, T>,
    strides: [usize; 3],
}

impl<'a, T: Compute> HeadsMut<'a, T> {
    pub(super) fn new(data: &'a mut [T], strides: [usize; 3]) -> Self {
        Self { data: SharedPtr::new(data), strides }
    }

    /// Writes `values` as the rows of `width` from `first` on.
    ///
    /// # Safety
    /// No other task may write these rows.
    #[inline(always)]
    pub(super) unsafe fn write(&self, [batch, head]: Head, first: usize, values: &[T], width: usize) {
        for (position, row) in (first..).zip(values.chunks_exact(width)) {
            let at = batch * self.strides[0] + head * self.strides[1] + position * self.strides[2];
            // SAFETY: the caller's promise.
            unsafe { self.data.part(at, width) }.copy_from_slice(row);
        }
    }
}

/// Lets `compute` write an output of three or four dimensions in the compute type.
pub(super) fn fill_heads<T: Compute>(
    output: ViewMut<'_>,
    compute: impl FnOnce(&HeadsMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let layout = output.data().layout();
    if output.dtype == T::DTYPE {
        return compute(&HeadsMut::new(&mut output.into_elements()[layout.span()], strides_of(layout)));
    }
    fill_output(output, |data| compute(&HeadsMut::new(data, strides_of(&Layout::contiguous(layout.shape.clone())))))
}

/// Shares out `items`, each of so many multiply-adds, in runs, and passes on a failure of any.
pub(super) fn in_runs(
    items: usize,
    multiply_adds: usize,
    run: &(dyn Fn(std::ops::Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    pool::in_runs(items, multiply_adds / MULTIPLY_ADDS_PER_PASS, run)
}
