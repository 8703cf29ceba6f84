//! The most general view, through which the history of any other can be rebuilt.

use crate::base::{DType, Ints, Layout, Result, ensure, error, named};
use crate::dispatch::view;
use crate::ops::arange;
use crate::tensor::Tensor;

impl Tensor {
    /// A view of this tensor's storage with any shape, strides and offset. The offset defaults to this tensor's.
    pub fn as_strided(&self, size: impl Into<Ints>, stride: impl Into<Ints>, offset: Option<usize>) -> Result<Self> {
        let (size, stride) = (size.into(), stride.into());
        named("as_strided", || {
            let (size, stride) = (&size[..], &stride[..]);
            ensure!(size.len() == stride.len(), Shape, "sizes {size:?} and strides {stride:?} differ in length");
            let strides = stride.iter().map(|&stride| usize::try_from(stride)).collect::<Result<_, _>>();
            let strides = strides.map_err(|_| error!(Shape, "strides {stride:?} must not be negative"))?;
            let offset = offset.unwrap_or_else(|| self.storage_offset());
            self.with_layout(&Layout { shape: Ints::from(size).to_shape()?, strides, offset })
        })
    }

    pub(crate) fn with_layout(&self, layout: &Layout) -> Result<Self> {
        let source = self.snapshot();
        let (needed, available) = (layout.span().end, source.storage.bytes() / source.dtype.itemsize());
        ensure!(needed <= available, Shape, "the view needs a storage of {needed} elements, not {available}");
        let (input, output) = (source.layout, layout.clone());
        view("as_strided", self, |_| Ok(layout.clone()), move |grad, _| grad.through_storage(&input, &output))
    }

    /// Adds this gradient into a picture of the storage through `output`, and reads it back through `input`.
    pub(crate) fn through_storage(&self, input: &Layout, output: &Layout) -> Result<Self> {
        if input.numel() == 0 || output.numel() == 0 {
            return self.new_zeros(&input.shape);
        }
        let first = input.offset.min(output.offset);
        let (input, output) = (input.at(input.offset - first), output.at(output.offset - first));
        let length = input.span().end.max(output.span().end);
        let mut totals = scatter(self, &output, length)?;
        if input.may_overlap() {
            // Input elements that share a place share its gradient.
            let sharers = scatter(&self.new_ones(&input.shape)?, &input, length)?;
            totals = totals.div(sharers.masked_fill(&sharers.eq(0)?, 1)?)?;
        }
        totals.with_layout(&input)
    }
}

fn scatter(values: &Tensor, layout: &Layout, length: usize) -> Result<Tensor> {
    let totals = values.new_zeros(length)?;
    if layout.may_overlap() {
        let places = arange(0, length, 1, values.options().dtype(DType::Int64))?.with_layout(layout)?;
        totals.index_put_(&[places], values, true)?;
    } else {
        totals.with_layout(layout)?.copy_(values)?;
    }
    Ok(totals)
}
