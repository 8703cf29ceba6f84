//! Keeping elements within bounds.

use smallvec::smallvec;

use super::select::choose;
use crate::base::{DType, Result, Scalar, bail, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_in_place, decomposed, first_grad, overwrite_with};
use crate::ops::operand::{Domain, Operand, common_dtype};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// A limit of [`Tensor::clamp`]: a number, a tensor, or `()` for none.
#[derive(Clone, Debug)]
pub struct Bound<'a>(Option<Operand<'a>>);

impl From<()> for Bound<'_> {
    fn from((): ()) -> Self {
        Self(None)
    }
}

impl<'a, T: Into<Operand<'a>>> From<T> for Bound<'a> {
    fn from(limit: T) -> Self {
        Self(Some(limit.into()))
    }
}

/// Raises its input to `min`, then lowers it to `max`. Both are of the input's dtype, and a NaN anywhere gives NaN.
#[derive(Clone)]
pub struct Clamp {
    /// The lower bound.
    pub min: Option<Scalar>,
    /// The upper bound.
    pub max: Option<Scalar>,
}

impl Op for Clamp {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Domain::Numbers.resolve(inputs[0].dtype)?;
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    /// An element that equals a bound gets no gradient, as with `relu`.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (x, mut grad) = (step.input(0)?, step.grad()?.clone());
        for inside in [self.min.map(|min| x.gt(min)), self.max.map(|max| x.lt(max))].into_iter().flatten() {
            grad = choose(&inside?, grad, 0)?;
        }
        first_grad(grad)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let raised = self.min.map_or_else(|| Ok(inputs[0].clone()), |min| inputs[0].maximum(min))?;
        decomposed(if let Some(max) = self.max { raised.minimum(max)? } else { raised })
    }

    fn node_name(&self) -> String {
        "ClampBackward1".into()
    }
}

/// Raises input 0 to input 1, then lowers it to input 2. All three broadcast.
#[derive(Clone)]
pub struct ClampBetween;

impl Op for ClampBetween {
    const TAKES_HOST_SCALARS: bool = true;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::broadcast(inputs, inputs[0].dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    /// An element shares the gradient with a bound that it equals, unless it equals both.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, x, min, max) = (step.grad()?, step.input(0)?, step.input(1)?, step.input(2)?);
        let (below, above) = (x.lt(&min)?, x.gt(&max)?);
        let (half, is_open) = (grad.div(2)?, min.lt(&max)?);
        let (at_min, at_max) = ((&is_open & x.eq(&min))?, (&is_open & x.eq(&max))?);
        Ok(smallvec![
            step.if_needed(0, || choose(&(&below | &above)?, 0, choose(&(&at_min | &at_max)?, &half, grad)?))?,
            step.if_needed(1, || choose(&(&below & min.le(&max))?, grad, choose(&at_min, &half, 0)?))?,
            step.if_needed(2, || choose(&(&above | min.gt(&max))?, grad, choose(&at_max, &half, 0)?))?,
        ])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].maximum(inputs[1])?.minimum(inputs[2])?)
    }

    fn node_name(&self) -> String {
        "ClampBackward0".into()
    }
}

type Bounds<'a> = [Option<Operand<'a>>; 2];

/// The dtype of the result, and the op that serves if no bound is a tensor.
fn plan(input: &Tensor, bounds: &Bounds<'_>) -> Result<(DType, Option<Clamp>)> {
    let own = Operand::from(input);
    let operands: Vec<_> = bounds.iter().flatten().chain([&own]).collect();
    let dtype = common_dtype(&operands);
    if operands.len() == 1 {
        bail!(Argument, "it needs min, max or both");
    }
    if bounds.iter().flatten().any(|bound| bound.tensor().is_some()) {
        return Ok((dtype, None));
    }
    let number = |bound: &Option<Operand<'_>>| Some(bound.as_ref()?.number()?.checked_cast(dtype));
    Ok((dtype, Some(Clamp { min: number(&bounds[0]).transpose()?, max: number(&bounds[1]).transpose()? })))
}

fn clamp(input: &Tensor, bounds: Bounds<'_>) -> Result<Tensor> {
    let (dtype, by_numbers) = plan(input, &bounds)?;
    let input = input.to_dtype(dtype)?;
    if let Some(op) = by_numbers {
        return call(&op, &[&input]);
    }
    let [min, max] = bounds.map(|bound| bound.map(|bound| bound.to_tensor(dtype, input.device())).transpose());
    match (min?, max?) {
        (Some(min), Some(max)) => call(&ClampBetween, &[&input, &min, &max]),
        (Some(min), None) => input.maximum(min),
        (None, Some(max)) => input.minimum(max),
        (None, None) => Ok(input),
    }
}

fn clamp_in_place(input: &Tensor, bounds: Bounds<'_>) -> Result<Tensor> {
    match plan(input, &bounds)? {
        (dtype, Some(op)) if dtype == input.dtype() => call_in_place(&op, &[input]),
        _ => {
            let tensors: Vec<_> =
                [input].into_iter().chain(bounds.iter().flatten().flat_map(Operand::tensor)).collect();
            overwrite_with(&tensors, |tensors| {
                let mut kept = tensors[1..].iter();
                let mut keep = |bound: &Operand<'_>| match bound.number() {
                    Some(number) => Some(Operand::from(number)),
                    None => kept.next().map(|&tensor| tensor.clone().into()),
                };
                clamp(tensors[0], bounds.each_ref().map(|bound| bound.as_ref().and_then(&mut keep)))
            })
        }
    }
}

impl Tensor {
    /// Each element raised to `min`, then lowered to `max`.
    ///
    /// An element that equals a bound gets no gradient if the bounds are numbers, and half if they are tensors.
    ///
    /// ```
    /// let x = mindtorch::tensor([-2_i64, 0, 5])?;
    /// assert_eq!(x.clamp(-1, 3)?.to_vec::<i64>()?, [-1, 0, 3]);
    /// assert_eq!(x.clamp((), 3)?.to_vec::<i64>()?, [-2, 0, 3]);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn clamp<'a>(&self, min: impl Into<Bound<'a>>, max: impl Into<Bound<'a>>) -> Result<Self> {
        named("clamp", || clamp(self, [min.into().0, max.into().0]))
    }

    /// [`Tensor::clamp`] in place.
    pub fn clamp_<'a>(&self, min: impl Into<Bound<'a>>, max: impl Into<Bound<'a>>) -> Result<Self> {
        named("clamp", || clamp_in_place(self, [min.into().0, max.into().0]))
    }

    /// [`Tensor::clamp`] from below.
    pub fn clamp_min<'a>(&self, min: impl Into<Operand<'a>>) -> Result<Self> {
        self.clamp(min, ())
    }

    /// [`Tensor::clamp_min`] in place.
    pub fn clamp_min_<'a>(&self, min: impl Into<Operand<'a>>) -> Result<Self> {
        self.clamp_(min, ())
    }

    /// [`Tensor::clamp`] from above.
    pub fn clamp_max<'a>(&self, max: impl Into<Operand<'a>>) -> Result<Self> {
        self.clamp((), max)
    }

    /// [`Tensor::clamp_max`] in place.
    pub fn clamp_max_<'a>(&self, max: impl Into<Operand<'a>>) -> Result<Self> {
        self.clamp_((), max)
    }
}

family! {
    ops: [Clamp = "clamp", ClampBetween = "clamp_between"];

    /// Each element raised to `min`, then lowered to `max`. Either may be a number, a tensor or None.
    /// >>> torch.arange(5).clamp(1, 3)
    [torch, Tensor] fn clamp | clip(input: Tensor, min: Option<Operand> = None, max: Option<Operand> = None)
        => clamp(&input, [min, max]);
    /// `clamp` in place.
    /// >>> torch.arange(5).clamp_(max=3)
    [torch, Tensor] fn clamp_ | clip_(input: Tensor, min: Option<Operand> = None, max: Option<Operand> = None)
        => clamp_in_place(&input, [min, max]);
    /// Each element raised to `min`.
    /// >>> torch.arange(5).clamp_min(2)
    [torch, Tensor] fn clamp_min(input: Tensor, min: Operand) => input.clamp_min(min);
    /// `clamp_min` in place.
    /// >>> torch.arange(5).clamp_min_(2)
    [torch, Tensor] fn clamp_min_(input: Tensor, min: Operand) => input.clamp_min_(min);
    /// Each element lowered to `max`.
    /// >>> torch.arange(5).clamp_max(2)
    [torch, Tensor] fn clamp_max(input: Tensor, max: Operand) => input.clamp_max(max);
    /// `clamp_max` in place.
    /// >>> torch.arange(5).clamp_max_(2)
    [torch, Tensor] fn clamp_max_(input: Tensor, max: Operand) => input.clamp_max_(max);
}
