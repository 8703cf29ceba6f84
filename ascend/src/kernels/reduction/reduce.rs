//! Sums and means, and what all reductions share.

use mindtorch::internal::ops::{self, Axes};
use mindtorch::{DType, Shape};
use smallvec::{SmallVec, smallvec};

use crate::aclnn::*;
use crate::error::{OrInstead, Result};
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, MAX_RANK, View, accumulator};
use crate::single_op;

type Accumulator = fn(&Launcher, &View, &[i64], bool, DType, &View) -> Result<()>;

pub(super) fn register() {
    kernel(|op: &ops::Sum, on, inputs, [out]| {
        if inputs[0].is_empty() {
            return on.fill(out, 0);
        }
        let over = Reduction::new(on, &inputs[0], &op.0)?;
        over.accumulate(on, aclnnReduceSum, out)
            .or_instead(|| single_op::sum(on, &over.input, &over.dims, &over.kept(out)))
    });
    kernel(|op: &ops::Mean, on, inputs, [out]| {
        if inputs[0].is_empty() {
            return on.fill(out, f64::NAN);
        }
        Reduction::new(on, &inputs[0], &op.0)?.accumulate(on, aclnnMean, out)
    });
}

/// A reduction as every operator takes it: at least one dimension named, and all of them kept.
pub(super) struct Reduction {
    pub input: View,
    pub dims: SmallVec<[i64; MAX_RANK]>,
}

impl Reduction {
    pub fn new(on: &Launcher, input: &View, axes: &Axes) -> Result<Self> {
        if (1..=MAX_RANK).contains(&input.rank()) {
            return Ok(Self { input: input.clone(), dims: axes.dims.iter().map(|&dim| dim as i64).collect() });
        }
        let kept = (0..input.rank()).filter(|dim| !axes.dims.contains(dim));
        let order: Vec<_> = kept.chain(axes.dims.iter().copied()).collect();
        let count = axes.count(input.shape());
        Ok(Self { input: on.reshaped(&input.permuted(&order), [input.numel() / count, count])?, dims: smallvec![1] })
    }

    pub fn kept(&self, out: &View) -> View {
        let size = |(dim, &size)| if self.dims.contains(&(dim as i64)) { 1 } else { size };
        out.as_shape(self.input.shape().iter().enumerate().map(size).collect::<Shape>())
    }

    fn accumulate(&self, on: &Launcher, operator: Accumulator, out: &View) -> Result<()> {
        let dtype = accumulator(out.dtype);
        on.writing(&self.kept(out), dtype, &[], |out| operator(on, &self.input, &self.dims, true, dtype, out))
    }
}
