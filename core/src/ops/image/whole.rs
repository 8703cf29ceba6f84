//! Composites that a card computes whole, in one call forward and one backward.
//!
//! Elsewhere, and where the card's kernel declines, they run step by step and autograd differentiates the steps.

use crate::base::{Device, DeviceType, Result, Shape};
use crate::dispatch::{
    Derivative, Inferred, Needs, Op, Output, Registered, Saves, Tensors, call, call_many, decomposed,
};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// A function of up to three tensors of one dtype, with its settings.
pub trait Composite: Clone + Send + Sync + 'static {
    /// Makes every check, and computes the result from other ops.
    fn compose(&self, inputs: &[&Tensor]) -> Result<Tensor>;
}

/// A `Composite` as one op.
#[derive(Clone)]
pub struct Whole<K> {
    /// The function.
    pub kind: K,
    shape: Shape,
}

/// From the gradient and the inputs of a [`Whole`] to three gradients, of which those not wanted are empty.
#[derive(Clone)]
pub struct WholeBackward<K> {
    /// The function.
    pub kind: K,
    /// Which inputs' gradients are computed.
    pub wanted: [bool; 3],
}

/// On a card, the shape of the result that `compose` gives floating-point `inputs`, which it has then checked.
pub(super) fn shape_on_card(
    inputs: &[&Tensor],
    compose: &dyn Fn(&[&Tensor]) -> Result<Tensor>,
) -> Result<Option<Shape>> {
    let is_apt = |input: &&Tensor| input.device().device_type() == DeviceType::Npu && input.dtype().is_floating_point();
    if !inputs.iter().all(is_apt) {
        return Ok(None);
    }
    let outlines = inputs.iter().map(|input| input.detach().to(Device::META)).collect::<Result<Vec<_>>>()?;
    Ok(Some(compose(&outlines.iter().collect::<Vec<_>>())?.shape()))
}

pub(super) fn whole<K: Composite>(kind: K, inputs: &[&Tensor]) -> Result<Tensor>
where
    Whole<K>: Op,
{
    match shape_on_card(inputs, &|inputs| kind.compose(inputs))? {
        Some(shape) => call(&Whole { kind, shape }, inputs),
        None => kind.compose(inputs),
    }
}

type BackwardCall<'a> = &'a dyn Fn([bool; 3], &[&Tensor]) -> Result<[Tensor; 3]>;

fn gradients(step: &Backward<'_>, run: BackwardCall<'_>) -> Result<Grads> {
    let (inputs, wanted) = (step.inputs_from(0)?, [0, 1, 2].map(|input| step.needs(input)));
    let grads = run(wanted, &[step.grad()?].into_iter().chain(&inputs).collect::<Vec<_>>())?;
    Ok(grads.into_iter().zip(wanted).take(inputs.len()).map(|(grad, wanted)| wanted.then_some(grad)).collect())
}

impl<K: Composite> Op for Whole<K>
where
    Self: Registered,
    WholeBackward<K>: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(self.shape.clone(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        gradients(step, &|wanted, inputs| call_many(&WholeBackward { kind: self.kind.clone(), wanted }, inputs))
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(self.kind.compose(inputs)?)
    }
}

impl<K: Composite> Op for WholeBackward<K>
where
    Self: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shape = |input: usize| if self.wanted[input] { inputs[1 + input].shape().clone() } else { [0].into() };
        Ok((0..3).map(|input| Output::new(shape(input), inputs[0].dtype)).collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        Ok(Some(inputs[0].pulled_back(&|inputs| self.kind.compose(inputs), &inputs[1..], &self.wanted)?.into()))
    }
}
