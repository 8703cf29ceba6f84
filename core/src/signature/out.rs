//! `out=`, which every function of `torch` that gives tensors takes: its results are copied into the caller's.

use super::{Signature, call_overloads};
use crate::base::{Layout, Result, bail, ensure, warn_once};
use crate::dispatch::autocast;
use crate::tensor::{Tensor, is_grad_enabled};
use crate::value::{Arguments, Named, Value};

const OWNERS: [&str; 5] = ["torch", "torch.fft", "torch.linalg", "torch.nn.functional", "torch.special"];

/// Makes a call that fits no row as it is, if its `out` may be the reason.
#[cold]
pub(super) fn call_with_out(overloads: &[&'static Signature], arguments: Arguments<'_>) -> Option<Result<Value>> {
    let row = overloads.iter().find(|row| row.owners.iter().any(|owner| OWNERS.contains(owner)))?;
    let position = arguments.keywords.iter().position(|(keyword, _)| keyword == "out")?;
    let mut keywords = arguments.keywords.to_vec();
    let out = keywords.remove(position).1.into_plain();
    if let Value::Tensor(out) = &out {
        // A function that can be told its result's dtype or device, as `zeros` and `sum` can, follows `out`.
        for (name, value) in [("dtype", Value::from(out.dtype())), ("device", out.device().into())] {
            let is_open = |row: &&Signature| {
                let mut parameters = row.parameters.iter().enumerate();
                parameters.any(|(at, own)| own.name == name && (own.keyword_only || at >= arguments.positional.len()))
            };
            if overloads.iter().all(is_open) && keywords.iter().all(|(keyword, _)| keyword != name) {
                keywords.push((name.into(), value));
            }
        }
    }
    let call = || call_overloads(overloads, Arguments { positional: arguments.positional, keywords: &keywords });
    if matches!(out, Value::None) {
        return Some(call());
    }
    let _exact = autocast::suspend();
    Some(call().and_then(|result| deliver(result, &out).map_err(|error| error.in_users_call(row.name()))))
}

fn items(value: &Value) -> Vec<&Value> {
    match value {
        Value::List(items) | Value::Tuple(items) => items.iter().collect(),
        Value::Named(named) => named.fields.iter().map(|(_, item)| item).collect(),
        one => vec![one],
    }
}

/// Gives `result` with the tensors of `out` in place of its own. Nothing is written unless all of them fit.
fn deliver(result: Value, out: &Value) -> Result<Value> {
    let (results, outs, mut pairs) = (items(&result), items(out), Vec::new());
    ensure!(results.len() == outs.len(), Argument, "out needs {} tensors, not {}", results.len(), outs.len());
    for pair in results.into_iter().zip(outs.iter().copied()) {
        let (Value::Tensor(result), Value::Tensor(out)) = pair else {
            bail!(
                Argument,
                "out takes tensors into tensors, not this {} into this {}",
                pair.0.type_name(),
                pair.1.type_name()
            );
        };
        let is_tracked = is_grad_enabled() && (result.requires_grad() || out.requires_grad());
        ensure!(!is_tracked, Autograd, "no gradient passes through out=, but a tensor requires one; leave out= away");
        let (dtype, device) = (result.dtype(), result.device());
        ensure!(dtype.can_cast(out.dtype()), DType, "a {dtype} result cannot be written into a {} out", out.dtype());
        ensure!(device.mixes_with(out.device()), Device, "the result is on {device}, but out is on {}", out.device());
        pairs.push((result, out));
    }
    for (result, out) in pairs {
        resize(out, result)?;
        out.copy_(result)?;
    }
    let outs = outs.into_iter().cloned();
    Ok(match &result {
        Value::Named(Named { type_name, fields }) => {
            Value::Named(Named { type_name, fields: fields.iter().map(|field| field.0).zip(outs).collect() })
        }
        Value::Tensor(_) => outs.into_iter().next().into(),
        _ => Value::tuple(outs),
    })
}

/// Gives `out` the shape of `result`, in its own storage if that is large enough.
fn resize(out: &Tensor, result: &Tensor) -> Result<()> {
    let (own, shape) = (out.shape(), result.shape());
    if own == shape {
        return Ok(());
    }
    if own.numel() > 0 {
        warn_once("an out= tensor was resized to its result's shape; give it that shape, or no elements".to_owned());
    }
    let layout = Layout::contiguous(shape.clone()).at(out.storage_offset());
    out.set_data(&out.detach().with_layout(&layout).or_else(|_| out.new_zeros(shape))?)
}
