//! Choosing elements by a mask.

use smallvec::smallvec;

use crate::base::{DType, DeviceType, Result, Scalar, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, call_in_place, decomposed, first_grad, overwrite_with};
use crate::ops::operand::{Operand, common_dtype};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Input 1 where the bool input 0 is true, and input 2 elsewhere. All three broadcast.
#[derive(Clone)]
pub struct Where;

impl Op for Where {
    const TAKES_HOST_SCALARS: bool = true;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let mask = inputs[0].dtype;
        ensure!(mask == DType::Bool, DType, "the mask must be a bool tensor, not {mask}; convert with bool()");
        Ok(Output::broadcast(inputs, inputs[1].dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.input_if(0, true))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, mask) = (step.grad()?, step.input(0)?);
        Ok(smallvec![
            None,
            step.if_needed(1, || choose(&mask, grad, 0))?,
            step.if_needed(2, || choose(&mask, 0, grad))?
        ])
    }
}

/// Floats, with this number wherever the bool input 1 is true. Only a card gains by it, so [`Where`] serves elsewhere.
#[derive(Clone)]
pub struct MaskedFill(pub Scalar);

impl MaskedFill {
    fn on_card(input: &Tensor, mask: &Tensor, value: &Operand<'_>) -> Result<Option<Self>> {
        let (device, dtype) = (input.device(), input.dtype());
        let is_apt = device.device_type() == DeviceType::Npu && dtype.is_floating_point();
        let number = value.number().filter(|_| is_apt && (mask.device(), mask.dtype()) == (device, DType::Bool));
        number.map(|number| number.checked_cast(dtype).map(|_| Self(number))).transpose()
    }
}

impl Op for MaskedFill {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::broadcast(inputs, inputs[0].dtype)?.into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.input_if(1, true))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(step.grad()?.masked_fill(&step.input(1)?, 0)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let value = Operand::from(self.0).to_tensor(inputs[0].dtype(), inputs[0].device())?;
        decomposed(call(&Where, &[inputs[1], &value, inputs[0]])?)
    }
}

/// `if_true` where `condition` holds and `if_false` elsewhere: PyTorch's `where`, which is a keyword in Rust.
#[doc(alias = "where")]
pub fn choose<'t, 'f>(
    condition: &Tensor,
    if_true: impl Into<Operand<'t>>,
    if_false: impl Into<Operand<'f>>,
) -> Result<Tensor> {
    let (if_true, if_false) = (if_true.into(), if_false.into());
    let (dtype, device) = (common_dtype(&[&if_true, &if_false]), condition.device());
    // A float that is out of range becomes infinite, but an integer would wrap around.
    for number in [if_true.number(), if_false.number()].into_iter().flatten().filter(|_| !dtype.is_inexact()) {
        named("where", || number.checked_cast(dtype))?;
    }
    call(&Where, &[condition, &if_true.to_tensor(dtype, device)?, &if_false.to_tensor(dtype, device)?])
}

impl Tensor {
    /// A copy with `value`, a number or a 0-dim tensor, wherever `mask` is true.
    pub fn masked_fill<'a>(&self, mask: &Self, value: impl Into<Operand<'a>>) -> Result<Self> {
        let (value, dtype) = (value.into(), self.dtype());
        named("masked_fill", || {
            if let Some(op) = MaskedFill::on_card(self, mask, &value)? {
                return call(&op, &[self, mask]);
            }
            if let Some(number) = value.number() {
                number.checked_cast(dtype)?;
            }
            let value = value.to_tensor(dtype, self.device())?;
            ensure!(value.dim() == 0, Shape, "the value must be a number or a 0-dim tensor, not {}", value.shape());
            call(&Where, &[mask, &value, self])
        })
    }

    /// [`Tensor::masked_fill`] in place.
    pub fn masked_fill_<'a>(&self, mask: &Self, value: impl Into<Operand<'a>>) -> Result<Self> {
        let value = value.into();
        named("masked_fill", || match MaskedFill::on_card(self, mask, &value)? {
            Some(op) => call_in_place(&op, &[self, mask]),
            None => overwrite_with(&[self, mask], |inputs| inputs[0].masked_fill(inputs[1], value)),
        })
    }
}

family! {
    ops: [Where = "where", MaskedFill = "masked_fill"];

    /// `input` where `condition` holds, and `other` elsewhere.
    /// >>> torch.where(torch.arange(4) > 1, 1.0, -1.0)
    [torch] fn where(condition: Tensor, input: Operand, other: Operand) => choose(&condition, input, other);
    /// The positions where `condition` holds, one tensor per dimension.
    /// >>> torch.where(torch.arange(4) > 1)
    [torch] fn where(condition: Tensor) => condition.nonzero_columns().map(crate::Value::tuple);
    /// This tensor where `condition` holds, and `other` elsewhere.
    /// >>> torch.arange(4).where(torch.arange(4) > 1, 0)
    [Tensor] fn where(input: Tensor, condition: Tensor, other: Operand) => choose(&condition, input, other);
    /// A copy with `value` wherever `mask` is true.
    /// >>> torch.ones(3).masked_fill(torch.tensor([True, False, True]), -1)
    [torch, Tensor] fn masked_fill(input: Tensor, mask: Tensor, value: Operand) => input.masked_fill(&mask, value);
    /// `masked_fill` in place.
    /// >>> torch.ones(3).masked_fill_(torch.tensor([True, False, True]), -1)
    [Tensor] fn masked_fill_(input: Tensor, mask: Tensor, value: Operand) => input.masked_fill_(&mask, value);
}
