//! Softmax and its logarithm.

use crate::base::{DType, Result, named, warn_once, wrap_dim};
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Registered, Saves, Tensors, call, decomposed, first_grad,
};
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Softmax along `dim`, or its logarithm if `LOG`.
#[derive(Clone)]
pub struct Softmax<const LOG: bool> {
    /// 0 for a 0-dim input.
    pub dim: usize,
}

/// From the gradient and the output of [`Softmax`] to its input's gradient.
#[derive(Clone)]
pub struct SoftmaxBackward<const LOG: bool> {
    /// 0 for a 0-dim input.
    pub dim: usize,
}

impl<const LOG: bool> Op for Softmax<LOG>
where
    Self: Registered,
    SoftmaxBackward<LOG>: Registered,
{
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        Ok(Output::new(inputs[0].shape().clone(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::OUTPUT)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(call(&SoftmaxBackward::<LOG> { dim: self.dim }, &[step.grad()?, &step.output(0)?])?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let dtype = inputs[0].dtype();
        let input = inputs[0].to_dtype(dtype.widened())?;
        if input.numel() == 0 {
            return decomposed(inputs[0].copy()?);
        }
        let shifted = input.sub(input.detach().amax(self.dim, true)?)?;
        let exponentials = shifted.exp()?;
        let total = exponentials.sum_dim(self.dim, true)?;
        decomposed(if LOG { shifted.sub(total.log()?) } else { exponentials.div(total) }?.to_dtype(dtype)?)
    }
}

impl<const LOG: bool> Op for SoftmaxBackward<LOG>
where
    Self: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[1].shape().clone(), inputs[1].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let dtype = inputs[1].dtype();
        let (grad, output) = (inputs[0].to_dtype(dtype.widened())?, inputs[1].to_dtype(dtype.widened())?);
        let result = match LOG {
            true => grad.sub(output.exp()?.mul(grad.sum_dim(self.dim, true)?)?),
            false => output.mul(grad.sub(grad.mul(&output)?.sum_dim(self.dim, true)?)?),
        };
        decomposed(result?.to_dtype(dtype)?)
    }
}

impl Tensor {
    /// Exponentials scaled so that they add up to 1 along `dim`.
    pub fn softmax(&self, dim: i64) -> Result<Self> {
        named("softmax", || call(&Softmax::<false> { dim: wrap_dim(dim, self.dim())? }, &[self]))
    }

    /// The logarithm of [`Tensor::softmax`], computed without losing small probabilities.
    pub fn log_softmax(&self, dim: i64) -> Result<Self> {
        named("log_softmax", || call(&Softmax::<true> { dim: wrap_dim(dim, self.dim())? }, &[self]))
    }
}

/// The dimension that PyTorch still picks, with a warning, when `F.softmax` is given none.
pub(crate) fn softmax_dim(input: &Tensor, dim: Option<i64>) -> i64 {
    dim.unwrap_or_else(|| {
        let dim = i64::from(!matches!(input.dim(), 0 | 1 | 3));
        warn_once(format!("softmax was given no dim and uses dim={dim}; say which one you mean"));
        dim
    })
}

family! {
    ops: [
        Softmax<false> = "softmax", SoftmaxBackward<false> = "softmax_backward",
        Softmax<true> = "log_softmax", SoftmaxBackward<true> = "log_softmax_backward",
    ];

    /// Exponentials scaled so that they add up to 1 along `dim`.
    /// >>> torch.tensor([1.0, 2.0, 3.0]).softmax(0)
    [torch, Tensor, F] fn softmax(input: Tensor, dim: Option<i64> = None, dtype: Option<DType> = None)
        => input.to_optional_dtype(dtype)?.softmax(softmax_dim(&input, dim));
    /// The logarithm of `softmax`, computed without losing small probabilities.
    /// >>> torch.tensor([1.0, 2.0, 3.0]).log_softmax(0)
    [torch, Tensor, F] fn log_softmax(input: Tensor, dim: Option<i64> = None, dtype: Option<DType> = None)
        => input.to_optional_dtype(dtype)?.log_softmax(softmax_dim(&input, dim));
}
