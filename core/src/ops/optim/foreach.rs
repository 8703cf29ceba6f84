//! Ops on lists of tensors, each of which a card does in one launch. The tensors of a list have one dtype.

use super::sgd::SgdStep;
use crate::base::{DType, Device, DeviceType, Result, ensure};
use crate::dispatch::{Inferred, Op, Output, Tensors, call, call_updating, decomposed};
use crate::ops::operand::require_float;
use crate::ops::public::stack;
use crate::signature::family;
use crate::tensor::{Tensor, TensorData};

/// The longest list. It is torch_npu's limit for the operators that take two lists and write a third.
const LONGEST: usize = 24;

/// The vector norm of each input, as one vector.
#[derive(Clone)]
pub struct ForeachNorm {
    /// The norm's order.
    pub order: f64,
}

/// Multiplies each input but the last, in place, by that one's single element.
#[derive(Clone)]
pub struct ForeachMul;

/// Sets each input to zero.
#[derive(Clone)]
pub struct ForeachZero;

/// From gradients, a 0-dim float32 flag and a 0-dim float32 factor: sets the flag to 1 if any gradient is infinite or
/// NaN, and multiplies the gradients by the factor.
#[derive(Clone)]
pub struct ForeachUnscale;

/// An [`SgdStep`] for each of several parameters. The inputs are those, then their buffers if any, then their gradients.
#[derive(Clone)]
pub struct ForeachSgd(pub SgdStep);

impl ForeachSgd {
    /// The parameters, the buffers and the gradients.
    pub fn lists<'a, T>(&self, inputs: &'a [T]) -> [&'a [T]; 3] {
        let count = inputs.len() / if self.0.momentum == 0.0 { 2 } else { 3 };
        [&inputs[..count], &inputs[count..inputs.len() - count], &inputs[inputs.len() - count..]]
    }
}

fn in_place(written: &[TensorData]) -> Result<Inferred> {
    Ok(written.iter().map(|tensor| Output::like(tensor).constant()).collect())
}

impl Op for ForeachNorm {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        Ok(Output::new([inputs.len()], inputs[0].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let norms = inputs.iter().map(|input| input.vector_norm(self.order, (), false));
        decomposed(stack(&norms.collect::<Result<Vec<_>>>()?, 0)?)
    }
}

impl Op for ForeachMul {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        in_place(&inputs[..inputs.len() - 1])
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let (tensors, factor) = (&inputs[..inputs.len() - 1], inputs[inputs.len() - 1]);
        tensors.iter().try_for_each(|tensor| tensor.mul_(factor).map(drop)).map(|()| true)
    }
}

impl Op for ForeachZero {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        in_place(inputs)
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        inputs.iter().try_for_each(|tensor| tensor.zero_().map(drop)).map(|()| true)
    }
}

impl Op for ForeachUnscale {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        in_place(&inputs[..inputs.len() - 1])
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let [grads @ .., found, factor] = inputs else { return Ok(false) };
        // Zero times a number is zero, unless the number is not finite.
        let probes = grads.iter().map(|grad| grad.mul(0)?.sum()).collect::<Result<Vec<_>>>()?;
        found.masked_fill_(&stack(&probes, 0)?.sum()?.isnan()?, 1)?;
        grads.iter().try_for_each(|grad| grad.mul_(*factor).map(drop)).map(|()| true)
    }
}

impl Op for ForeachSgd {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let [parameters, buffers, grads] = self.lists(inputs);
        for (at, (parameter, grad)) in parameters.iter().zip(grads).enumerate() {
            let own: Vec<_> = [parameter].into_iter().chain(buffers.get(at)).chain([grad]).cloned().collect();
            self.0.infer(&own)?;
            ensure!(parameter.dtype == parameters[0].dtype, DType, "the parameters of one list need one dtype");
        }
        in_place(&inputs[..inputs.len() - grads.len()])
    }

    fn decompose_in_place(&self, inputs: &[&Tensor]) -> Result<bool> {
        let [parameters, buffers, grads] = self.lists(inputs);
        for (at, (parameter, grad)) in parameters.iter().zip(grads).enumerate() {
            let own: Vec<_> = [parameter].into_iter().chain(buffers.get(at)).chain([grad]).copied().collect();
            call_updating(&self.0, &own, own.len() - 1)?;
        }
        Ok(true)
    }
}

/// The items in lists that one op takes, by the device and dtype of each one's tensor. Off a card each is alone.
pub(crate) fn lists_of<T>(items: &[T], tensor: impl Fn(&T) -> &Tensor) -> Vec<Vec<&T>> {
    let (mut lists, mut open) = (Vec::<Vec<&T>>::new(), Vec::<((Device, DType), usize)>::new());
    for item in items {
        let kind = (tensor(item).device(), tensor(item).dtype());
        open.retain(|&(_, list)| lists[list].len() < LONGEST);
        match open.iter().find(|entry| entry.0 == kind) {
            Some(&(_, list)) => lists[list].push(item),
            None => {
                open.extend((kind.0.device_type() == DeviceType::Npu).then_some((kind, lists.len())));
                lists.push(vec![item]);
            }
        }
    }
    lists
}

/// Every tensor's norm, as vectors on the tensors' devices.
pub(crate) fn norms(tensors: &[Tensor], order: f64) -> Result<Vec<Tensor>> {
    let of_list = |list: Vec<&Tensor>| match list[..] {
        [alone] => alone.vector_norm(order, (), false)?.unsqueeze(0),
        _ => call(&ForeachNorm { order }, &list),
    };
    lists_of(tensors, |tensor| tensor).into_iter().map(of_list).collect()
}

/// Multiplies every tensor by a 0-dim one.
pub(crate) fn multiply_all(tensors: &[Tensor], factor: &Tensor) -> Result<()> {
    let mut wide = None;
    lists_of(tensors, |tensor| tensor).into_iter().try_for_each(|list| {
        let factor = factor.to(list[0].device())?;
        if list.len() == 1 {
            return list[0].mul_(factor).map(drop);
        }
        // A card takes bfloat16's factor as float32, which need not be made for each list.
        let factor = match wide.take().filter(|wide: &Tensor| wide.device() == factor.device()) {
            _ if factor.dtype() != DType::BFloat16 => factor,
            known => wide.insert(known.map_or_else(|| factor.float(), Ok)?).clone(),
        };
        call_updating(&ForeachMul, &[&list[..], &[&factor]].concat(), list.len())
    })
}

pub(crate) fn zero_all(tensors: &[Tensor]) -> Result<()> {
    lists_of(tensors, |tensor| tensor).into_iter().try_for_each(|list| match list[..] {
        [alone] => alone.zero_().map(drop),
        _ => call_updating(&ForeachZero, &list, list.len()),
    })
}

/// Multiplies every gradient by a 0-dim float32 that `factor` makes for its device.
///
/// It gives a 0-dim float32 for each device, which is 1 if a gradient there was infinite or NaN, and otherwise 0.
pub(crate) fn unscale_all(grads: &[Tensor], factor: impl Fn(Device) -> Result<Tensor>) -> Result<Vec<Tensor>> {
    let mut by_device: Vec<[Tensor; 2]> = Vec::new();
    for list in lists_of(grads, |grad| grad) {
        let device = list[0].device();
        if by_device.iter().all(|[found, _]| found.device() != device) {
            let factor = factor(device)?;
            by_device.push([factor.zeros_like()?, factor]);
        }
        for [found, factor] in by_device.iter().filter(|[found, _]| found.device() == device) {
            call_updating(&ForeachUnscale, &[&list[..], &[found, factor]].concat(), list.len() + 1)?;
        }
    }
    Ok(by_device.into_iter().map(|[found, _]| found).collect())
}

family! {
    ops: [
        ForeachNorm = "foreach_norm", ForeachMul = "foreach_mul", ForeachZero = "foreach_zero",
        ForeachUnscale = "foreach_unscale", ForeachSgd = "foreach_sgd",
    ];
}
