//! A sum and its RMS norm at once, as between the two halves of a transformer's layer.

use smallvec::smallvec;

use super::fused::{NormKind, Normalize, NormalizeBackward};
use super::trailing::{RmsNorm, rms_norm};
use crate::base::{DType, Result, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call_many};
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// From two tensors and a weight for their last dimension to the norm of their sum, the sum, and `1 / rms`.
///
/// The inputs have one dtype and elements, and the first two one shape of at least two dimensions.
#[derive(Clone)]
pub struct AddRmsNorm {
    /// Is added to the mean square.
    pub eps: f64,
}

impl AddRmsNorm {
    /// The op of the norm alone.
    pub fn norm(&self) -> Normalize<RmsNorm> {
        Normalize { kind: RmsNorm { dims: 1 }, eps: self.eps, has_weight: true, has_bias: false }
    }
}

impl Op for AddRmsNorm {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, dtype) = (inputs[0].shape(), inputs[0].dtype);
        require_float(dtype)?;
        let spread = Output::new(self.norm().kind.partition(shape).statistic_shape, dtype.widened()).constant();
        Ok([Output::new(shape.clone(), dtype), Output::new(shape.clone(), dtype), spread].into_iter().collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.input_if(2, true).output(1).output(2))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (mut of_sum, mut of_weight) = (step.grad_of(1).cloned(), None);
        if let Some(grad) = step.grad_of(0) {
            let (wanted, spread) = ([step.needs(0) || step.needs(1), step.needs(2), false], step.output(2)?.detach());
            let inputs = [grad, &step.output(1)?, &spread.new_zeros(0)?, &spread, &step.input(2)?];
            let [through_norm, weight, _] = call_many(&NormalizeBackward { norm: self.norm(), wanted }, &inputs)?;
            of_weight = wanted[1].then_some(weight);
            if wanted[0] {
                of_sum = Some(of_sum.map_or_else(|| Ok(through_norm.clone()), |direct| direct.add(&through_norm))?);
            }
        }
        Ok(smallvec![of_sum.clone(), of_sum, of_weight])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let sum = inputs[0].add(inputs[1])?.contiguous()?;
        let [normed, _, spread] = call_many(&self.norm(), &[&sum, inputs[2]])?;
        Ok(Some(smallvec![normed, sum, spread]))
    }
}

/// The [`rms_norm`] of `input + residual` over the last dimension, and that sum.
pub fn add_rms_norm(input: &Tensor, residual: &Tensor, weight: &Tensor, eps: Option<f64>) -> Result<(Tensor, Tensor)> {
    named("add_rms_norm", || {
        let (shape, dtype) = (input.shape(), input.dtype());
        ensure!(weight.dim() == 1, Shape, "the weight must be a vector, not of shape {}", weight.shape());
        let is_alike = residual.shape() == shape && [residual.dtype(), weight.dtype()] == [dtype; 2];
        if !is_alike || shape.len() < 2 || shape.numel() == 0 || !shape.ends_with(&weight.shape()) {
            let sum = input.add(residual)?;
            return Ok((rms_norm(&sum, weight.shape(), Some(weight), eps)?, sum));
        }
        let eps = eps.unwrap_or(if dtype == DType::Float64 { f64::EPSILON } else { f32::EPSILON.into() });
        let [normed, sum, _] = call_many(&AddRmsNorm { eps }, &[input, residual, weight])?;
        Ok((normed, sum))
    })
}

family! {
    ops: [AddRmsNorm = "add_rms_norm"];

    /// The `rms_norm` of `input + residual` over the last dimension, and that sum. PyTorch has no such function.
    /// >>> F.add_rms_norm(torch.ones(1, 2), torch.tensor([[2.0, 3.0]]), torch.ones(2))
    [F] fn add_rms_norm(input: Tensor, residual: Tensor, weight: Tensor, eps: Option<f64> = None)
        => add_rms_norm(&input, &residual, &weight, eps);
}
