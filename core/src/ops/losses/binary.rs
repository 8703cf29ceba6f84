//! Losses that compare probabilities: the binary cross-entropies, and the Kullback-Leibler divergence.

use std::str::FromStr;

use smallvec::smallvec;

use super::loss::{Reduction, in_wide_dtype, legacy};
use crate::base::{Error, Result, ensure, error, named, options, warn_once};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed};
use crate::ops::operand::require_float;
use crate::ops::pointwise::select::choose;
use crate::signature::{FromValue, family};
use crate::tensor::{Backward, Grads, Tensor, TensorData};
use crate::value::Value;

/// The loss of each probability in input 0 against the target in input 1, which has its dtype.
#[derive(Clone)]
pub struct BinaryCrossEntropy;

impl BinaryCrossEntropy {
    /// What a logarithm is raised to, so that a certain and wrong prediction has a finite loss.
    pub const LEAST_LOG: f64 = -100.0;
    /// What the gradient's divisor is raised to.
    pub const LEAST_VARIANCE: f64 = 1e-12;
}

impl Op for BinaryCrossEntropy {
    const AUTOCAST: Autocast = Autocast::Float32;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::broadcast(inputs, inputs[0].dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, input, target) = (step.grad()?, step.input(0)?, step.input(1)?);
        Ok(smallvec![
            step.if_needed(0, || call(&BinaryCrossEntropyBackward, &[grad, &input, &target]))?,
            step.if_needed(1, || input.logit(None)?.neg()?.mul(grad))?,
        ])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (input, target) = (inputs[0], inputs[1]);
        let absent = input.neg()?.log1p()?.clamp_min(Self::LEAST_LOG)?.mul(target.sub(1)?)?;
        decomposed(absent.sub(input.log()?.clamp_min(Self::LEAST_LOG)?.mul(target)?)?)
    }
}

/// The gradient of [`BinaryCrossEntropy`]'s probabilities, from the loss's gradient and the two inputs.
#[derive(Clone)]
pub struct BinaryCrossEntropyBackward;

impl Op for BinaryCrossEntropyBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        BinaryCrossEntropy.infer(inputs)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (grad, input, target) = (inputs[0], inputs[1], inputs[2]);
        let variance = input.neg()?.add(1)?.mul(input)?.clamp_min(BinaryCrossEntropy::LEAST_VARIANCE)?;
        decomposed(input.sub(target)?.mul(grad)?.div(variance)?)
    }
}

/// The loss of each logit in input 0 against the target in input 1, which has its dtype and broadcasts.
#[derive(Clone)]
pub struct BinaryCrossEntropyWithLogits;

impl Op for BinaryCrossEntropyWithLogits {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        BinaryCrossEntropy.infer(inputs)
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, input) = (step.grad()?, step.input(0)?);
        Ok(smallvec![
            step.if_needed(0, || input.sigmoid()?.sub(step.input(1)?)?.mul(grad))?,
            step.if_needed(1, || input.neg()?.mul(grad))?,
        ])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (input, target) = (inputs[0], inputs[1]);
        let positive = input.gt(0)?;
        let tail = choose(&positive, input.neg()?, input)?.exp()?.log1p()?;
        decomposed(positive.to_dtype(input.dtype())?.sub(target)?.mul(input)?.add(tail)?)
    }
}

/// Scales the elements' losses by a weight, which may broadcast but not make more of them.
fn scaled_by(losses: Tensor, name: &str, weight: Option<&Tensor>) -> Result<Tensor> {
    let Some(weight) = weight else { return Ok(losses) };
    let (shape, given) = (losses.shape(), weight.shape());
    ensure!(given.expands_to(&shape), Shape, "{name} of shape {given} does not broadcast to the input's {shape}");
    losses.mul(weight)
}

fn require_same_shape(input: &Tensor, target: &Tensor) -> Result<()> {
    let (shape, given) = (input.shape(), target.shape());
    ensure!(shape == given, Shape, "the target must have the input's shape {shape}, not {given}");
    Ok(())
}

/// The cross-entropy of probabilities against targets of their shape and dtype. Both lie from 0 to 1.
///
/// `weight` scales each element's loss, and broadcasts.
pub fn binary_cross_entropy(
    input: &Tensor,
    target: &Tensor,
    weight: Option<&Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    named("binary_cross_entropy", || {
        let (input, target) = (&input.autocast_float32()?, &target.autocast_float32()?);
        require_same_shape(input, target)?;
        let (dtype, given) = (input.dtype(), target.dtype());
        ensure!(dtype == given, DType, "the target must be {dtype} like the input, not {given}; convert it with to()");
        in_wide_dtype(input, target, |input, target| {
            reduction.apply(&scaled_by(call(&BinaryCrossEntropy, &[input, target])?, "a weight", weight)?)
        })
    })
}

options! {
    /// The options of [`binary_cross_entropy_with_logits`].
    pub struct LogitLossOptions {
        /// Scales each element's loss, and broadcasts.
        weight: Option<Tensor> = None,
        /// Scales the part of the loss that positive targets cause, and broadcasts.
        pos_weight: Option<Tensor> = None,
        /// How the elements' losses are combined.
        reduction: Reduction = Reduction::Mean,
    }
}

/// [`binary_cross_entropy`] of the input's sigmoid, which stays accurate however large the logits are.
pub fn binary_cross_entropy_with_logits(input: &Tensor, target: &Tensor, options: LogitLossOptions) -> Result<Tensor> {
    named("binary_cross_entropy_with_logits", || {
        require_same_shape(input, target)?;
        let (ours, theirs) = (input.dtype(), target.dtype());
        let floats = ours.is_floating_point() && theirs.is_floating_point();
        ensure!(floats, DType, "logits and targets must be floating-point, not {ours} and {theirs}; use float()");
        in_wide_dtype(input, target, |input, target| {
            let against = |target: &Tensor| call(&BinaryCrossEntropyWithLogits, &[input, target]);
            let losses = match &options.pos_weight {
                None => against(target)?,
                Some(weight) => {
                    let present = scaled_by(against(&input.new_ones(())?)?.mul(target)?, "a pos_weight", Some(weight))?;
                    present.sub(against(&input.new_zeros(())?)?.mul(target.sub(1)?)?)?
                }
            };
            options.reduction.apply(&scaled_by(losses, "a weight", options.weight.as_ref())?)
        })
    })
}

/// How [`kl_div`] combines its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KlDivReduction {
    /// Their sum over the input's first size: the mean divergence of the samples.
    BatchMean,
    /// As for any other loss.
    Elements(Reduction),
}

impl KlDivReduction {
    /// PyTorch's name for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::BatchMean => "batchmean",
            Self::Elements(reduction) => reduction.name(),
        }
    }

    /// See [`legacy`].
    pub(crate) fn or_legacy(self, size_average: Option<bool>, reduce: Option<bool>) -> Self {
        size_average.or(reduce).map_or(self, |_| legacy(size_average, reduce, Reduction::Mean).into())
    }
}

impl From<Reduction> for KlDivReduction {
    fn from(reduction: Reduction) -> Self {
        Self::Elements(reduction)
    }
}

impl FromStr for KlDivReduction {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let refusal = |_| error!(Argument, "reduction is \"none\", \"batchmean\", \"mean\" or \"sum\", not {name:?}");
        if name == Self::BatchMean.name() {
            Ok(Self::BatchMean)
        } else {
            name.parse().map(Self::Elements).map_err(refusal)
        }
    }
}

impl FromValue for KlDivReduction {
    fn expected() -> String {
        String::expected()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        String::from_value(value)?.map(|name| name.parse()).transpose()
    }
}

/// The Kullback-Leibler divergence from the log-probabilities in `input` to the probabilities in `target`.
///
/// With `log_target`, the target holds log-probabilities too.
pub fn kl_div(input: &Tensor, target: &Tensor, reduction: KlDivReduction, log_target: bool) -> Result<Tensor> {
    named("kl_div", || {
        require_float(input.dtype()).and(require_float(target.dtype()))?;
        if reduction == Reduction::Mean.into() {
            warn_once("kl_div's \"mean\" also divides by the number of classes; \"batchmean\" does not".to_owned());
        }
        in_wide_dtype(input, target, |input, target| {
            let terms = match log_target {
                true => target.sub(input)?.mul(target.exp()?)?,
                false => target.xlogy(target)?.sub(target.mul(input)?)?,
            };
            match reduction {
                KlDivReduction::BatchMean => terms.sum()?.div(input.shape().size_or_one(0)),
                KlDivReduction::Elements(reduction) => reduction.apply(&terms),
            }
        })
    })
}

family! {
    ops: [
        BinaryCrossEntropy = "binary_cross_entropy", BinaryCrossEntropyBackward = "binary_cross_entropy_backward",
        BinaryCrossEntropyWithLogits = "binary_cross_entropy_with_logits",
    ];

    /// The cross-entropy of probabilities against targets from 0 to 1.
    /// >>> F.binary_cross_entropy(torch.tensor([0.9, 0.2]), torch.tensor([1.0, 0.0]))
    [F] fn binary_cross_entropy(
        input: Tensor, target: Tensor, weight: Option<Tensor> = None, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => binary_cross_entropy(&input, &target, weight.as_ref(), legacy(size_average, reduce, reduction));
    /// `binary_cross_entropy` of the input's sigmoid, which stays accurate however large the logits are.
    /// >>> F.binary_cross_entropy_with_logits(torch.tensor([2.0, -1.0]), torch.tensor([1.0, 0.0]))
    [F] fn binary_cross_entropy_with_logits(
        input: Tensor, target: Tensor, weight: Option<Tensor> = None, size_average: Option<bool> = None,
        reduce: Option<bool> = None, reduction: Reduction = "mean", pos_weight: Option<Tensor> = None,
    ) => {
        let reduction = legacy(size_average, reduce, reduction);
        binary_cross_entropy_with_logits(&input, &target, LogitLossOptions { weight, pos_weight, reduction })
    };
    /// The Kullback-Leibler divergence from the log-probabilities in `input` to the probabilities in `target`.
    /// >>> F.kl_div(torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[0.9, 0.1]]), reduction="batchmean")
    [F] fn kl_div(
        input: Tensor, target: Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: KlDivReduction = "mean", log_target: bool = false,
    ) => kl_div(&input, &target, reduction.or_legacy(size_average, reduce), log_target);
}
