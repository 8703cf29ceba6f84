//! The negative log-likelihood of classes.

use smallvec::smallvec;

use super::loss::{Reduction, legacy};
use crate::base::{DType, Result, Shape, ensure, named, options};
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, call_many, decomposed, first_grad,
};
use crate::ops::creation::create::arange;
use crate::ops::operand::require_float;
use crate::ops::pointwise::select::choose;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// From log-probabilities `[N, C]`, int64 classes `[N]` and optional weights `[C]` to the loss and, as a 0-dim
/// second output, the total weight of the samples that count.
#[derive(Clone)]
pub struct NllLoss {
    /// How the samples' losses are combined. The mean is weighted.
    pub reduction: Reduction,
    /// Samples of this class do not count.
    pub ignore_index: i64,
}

impl NllLoss {
    /// Each sample's class, with ignored ones replaced by 0, whether it counts, and its weight.
    pub(super) fn samples(&self, target: &Tensor, weight: Option<&&Tensor>, dtype: DType) -> Result<[Tensor; 3]> {
        let counts = target.ne(self.ignore_index)?;
        let classes = choose(&counts, target, 0)?;
        let weights = match weight {
            Some(weight) => choose(&counts, weight.index_select(0, &classes)?, 0)?,
            None => counts.clone(),
        };
        Ok([classes, counts, weights.to_dtype(dtype.widened())?])
    }

    /// Checks the inputs, and describes the loss.
    pub(super) fn loss(&self, inputs: &[TensorData]) -> Result<Output> {
        let (dtype, classes) = (inputs[0].dtype, inputs[0].shape()[1]);
        require_float(dtype)?;
        if let Some(weight) = inputs.get(2) {
            check_class_weights(weight.shape(), classes)?;
            ensure!(weight.dtype == dtype, DType, "the weights must be {dtype} like the input, not {}", weight.dtype);
        }
        Ok(Output::new(self.reduction.shape(inputs[1].shape().clone()), dtype))
    }
}

impl Op for NllLoss {
    const AUTOCAST: Autocast = Autocast::Float32;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok([self.loss(inputs)?, Output::new([], inputs[0].dtype).constant()].into_iter().collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS.output(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        ensure!(!step.needs(2), Autograd, "class weights have no gradient; detach() them");
        let (saved, total_weight) = (step.inputs_from(0)?, step.output(1)?.detach());
        let (input, target) = (saved[0].detach(), &saved[1]);
        let inputs: Vec<&Tensor> =
            [step.grad()?, &input, &total_weight, target].into_iter().chain(saved.get(2)).collect();
        first_grad(call(&NllLossBackward(self.clone()), &inputs)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (input, dtype) = (inputs[0], inputs[0].dtype());
        let [classes, counts, weights] = self.samples(inputs[1], inputs.get(2), dtype)?;
        let rows = arange(0, classes.numel(), 1, classes.options())?;
        let losses = choose(&counts, input.index((rows, classes))?.mul(weights.neg()?)?, 0)?;
        let total_weight = weights.sum()?;
        let loss = match self.reduction {
            Reduction::Mean => losses.sum()?.div(&total_weight)?,
            other => other.apply(&losses)?,
        };
        let total_weight = if self.reduction == Reduction::None { total_weight.zeros_like()? } else { total_weight };
        Ok(Some(smallvec![loss.to_dtype(dtype)?, total_weight.to_dtype(dtype)?]))
    }
}

/// The gradient of [`NllLoss`]'s input, from the loss's gradient, the input, the total weight, the classes and the
/// optional weights.
#[derive(Clone)]
pub struct NllLossBackward(pub NllLoss);

impl Op for NllLossBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[1].shape().clone(), inputs[1].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (grad, input, total_weight) = (inputs[0], inputs[1], inputs[2]);
        let [classes, counts, weights] = self.0.samples(inputs[3], inputs.get(4), input.dtype())?;
        let mut per_sample = weights.neg()?.mul(grad)?;
        if self.0.reduction == Reduction::Mean {
            per_sample = per_sample.div(total_weight)?;
        }
        let chosen = arange(0, input.size(1)?, 1, classes.options())?.eq(classes.unsqueeze(1)?)?;
        let chosen = chosen.bitwise_and(counts.unsqueeze(1)?)?;
        decomposed(choose(&chosen, per_sample.to_dtype(input.dtype())?.unsqueeze(1)?, 0)?)
    }
}

pub(super) fn check_class_weights(shape: &Shape, classes: usize) -> Result<()> {
    ensure!(
        *shape == [classes],
        Shape,
        "there must be one weight for each of the {classes} classes, not shape {shape}"
    );
    Ok(())
}

options! {
    /// The options of [`nll_loss`].
    pub struct NllLossOptions {
        /// One weight per class.
        weight: Option<Tensor> = None,
        /// Samples of this class do not count.
        ignore_index: i64 = -100,
        /// How the samples' losses are combined. The mean is weighted.
        reduction: Reduction = Reduction::Mean,
    }
}

/// The dimension that holds the classes.
pub(super) fn class_dim(input: &Tensor) -> Result<usize> {
    ensure!(input.dim() > 0, Shape, "the input needs a dimension of classes");
    Ok(usize::from(input.dim() > 1))
}

/// Has `loss` work on a matrix with a row per sample, a vector of int64 classes and the weights, if there are any.
pub(super) fn as_rows(
    input: &Tensor,
    target: &Tensor,
    weight: Option<&Tensor>,
    reduction: Reduction,
    loss: impl FnOnce(&[&Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    let (mut samples, dtype) = (input.shape(), target.dtype());
    let classes = samples.0.remove(class_dim(input)?);
    let is_class = matches!(dtype, DType::Int64 | DType::UInt8);
    ensure!(is_class, DType, "the target must hold int64 classes, not {dtype}; convert with long()");
    let (shape, given) = (input.shape(), target.shape());
    let fits = given == samples || (samples.is_empty() && given == [1]);
    ensure!(fits, Shape, "an input of shape {shape} needs a target of shape {samples}, not {given}");
    let (rows, target) = match samples.len() {
        1 => (input.clone(), target.clone()),
        _ => (input.movedim(class_dim(input)?, -1)?.reshape([samples.numel(), classes])?, target.flatten(0, -1)?),
    };
    let loss = loss(&[&rows, &target.to_dtype(DType::Int64)?].into_iter().chain(weight).collect::<Vec<_>>())?;
    if reduction == Reduction::None && samples.len() != 1 { loss.view(samples) } else { Ok(loss) }
}

/// The negative log-likelihood of the classes in `target`, given log-probabilities `[C]`, `[N, C]` or `[N, C, ...]`.
pub fn nll_loss(input: &Tensor, target: &Tensor, options: NllLossOptions) -> Result<Tensor> {
    let NllLossOptions { weight, ignore_index, reduction } = options;
    let loss = |inputs: &[&Tensor]| call_many(&NllLoss { reduction, ignore_index }, inputs).map(|[loss, _]| loss);
    named("nll_loss", || as_rows(input, target, weight.as_ref(), reduction, loss))
}

family! {
    ops: [NllLoss = "nll_loss", NllLossBackward = "nll_loss_backward"];

    /// The negative log-likelihood of the classes in `target`, given log-probabilities.
    /// >>> F.nll_loss(torch.tensor([[-0.1, -2.4]]), torch.tensor([1]))
    [F] fn nll_loss(
        input: Tensor, target: Tensor, weight: Option<Tensor> = None, size_average: Option<bool> = None,
        ignore_index: i64 = -100, reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => {
        let reduction = legacy(size_average, reduce, reduction);
        nll_loss(&input, &target, NllLossOptions { weight, ignore_index, reduction })
    };
}
