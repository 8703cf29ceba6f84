//! Reducing a large input of a narrow dtype in a wider one, without ever holding all of it in that.

use super::reduce::Axes;
use crate::base::{DType, DeviceType, Result};
use crate::ops::cat;
use crate::tensor::Tensor;

/// The most elements that are converted at once. It is fixed, so that no result depends on the machine.
const PART: usize = 1 << 20;

/// Whether reducing the results of a lane's parts gives the lane's result, as for a sum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    CanBeCut,
    StayWhole,
}

type Reduce<'a> = &'a dyn Fn(&Tensor) -> Result<Tensor>;

impl Axes {
    /// `reduce(&input.to_dtype(dtype)?)`, for a reduction over these axes.
    pub(super) fn reduce_as(&self, input: &Tensor, dtype: DType, lanes: Lanes, reduce: Reduce<'_>) -> Result<Tensor> {
        let is_large = input.dtype().itemsize() < dtype.itemsize() && input.numel() > PART;
        // A card would pay for each part in launches.
        if !is_large || input.device().device_type() != DeviceType::Cpu {
            return reduce(&input.to_dtype(dtype)?);
        }
        let shape = input.shape();
        let can_cut = |&dim: &usize| shape[dim] > 1 && (lanes == Lanes::CanBeCut || !self.dims.contains(&dim));
        let Some(dim) = (0..shape.len()).find(can_cut) else { return reduce(&input.to_dtype(dtype)?) };
        let kept = Self { keepdim: true, ..self.clone() };
        let result = |part: &Tensor| self.reduce_as(part, dtype, lanes, reduce)?.reshape(kept.reduced(&part.shape()));
        let (parts, along) = (input.split((PART / (shape.numel() / shape[dim])).max(1), dim as i64)?, dim as i64);
        if !self.dims.contains(&dim) {
            return cat(&parts.iter().map(result).collect::<Result<Vec<_>>>()?, along)?.reshape(self.reduced(&shape));
        }
        let mut results = Vec::new();
        for part in &parts {
            // Results that are large themselves are merged as they come.
            if results.first().is_some_and(|first: &Tensor| first.numel() * results.len() > PART) {
                results = vec![result(&cat(&results, along)?)?];
            }
            results.push(result(part)?);
        }
        reduce(&cat(&results, along)?)
    }

    /// The same in float32 for a half dtype, rounded once at the end.
    pub(super) fn reduce_widened(&self, input: &Tensor, lanes: Lanes, reduce: Reduce<'_>) -> Result<Tensor> {
        self.reduce_as(input, input.dtype().widened(), lanes, reduce)?.to_dtype(input.dtype())
    }
}
