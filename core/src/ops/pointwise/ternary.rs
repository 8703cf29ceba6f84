//! Arithmetic on three operands in one pass. The gradients come from the decompositions.

use super::binary::scaled;
use super::select::choose;
use crate::base::{DType, Result, Scalar, ensure, named};
use crate::dispatch::{Inferred, Op, Output, Registered, Tensors, call, call_in_place, decomposed, overwrite_with};
use crate::ops::operand::{Domain, Operand, common_dtype, require_float};
use crate::signature::family;
use crate::tensor::{Tensor, TensorData};

/// The point a fraction of the way from input 0 to input 1, exact at both ends.
#[derive(Clone)]
pub struct Lerp {
    /// The fraction; if absent, input 2 holds it.
    pub weight: Option<f64>,
}

impl Op for Lerp {
    const TAKES_HOST_SCALARS: bool = true;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let dtype = inputs[0].dtype;
        require_float(dtype)?;
        for other in inputs.iter().map(TensorData::dtype) {
            ensure!(
                other == dtype,
                DType,
                "its tensors must have one dtype, not {dtype} and {other}; convert with to()"
            );
        }
        Ok(Output::broadcast(inputs, dtype)?.into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].in_wide_dtype(|start| {
            let end = inputs[1].to_dtype(start.dtype())?;
            let span = end.sub(start)?;
            match self.weight {
                Some(weight) if weight.abs() < 0.5 => start.add_scaled(span, weight),
                Some(weight) => end.add_scaled(span, weight - 1.0),
                None => {
                    let weight = inputs[2].to_dtype(start.dtype())?;
                    let near_start = weight.abs()?.lt(0.5)?;
                    choose(&near_start, start, end)? + (span * choose(&near_start, &weight, weight.sub(1)?))
                }
            }
        })?)
    }
}

fn lerp(
    start: &Tensor,
    end: &Tensor,
    weight: Operand<'_>,
    run: fn(&Lerp, &[&Tensor]) -> Result<Tensor>,
) -> Result<Tensor> {
    let op = Lerp { weight: weight.number().map(Scalar::to_f64) };
    match weight.tensor() {
        None => run(&op, &[start, end]),
        Some(weight) if weight.dim() == 0 => run(&op, &[start, end, &weight.to_dtype(start.dtype())?]),
        Some(weight) => run(&op, &[start, end, weight]),
    }
}

/// `input 0 + value * input 1 * input 2`, or with a division by input 2.
#[derive(Clone)]
pub struct ScaledUpdate<const DIVIDES: bool> {
    /// An int for integer tensors.
    pub value: Scalar,
}

/// `input 0 + value * input 1 * input 2`
pub type Addcmul = ScaledUpdate<false>;
/// `input 0 + value * input 1 / input 2`
pub type Addcdiv = ScaledUpdate<true>;

impl<const DIVIDES: bool> Op for ScaledUpdate<DIVIDES>
where
    Self: Registered,
{
    const TAKES_HOST_SCALARS: bool = true;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::broadcast(inputs, Self::DOMAIN.resolve(inputs[0].dtype)?)?.into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].in_wide_dtype(|x| {
            let (left, right) = (scaled(&inputs[1].to_dtype(x.dtype())?, self.value)?, inputs[2].to_dtype(x.dtype())?);
            x + if DIVIDES { left / right } else { left * right }
        })?)
    }
}

impl<const DIVIDES: bool> ScaledUpdate<DIVIDES>
where
    Self: Registered,
{
    const DOMAIN: Domain = if DIVIDES { Domain::Floats } else { Domain::Numbers };

    fn apply(inputs: [&Tensor; 3], value: Scalar) -> Result<Tensor> {
        named(Self::NAME, || {
            let (dtype, value) = promote(inputs, value, Self::DOMAIN)?;
            let [x, a, b] = inputs.map(|input| input.to_dtype(dtype));
            call(&Self { value }, &[&x?, &a?, &b?])
        })
    }

    fn apply_in_place(inputs: [&Tensor; 3], value: Scalar) -> Result<Tensor> {
        named(Self::NAME, || {
            let (dtype, value) = promote(inputs, value, Self::DOMAIN)?;
            match inputs.iter().all(|input| input.dtype() == dtype) {
                true => call_in_place(&Self { value }, &inputs),
                false => overwrite_with(&inputs, |inputs| Self::apply([inputs[0], inputs[1], inputs[2]], value)),
            }
        })
    }
}

/// The dtype that the inputs are converted to, and the factor in the precision that goes with it.
fn promote(inputs: [&Tensor; 3], value: Scalar, domain: Domain) -> Result<(DType, Scalar)> {
    let operands = inputs.map(Operand::from);
    domain.resolve(inputs[1].dtype().promote(inputs[2].dtype()))?;
    let dtype = common_dtype(&operands.each_ref());
    Ok((dtype, value.checked_cast(dtype.widened())?))
}

impl Tensor {
    /// `self + value * tensor1 * tensor2`, element by element.
    pub fn addcmul(&self, tensor1: &Self, tensor2: &Self, value: impl Into<Scalar>) -> Result<Self> {
        Addcmul::apply([self, tensor1, tensor2], value.into())
    }

    /// [`Tensor::addcmul`] in place.
    pub fn addcmul_(&self, tensor1: &Self, tensor2: &Self, value: impl Into<Scalar>) -> Result<Self> {
        Addcmul::apply_in_place([self, tensor1, tensor2], value.into())
    }

    /// `self + value * tensor1 / tensor2`, element by element.
    pub fn addcdiv(&self, tensor1: &Self, tensor2: &Self, value: impl Into<Scalar>) -> Result<Self> {
        Addcdiv::apply([self, tensor1, tensor2], value.into())
    }

    /// [`Tensor::addcdiv`] in place.
    pub fn addcdiv_(&self, tensor1: &Self, tensor2: &Self, value: impl Into<Scalar>) -> Result<Self> {
        Addcdiv::apply_in_place([self, tensor1, tensor2], value.into())
    }

    /// `self + weight * (end - self)`, element by element.
    pub fn lerp<'a>(&self, end: &Self, weight: impl Into<Operand<'a>>) -> Result<Self> {
        lerp(self, end, weight.into(), call)
    }

    /// [`Tensor::lerp`] in place.
    pub fn lerp_<'a>(&self, end: &Self, weight: impl Into<Operand<'a>>) -> Result<Self> {
        lerp(self, end, weight.into(), call_in_place)
    }
}

family! {
    ops: [Lerp = "lerp", Addcmul = "addcmul", Addcdiv = "addcdiv"];

    /// `input + weight * (end - input)`, element by element.
    /// >>> torch.zeros(3).lerp(torch.arange(3.0), 0.25)
    [torch, Tensor] fn lerp(input: Tensor, end: Tensor, weight: Operand) => input.lerp(&end, weight);
    /// `lerp` in place.
    /// >>> torch.zeros(3).lerp_(torch.arange(3.0), 0.25)
    [Tensor] fn lerp_(input: Tensor, end: Tensor, weight: Operand) => input.lerp_(&end, weight);
    /// `input + value * tensor1 * tensor2`, element by element.
    /// >>> torch.ones(3).addcmul(torch.arange(3.0), torch.arange(3.0), value=0.5)
    [torch, Tensor] fn addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor; value: Scalar = 1)
        => input.addcmul(&tensor1, &tensor2, value);
    /// `addcmul` in place.
    /// >>> torch.ones(3).addcmul_(torch.arange(3.0), torch.arange(3.0))
    [Tensor] fn addcmul_(input: Tensor, tensor1: Tensor, tensor2: Tensor; value: Scalar = 1)
        => input.addcmul_(&tensor1, &tensor2, value);
    /// `input + value * tensor1 / tensor2`, element by element.
    /// >>> torch.ones(3).addcdiv(torch.arange(3.0), torch.tensor(2.0), value=-1)
    [torch, Tensor] fn addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor; value: Scalar = 1)
        => input.addcdiv(&tensor1, &tensor2, value);
    /// `addcdiv` in place.
    /// >>> torch.ones(3).addcdiv_(torch.arange(3.0), torch.tensor(2.0))
    [Tensor] fn addcdiv_(input: Tensor, tensor1: Tensor, tensor2: Tensor; value: Scalar = 1)
        => input.addcdiv_(&tensor1, &tensor2, value);
}
