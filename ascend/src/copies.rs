//! Fills and copies on the card, and the ways that they bring operands into a form that an operator takes.

use std::borrow::Cow;
use std::cmp::Reverse;

use mindtorch::internal::Layout;
use mindtorch::{DType, Scalar, Shape};
use smallvec::SmallVec;

use crate::aclnn::{aclnnInplaceCopy, aclnnInplaceFillScalar};
use crate::error::{Error, OrInstead, Result};
use crate::launch::{DTypes, Launcher, MAX_RANK, Number, View, staged};

impl Launcher {
    pub fn full(&self, shape: impl Into<Shape>, value: impl Into<Scalar>, dtype: DType) -> Result<View> {
        let view = self.scratch(shape, dtype)?;
        self.fill(&view, value)?;
        Ok(view)
    }

    pub fn fill(&self, out: &View, value: impl Into<Scalar>) -> Result<()> {
        let value = Number::new(value, out.dtype);
        self.unless_disabled("fill", || self.within_rank([], out, &|[], out| aclnnInplaceFillScalar(self, out, value)))
            .or_instead(|| staged::fill(self, out, value))
    }

    /// Copies with broadcasting and casting, honouring the strides and offset of both.
    pub fn copy(&self, out: &View, source: &View) -> Result<()> {
        let copy = |[source]: [&View; 1], out: &View| aclnnInplaceCopy(self, out, source);
        self.unless_disabled("copy", || self.within_rank([source], out, &copy))
            .or_instead(|| staged::copy(self, out, source))
    }

    fn unless_disabled(&self, op: &str, run: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.card.settings.disables(op) { Err(Error::Unsupported("MINDTORCH_NPU_DISABLE names it")) } else { run() }
    }

    /// A contiguous copy in `dtype`.
    pub fn duplicate(&self, view: &View, dtype: DType) -> Result<View> {
        let copy = self.scratch(view.shape().clone(), dtype)?;
        self.copy(&copy, view)?;
        Ok(copy)
    }

    pub fn cast<'a>(&self, view: &'a View, dtype: DType) -> Result<Cow<'a, View>> {
        Ok(if view.dtype == dtype { Cow::Borrowed(view) } else { Cow::Owned(self.duplicate(view, dtype)?) })
    }

    /// The elements under another shape, copied only if strides cannot express that.
    pub fn reshaped(&self, view: &View, shape: impl Into<Shape>) -> Result<View> {
        let shape = shape.into();
        match view.layout.reshaped(shape.clone()) {
            Some(layout) => Ok(view.with(layout)),
            None => Ok(self.duplicate(view, view.dtype)?.as_shape(shape)),
        }
    }

    /// Lets `write` produce `out` as a contiguous tensor of `dtype` that is none of `inputs`, which is all that every
    /// operator documents.
    pub fn writing(
        &self,
        out: &View,
        dtype: DType,
        inputs: &[&View],
        write: impl FnOnce(&View) -> Result<()>,
    ) -> Result<()> {
        if out.dtype == dtype && out.is_contiguous() && inputs.iter().all(|input| !input.shares_memory(out)) {
            return write(out);
        }
        let result = self.scratch(out.shape().clone(), dtype)?;
        write(&result)?;
        self.copy(out, &result)
    }

    /// As [`Self::writing`], for several outputs of a call that is not in place.
    pub fn writing_all<const N: usize>(
        &self,
        outputs: [(&View, DType); N],
        write: impl FnOnce([&View; N]) -> Result<()>,
    ) -> Result<()> {
        let target = |&(out, dtype): &(&View, DType)| match out.dtype == dtype && out.is_contiguous() {
            true => Ok(out.clone()),
            false => self.scratch(out.shape().clone(), dtype),
        };
        let targets = outputs.iter().map(target).collect::<Result<SmallVec<[View; N]>>>()?;
        write(std::array::from_fn(|position| &targets[position]))?;
        let mut staged = outputs.iter().zip(&targets).filter(|((out, _), target)| !out.shares_memory(target));
        staged.try_for_each(|((out, _), target)| self.copy(out, target))
    }

    /// Declines unless a layer's operator takes this input: with elements, and of the matrix unit's dtypes.
    pub fn require_layer_input(&self, input: &View) -> Result<()> {
        self.require_aclnn()?;
        DTypes::NARROW_FLOATS.require(input.dtype)?;
        if input.is_empty() { Err(Error::NotApplicable) } else { Ok(()) }
    }

    pub fn require_transformer_kernels(&self) -> Result<()> {
        if self.card.chip.transformer_kernels {
            Ok(())
        } else {
            Err(Error::Unsupported("this chip has no such kernel"))
        }
    }

    /// Runs an element-wise step on pieces that have elements, and few enough dimensions for CANN.
    pub fn within_rank<const N: usize>(
        &self,
        inputs: [&View; N],
        out: &View,
        step: &impl Fn([&View; N], &View) -> Result<()>,
    ) -> Result<()> {
        if out.is_empty() {
            return Ok(());
        }
        if out.rank() <= MAX_RANK {
            return step(inputs, out);
        }
        let whole = inputs.iter().map(|input| input.expanded(out.shape())).collect::<Result<Vec<_>>>()?;
        let (whole, out) = with_merged_dims(&whole, out);
        if out.rank() <= MAX_RANK {
            return step(std::array::from_fn(|input| &whole[input]), &out);
        }
        let dim = (0..out.rank()).min_by_key(|&dim| out.shape()[dim]).unwrap_or(0);
        (0..out.shape()[dim]).try_for_each(|index| {
            let pieces: [View; N] = std::array::from_fn(|input| whole[input].selected(dim, index));
            self.scoped(|| self.within_rank(pieces.each_ref(), &out.selected(dim, index), step))
        })
    }
}

/// Views of one shape, with their elements paired as before, in as few dimensions as their strides allow.
fn with_merged_dims(inputs: &[View], out: &View) -> (Vec<View>, View) {
    let mut order: Vec<usize> = (0..out.rank()).filter(|&dim| out.size(dim) > 1).collect();
    order.sort_by_key(|&dim| Reverse(out.layout.strides[dim]));
    // For each run of dimensions, its elements and its innermost dimension.
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for dim in order {
        let follows = |outer: usize| {
            inputs
                .iter()
                .chain([out])
                .all(|view| view.layout.strides[outer] == view.layout.strides[dim] * out.size(dim))
        };
        match runs.last_mut() {
            Some(run) if follows(run.1) => *run = (run.0 * out.size(dim), dim),
            _ => runs.push((out.size(dim), dim)),
        }
    }
    let merged = |view: &View| {
        view.with(Layout::from_dims(
            runs.iter().map(|&(size, dim)| (size, view.layout.strides[dim])),
            view.layout.offset,
        ))
    };
    (inputs.iter().map(merged).collect(), merged(out))
}
