//! How a tensor's elements lie in its storage.

use std::ops::Range;

use super::shape::{copy_dims, same_dims};
use super::{Dims, Result, Shape, ensure};

/// The strides that a copy of a tensor gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryFormat {
    /// Row-major order.
    Contiguous,
    /// The order of the source's dimensions in memory.
    #[default]
    Preserve,
}

/// Shape, strides and offset. Strides and offset count elements, and are never negative.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// The size of each dimension.
    pub shape: Shape,
    /// The step in storage for a step along each dimension.
    pub strides: Dims,
    /// Where the first element is.
    pub offset: usize,
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self { shape: self.shape.clone(), strides: copy_dims(&self.strides), offset: self.offset }
    }
}

impl Layout {
    /// Row-major order from the start of a storage.
    #[inline]
    pub fn contiguous(shape: Shape) -> Self {
        let rank = shape.len();
        Self::dense(shape, (0..rank).rev())
    }

    #[inline]
    fn dense(shape: Shape, innermost_first: impl Iterator<Item = usize>) -> Self {
        let mut strides = copy_dims(&shape.0);
        let mut stride = 1_usize;
        for dim in innermost_first {
            strides[dim] = stride;
            stride = stride.saturating_mul(shape[dim].max(1));
        }
        Self { shape, strides, offset: 0 }
    }

    /// A gapless layout of this shape that keeps the order of the dimensions in memory.
    #[inline]
    pub fn compacted(&self) -> Self {
        if self.offset == 0 && self.has_row_major_strides() {
            return self.clone();
        }
        if self.is_contiguous() || self.is_expanded() {
            return Self::contiguous(self.shape.clone());
        }
        Self::dense(self.shape.clone(), self.dims_by_stride().into_iter().rev())
    }

    /// Whether the strides are exactly those that [`Self::contiguous`] gives.
    #[inline]
    fn has_row_major_strides(&self) -> bool {
        let step = |expected: usize, (size, stride): (usize, usize)| {
            (stride == expected).then(|| stride.saturating_mul(size.max(1)))
        };
        self.dims().rev().try_fold(1, step).is_some()
    }

    /// Whether both have the same shape and strides, whatever their offsets.
    #[inline]
    pub(crate) fn is_parallel_to(&self, other: &Self) -> bool {
        self.shape == other.shape && same_dims(&self.strides, &other.strides)
    }

    /// The number of dimensions.
    #[inline]
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn numel(&self) -> usize {
        self.shape.numel()
    }

    /// Each dimension's size and stride, outermost first.
    #[inline]
    pub fn dims(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + ExactSizeIterator + Clone {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// A layout from each dimension's size and stride.
    pub fn from_dims(dims: impl IntoIterator<Item = (usize, usize)>, offset: usize) -> Self {
        let (sizes, strides) = dims.into_iter().unzip();
        Self { shape: Shape(sizes), strides, offset }
    }

    /// The dimensions from the largest stride to the smallest.
    pub fn dims_by_stride(&self) -> Dims {
        let mut order: Dims = (0..self.rank()).collect();
        order.sort_by_key(|&dim| std::cmp::Reverse((self.strides[dim], self.shape[dim] > 1)));
        order
    }

    /// Whether the elements lie in row-major order without gaps.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        is_gapless(self.dims().rev()) || self.shape.contains(&0)
    }

    /// Whether the elements fill their span exactly once, in any order of dimensions.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.is_contiguous() || is_gapless(self.permuted(&self.dims_by_stride()).dims().rev())
    }

    /// Whether a stride of 0 repeats elements.
    #[inline]
    pub fn is_expanded(&self) -> bool {
        self.dims().any(|(size, stride)| size > 1 && stride == 0) && !self.shape.contains(&0)
    }

    /// False only if no two elements share a place.
    pub fn may_overlap(&self) -> bool {
        let mut reach = 0;
        self.permuted(&self.dims_by_stride()).dims().rev().filter(|&(size, _)| size > 1).any(|(size, stride)| {
            let inside_previous = stride <= reach;
            reach += (size - 1) * stride;
            inside_previous
        })
    }

    /// The part of the storage from the first element to the last.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        if self.shape.contains(&0) {
            return 0..0;
        }
        let reach = |end: usize, (size, stride): (usize, usize)| end.saturating_add(stride.saturating_mul(size - 1));
        self.offset..self.dims().fold(self.offset.saturating_add(1), reach)
    }

    /// Whether both step through memory alike, offsets and dimensions of size 1 aside.
    pub fn steps_like(&self, other: &Self) -> bool {
        let moves = |&(size, _): &(usize, usize)| size > 1;
        self.dims().filter(moves).eq(other.dims().filter(moves))
    }

    /// The same shape and strides at another offset.
    pub fn at(&self, offset: usize) -> Self {
        Self { offset, ..self.clone() }
    }

    /// Where the parts of complex elements lie, with a last dimension of size 2 for them.
    pub(crate) fn of_parts(&self) -> Self {
        let dims = self.dims().map(|(size, stride)| (size, stride.saturating_mul(2)));
        Self::from_dims(dims.chain([(2, 1)]), self.offset.saturating_mul(2))
    }

    /// The dimensions in another order.
    pub fn permuted(&self, order: &[usize]) -> Self {
        Self::from_dims(order.iter().map(|&dim| (self.shape[dim], self.strides[dim])), self.offset)
    }

    /// `count` positions along `dim`, every `step` from `start`.
    pub fn sliced(&self, dim: usize, start: usize, count: usize, step: usize) -> Self {
        let mut sliced = self.at(self.offset.saturating_add(start.saturating_mul(self.strides[dim])));
        sliced.shape[dim] = count;
        sliced.strides[dim] = self.strides[dim].saturating_mul(step.min(self.shape[dim].max(1)));
        sliced
    }

    /// The same elements repeated to fill `shape`.
    pub fn expanded(&self, shape: &Shape) -> Result<Self> {
        ensure!(self.shape.expands_to(shape), Shape, "shape {} cannot be expanded to {shape}", self.shape);
        let added = shape.len() - self.rank();
        let kept = self.dims().zip(&shape[added..]).map(|((size, stride), &new)| if size == new { stride } else { 0 });
        let strides = std::iter::repeat_n(0, added).chain(kept).collect();
        Ok(Self { shape: shape.clone(), strides, offset: self.offset })
    }

    /// The same elements, in row-major order, under a shape of as many elements, if strides can express that.
    pub fn reshaped(&self, shape: Shape) -> Option<Self> {
        let mut result = Self { offset: self.offset, ..Self::contiguous(shape) };
        if self.is_contiguous() {
            return Some(result);
        }
        // Each new dimension, innermost first, takes its elements from a run of old dimensions that merge.
        let mut old = self.dims().rev().filter(|&(size, _)| size > 1);
        let (mut left, mut stride) = (1, 1);
        for dim in (0..result.rank()).rev() {
            let size = result.shape[dim];
            while left % size != 0 {
                let (old_size, old_stride) = old.next()?;
                if left == 1 {
                    stride = old_stride;
                } else if old_stride != left * stride {
                    return None;
                }
                left *= old_size;
            }
            result.strides[dim] = stride;
            (left, stride) = (left / size, stride * size);
        }
        Some(result)
    }
}

#[inline]
fn is_gapless(innermost_first: impl Iterator<Item = (usize, usize)>) -> bool {
    let mut expected = 1_usize;
    innermost_first.filter(|&(size, _)| size != 1).all(|(size, stride)| {
        let fits = stride == expected;
        expected = expected.saturating_mul(size);
        fits
    })
}
