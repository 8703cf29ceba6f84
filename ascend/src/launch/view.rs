//! A tensor in card memory, as CANN needs to hear of it.

use std::ffi::c_void;

use mindtorch::internal::Layout;
use mindtorch::{DType, Shape};

use crate::error::{Error, Result};

/// The most dimensions that a CANN operator takes.
pub(crate) const MAX_RANK: usize = 8;

/// Elements in card memory, which stays allocated while the kernel that sees the view runs.
#[derive(Clone, Debug)]
pub(crate) struct View {
    /// The start of the allocation, which is aligned; the layout's offset leads to the first element.
    base: *mut c_void,
    /// The elements in the allocation.
    capacity: usize,
    pub dtype: DType,
    pub layout: Layout,
}

impl View {
    /// A view into the allocation of `bytes` that starts at `base`.
    #[inline]
    pub fn new(base: *mut c_void, bytes: usize, dtype: DType, layout: Layout) -> Self {
        Self { base, capacity: bytes / dtype.itemsize(), dtype, layout }
    }

    /// The allocation's address and its number of elements, if the view lies inside it.
    ///
    /// It is the only way to the address, so CANN, which would not notice, never hears of a view that reaches outside.
    #[inline]
    pub fn allocation(&self) -> Result<(*mut c_void, usize)> {
        if self.layout.span().end <= self.capacity { Ok((self.base, self.capacity)) } else { Err(self.outside()) }
    }

    #[cold]
    fn outside(&self) -> Error {
        Error::Invalid(format!("{:?} reaches outside an allocation of {} elements", self.layout, self.capacity))
    }

    pub fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    /// A 0-dim view counts as one element in one dimension.
    pub fn size(&self, dim: usize) -> usize {
        self.shape().get(dim).copied().unwrap_or(1)
    }

    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    pub fn numel(&self) -> usize {
        self.layout.numel()
    }

    pub fn is_empty(&self) -> bool {
        self.shape().contains(&0)
    }

    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// Whether both are the same elements, as the first input and the output of an in-place op are.
    pub fn is(&self, other: &Self) -> bool {
        self.base == other.base && self.layout == other.layout
    }

    pub fn shares_memory(&self, other: &Self) -> bool {
        self.base == other.base
    }

    pub fn with(&self, layout: Layout) -> Self {
        Self { layout, ..*self }
    }

    pub fn expanded(&self, shape: &Shape) -> Result<Self> {
        Ok(self.with(self.layout.expanded(shape)?))
    }

    pub fn permuted(&self, order: &[usize]) -> Self {
        self.with(self.layout.permuted(order))
    }

    pub fn narrowed(&self, dim: usize, start: usize, count: usize) -> Self {
        self.with(self.layout.sliced(dim, start, count, 1))
    }

    pub fn selected(&self, dim: usize, index: usize) -> Self {
        let others = self.layout.dims().enumerate().filter(|&(at, _)| at != dim).map(|(_, kept)| kept);
        self.with(Layout::from_dims(others, self.layout.offset + index * self.layout.strides[dim]))
    }

    pub fn unsqueezed(&self, dim: usize) -> Self {
        let dims = self.layout.dims();
        let stride = dims.clone().nth(dim).map_or(1, |(size, stride)| size * stride);
        self.with(Layout::from_dims(
            dims.clone().take(dim).chain([(1, stride)]).chain(dims.skip(dim)),
            self.layout.offset,
        ))
    }

    /// The same bits as another dtype of the same size.
    pub fn as_dtype(&self, dtype: DType) -> Self {
        assert_eq!(dtype.itemsize(), self.dtype.itemsize());
        Self { dtype, ..self.clone() }
    }

    /// The same memory under another shape. The view must be contiguous.
    pub fn as_shape(&self, shape: impl Into<Shape>) -> Self {
        let layout = Layout { offset: self.layout.offset, ..Layout::contiguous(shape.into()) };
        assert!(self.is_contiguous() && layout.numel() == self.numel(), "{:?} is not {layout:?}", self.layout);
        self.with(layout)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_view_inside_its_allocation_has_an_address() {
        let view = View::new(std::ptr::null_mut(), 24, DType::Float32, Layout::contiguous([2, 3].into()));
        assert!(view.allocation().is_ok() && view.selected(0, 1).allocation().is_ok());
        assert!(view.narrowed(0, 2, 0).allocation().is_ok());
        for outside in [view.selected(0, 2), view.selected(1, 3), view.with(Layout::contiguous([7].into()))] {
            assert!(outside.allocation().unwrap_err().to_string().contains("outside an allocation of 6"));
        }
    }
}
