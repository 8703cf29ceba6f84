//! What a row computed, and whether two runs agree.

use crate::base::{DType, DeviceType, Result, Tolerance};
use crate::tensor::Tensor;

/// The outputs and gradients of one run.
pub struct Results {
    /// The dtype of the run.
    pub dtype: DType,
    /// Whether the row is marked [`CancelsRoundedTerms`](super::Quirk::CancelsRoundedTerms).
    pub cancels: bool,
    /// The result, flattened.
    pub outputs: Vec<Tensor>,
    /// One per tensor argument.
    pub gradients: Vec<Option<Tensor>>,
}

impl Results {
    /// The first way in which these results differ from `expected` by more than rounding explains.
    pub fn difference(&self, expected: &Self) -> Result<Option<String>> {
        if self.outputs.len() != expected.outputs.len() {
            return Ok(Some(format!("{} outputs, expected {}", self.outputs.len(), expected.outputs.len())));
        }
        for (position, (got, want)) in self.outputs.iter().zip(&expected.outputs).enumerate() {
            if let Some(problem) = difference(got, want, self.tolerance(want.dtype()))? {
                return Ok(Some(format!("output {position}: {problem}")));
            }
        }
        for (position, pair) in self.gradients.iter().zip(&expected.gradients).enumerate() {
            let problem = match pair {
                (Some(got), Some(want)) => difference(got, want, self.gradient_tolerance(want.dtype()))?,
                // No gradient is the same as a gradient of zeros.
                (Some(only), None) => difference(only, &only.zeros_like()?, Tolerance::EXACT)?,
                (None, Some(only)) => difference(&only.zeros_like()?, only, Tolerance::EXACT)?,
                (None, None) => None,
            };
            if let Some(problem) = problem {
                return Ok(Some(format!("gradient of tensor {position}: {problem}")));
            }
        }
        Ok(None)
    }

    fn gradient_tolerance(&self, dtype: DType) -> Tolerance {
        let tolerance = self.tolerance(dtype);
        let rounds_terms = self.cancels && matches!(self.dtype, DType::Float16 | DType::BFloat16);
        Tolerance { floor: if rounds_terms { tolerance.of_largest } else { 0.0 }, ..tolerance }
    }

    /// A float result is as coarse as the coarser of its own dtype and that of the run.
    fn tolerance(&self, dtype: DType) -> Tolerance {
        let of = |dtype| match dtype {
            DType::Float64 | DType::Complex128 => Tolerance::relative(1e-13, 1e-14),
            DType::Float32 | DType::Complex64 => Tolerance::relative(4e-6, 1e-6),
            // Two units in the last place, and one of the largest element's.
            DType::Float16 => Tolerance::relative(2e-3, 1e-3),
            DType::BFloat16 => Tolerance::relative(1.6e-2, 8e-3),
            DType::Bool | DType::UInt8 | DType::Int8 | DType::Int16 | DType::Int32 | DType::Int64 => Tolerance::EXACT,
        };
        if of(dtype).of_element < of(self.dtype).of_element { of(self.dtype) } else { of(dtype) }
    }
}

/// The first difference between two tensors on any devices. Values count only if both have some.
///
/// `tolerance` is for floats: other dtypes must be equal.
pub fn difference(got: &Tensor, want: &Tensor, tolerance: Tolerance) -> Result<Option<String>> {
    fn describe<T: std::fmt::Display>(at: Option<usize>, got: &[T], want: &[T]) -> Option<String> {
        at.map(|at| format!("element {at} is {}, expected {}", got[at], want[at]))
    }
    if (got.dtype(), got.shape()) != (want.dtype(), want.shape()) {
        return Ok(Some(format!("{} {}, expected {} {}", got.dtype(), got.shape(), want.dtype(), want.shape())));
    }
    if [got, want].iter().any(|tensor| tensor.device().device_type() == DeviceType::Meta) {
        return Ok(None);
    }
    if want.is_complex() {
        return difference(&got.view_as_real()?, &want.view_as_real()?, tolerance);
    }
    if !want.dtype().is_floating_point() {
        let (got, want) = (got.to_vec::<i64>()?, want.to_vec::<i64>()?);
        return Ok(describe(got.iter().zip(&want).position(|(got, want)| got != want), &got, &want));
    }
    let (got, want) = (got.to_vec::<f64>()?, want.to_vec::<f64>()?);
    Ok(describe(tolerance.first_excess(&got, &want), &got, &want))
}

/// A gradient to start backward from. It is uneven, so that a misplaced element shows, and exact in every dtype.
pub fn weights_like(output: &Tensor) -> Result<Tensor> {
    if output.is_complex() {
        return Ok(weights_like(&output.detach().view_as_real()?)?.view_as_complex()?.detach());
    }
    let weights: Vec<f32> = (0..output.numel()).map(|position| ((7 * position % 23) as f32 - 9.5) / 8.0).collect();
    Tensor::from_slice(&weights, output.shape())?.to(output.dtype())?.to(output.device())
}
