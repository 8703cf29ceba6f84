//! Losses for regression, and how any loss is reduced.

use std::str::FromStr;

use smallvec::smallvec;

use crate::base::{Error, Result, Shape, bail, ensure, named, warn_once};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed};
use crate::ops::norms::distance::widened;
use crate::ops::operand::{common_dtype, require_float};
use crate::signature::{FromValue, family};
use crate::tensor::{Backward, Grads, Tensor, TensorData};
use crate::value::Value;

/// How a loss's per-element values are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// They are returned as they are.
    None,
    /// Their mean.
    #[default]
    Mean,
    /// Their sum.
    Sum,
}

impl Reduction {
    /// PyTorch's name for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Mean => "mean",
            Self::Sum => "sum",
        }
    }

    pub(crate) fn apply(self, losses: &Tensor) -> Result<Tensor> {
        match self {
            Self::None => Ok(losses.clone()),
            Self::Mean => losses.mean(),
            Self::Sum => losses.sum(),
        }
    }

    pub(crate) fn shape(self, unreduced: Shape) -> Shape {
        if self == Self::None { unreduced } else { Shape::default() }
    }
}

impl FromStr for Reduction {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match [Self::None, Self::Mean, Self::Sum].into_iter().find(|reduction| reduction.name() == name) {
            Some(reduction) => Ok(reduction),
            None => bail!(Argument, "reduction is \"none\", \"mean\" or \"sum\", not {name:?}"),
        }
    }
}

impl FromValue for Reduction {
    fn expected() -> String {
        String::expected()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        if let Value::Str(name) = value { name.parse().map(Some) } else { Ok(None) }
    }
}

/// The squared differences of two floating-point tensors of one dtype, which broadcast.
#[derive(Clone)]
pub struct MseLoss(pub Reduction);

impl Op for MseLoss {
    const TAKES_HOST_SCALARS: bool = true;
    const AUTOCAST: Autocast = Autocast::Float32;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        Ok(Output::new(self.0.shape(inputs[0].shape().broadcast(inputs[1].shape())?), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let difference = step.input(0)?.sub(step.input(1)?)?;
        let count = if self.0 == Reduction::Mean { difference.numel() } else { 1 };
        let grad = difference.mul(step.grad()?.to_dtype(difference.dtype().widened())?.mul(2.0 / count as f64)?)?;
        Ok(smallvec![Some(grad.clone()), step.if_needed(1, || grad.neg())?])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let dtype = inputs[0].dtype();
        let difference = inputs[0].to_dtype(dtype.widened())?.sub(inputs[1])?;
        decomposed(self.0.apply(&difference.mul(&difference)?)?.to_dtype(dtype)?)
    }
}

/// A target of shape `[N]` against predictions of shape `[N, 1]` is a common slip, and trains without an error.
fn warn_of_broadcast(loss: &str, input: &Tensor, target: &Tensor) {
    let (shape, target_shape) = (input.shape(), target.shape());
    if shape != target_shape && shape.broadcast(&target_shape).is_ok() {
        warn_once(format!(
            "{loss} broadcasts an input of shape {shape} against a target of shape {target_shape}; \
             give them one shape unless that is meant"
        ));
    }
}

/// [`widened`], for an op that autocast runs in float32.
pub(super) fn in_wide_dtype(
    input: &Tensor,
    target: &Tensor,
    compute: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    widened(&input.autocast_float32()?, &target.autocast_float32()?, compute)
}

/// The squared difference between `input` and `target`.
pub fn mse_loss(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    warn_of_broadcast("mse_loss", input, target);
    let dtype = common_dtype(&[&input.into(), &target.into()]);
    call(&MseLoss(reduction), &[&input.to_dtype(dtype)?, &target.to_dtype(dtype)?])
}

/// The absolute difference between `input` and `target`.
pub fn l1_loss(input: &Tensor, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
    warn_of_broadcast("l1_loss", input, target);
    named("l1_loss", || reduction.apply(&input.autocast_float32()?.sub(target.autocast_float32()?)?.abs()?))
}

/// Half the squared difference up to `bound`, and its tangent from there on, divided by `divisor`.
fn bounded_squares(input: &Tensor, target: &Tensor, reduction: Reduction, bound: f64, divisor: f64) -> Result<Tensor> {
    in_wide_dtype(input, target, |input, target| {
        let difference = input.sub(target)?;
        let slope = difference.clamp(-bound, bound)?;
        let rest = difference.add_scaled(&slope, -0.5)?;
        reduction.apply(&rest.mul(if divisor == 1.0 { slope } else { slope.div(divisor)? })?)
    })
}

/// Half the squared difference where it is within `delta`, and a line of slope `delta` beyond.
pub fn huber_loss(input: &Tensor, target: &Tensor, reduction: Reduction, delta: f64) -> Result<Tensor> {
    warn_of_broadcast("huber_loss", input, target);
    named("huber_loss", || {
        ensure!(delta > 0.0, Argument, "delta must be positive, not {delta}");
        bounded_squares(input, target, reduction, delta, 1.0)
    })
}

/// The absolute difference less `beta / 2`, rounded off to a parabola within `beta`.
pub fn smooth_l1_loss(input: &Tensor, target: &Tensor, reduction: Reduction, beta: f64) -> Result<Tensor> {
    if beta == 0.0 {
        return l1_loss(input, target, reduction);
    }
    warn_of_broadcast("smooth_l1_loss", input, target);
    named("smooth_l1_loss", || {
        ensure!(beta > 0.0, Argument, "beta cannot be negative, as {beta} is");
        bounded_squares(input, target, reduction, beta, beta)
    })
}

/// Each element's loss times its weight.
fn weighted(losses: &Tensor, input: &Tensor, weight: &Tensor) -> Result<Tensor> {
    let (shape, given) = (input.shape(), weight.shape());
    ensure!(shape == given, Shape, "the weight must have the input's shape {shape}, not {given}");
    losses.mul(weight)
}

/// A loss whose mean, if there are weights, is over their sum.
fn with_weighted_mean(
    loss: fn(&Tensor, &Tensor, Reduction) -> Result<Tensor>,
    [input, target]: [Tensor; 2],
    weight: Option<Tensor>,
    reduction: Reduction,
) -> Result<Tensor> {
    let Some(weight) = weight else { return loss(&input, &target, reduction) };
    let losses = weighted(&loss(&input, &target, Reduction::None)?, &input, &weight)?;
    if reduction == Reduction::Mean { losses.sum()?.div(weight.sum()?) } else { reduction.apply(&losses) }
}

/// PyTorch's older `size_average` and `reduce` still hold positions before `reduction`, and override it.
pub(crate) fn legacy(size_average: Option<bool>, reduce: Option<bool>, reduction: Reduction) -> Reduction {
    match (size_average, reduce) {
        (None, None) => reduction,
        (_, Some(false)) => Reduction::None,
        (Some(false), _) => Reduction::Sum,
        _ => Reduction::Mean,
    }
}

family! {
    ops: [MseLoss = "mse_loss"];

    /// The squared difference between `input` and `target`.
    /// >>> F.mse_loss(torch.tensor([1.0, 2.0]), torch.zeros(2))
    [F] fn mse_loss(
        input: Tensor, target: Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: Reduction = "mean", weight: Option<Tensor> = None,
    ) => with_weighted_mean(mse_loss, [input, target], weight, legacy(size_average, reduce, reduction));
    /// The absolute difference between `input` and `target`.
    /// >>> F.l1_loss(torch.tensor([1.0, -2.0]), torch.zeros(2))
    [F] fn l1_loss(
        input: Tensor, target: Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: Reduction = "mean", weight: Option<Tensor> = None,
    ) => with_weighted_mean(l1_loss, [input, target], weight, legacy(size_average, reduce, reduction));
    /// The absolute difference less `beta / 2`, rounded off to a parabola within `beta`.
    /// >>> F.smooth_l1_loss(torch.tensor([0.5, -2.0]), torch.zeros(2))
    [F] fn smooth_l1_loss(
        input: Tensor, target: Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None,
        reduction: Reduction = "mean", beta: f64 = 1.0,
    ) => smooth_l1_loss(&input, &target, legacy(size_average, reduce, reduction), beta);
    /// Half the squared difference where it is within `delta`, and a line of slope `delta` beyond.
    /// >>> F.huber_loss(torch.tensor([0.5, -2.0]), torch.zeros(2))
    [F] fn huber_loss(
        input: Tensor, target: Tensor, reduction: Reduction = "mean", delta: f64 = 1.0, weight: Option<Tensor> = None,
    ) => match weight {
        None => huber_loss(&input, &target, reduction, delta),
        Some(weight) => reduction.apply(&weighted(&huber_loss(&input, &target, Reduction::None, delta)?, &input, &weight)?),
    };
}
