//! What the optimizers' steps share when they are captured in a graph.

use super::{Optimizer, Settings, Slot};
use crate::base::{DType, Result, ensure};
use crate::dispatch::capture;
use crate::ops::optim::commit;
use crate::ops::public::choose;
use crate::tensor::Tensor;
use crate::value::{Dict, Value};

/// The optimizers whose numbers are fed to a graph.
const CAPTURABLE: [&str; 3] = ["SGD", "Adam", "AdamW"];

fn members(optimizer: &Optimizer) -> Result<Vec<(Tensor, Dict)>> {
    let with_state = |parameter: Tensor| (parameter.clone(), optimizer.state_of(&parameter));
    Ok(optimizer.parameters()?.into_iter().map(with_state).collect())
}

/// Lets an optimizer step once in this capture, if `algorithm` can, and keeps replays from outliving its groups.
pub(super) fn admit(optimizer: &Optimizer, algorithm: Option<&str>) -> Result<()> {
    ensure!(
        algorithm.is_some_and(|name| CAPTURABLE.contains(&name)),
        Unsupported,
        "only the steps of SGD, Adam and AdamW can be captured in a graph; step this one between replays"
    );
    ensure!(capture::note((optimizer.id(), 0), None)?, Unsupported, "a graph can hold only one step of an optimizer");
    let (optimizer, groups, captured) = (optimizer.clone(), optimizer.param_groups(), members(optimizer)?);
    capture::before_replay(move || {
        let (present_groups, present) = (optimizer.param_groups(), members(&optimizer)?);
        let is_unchanged = (present_groups.len(), present.len()) == (groups.len(), captured.len())
            && present_groups.iter().zip(&groups).all(|(now, then)| now.is_same(then))
            && present.iter().zip(&captured).all(|(now, then)| now.0.is_same(&then.0) && now.1.is_same(&then.1));
        ensure!(is_unchanged, Argument, "the optimizer's parameters or their state have been replaced; capture again");
        Ok(())
    })
}

/// Refuses replays once `form`, which is what decides the ops of a group's step, has changed.
pub(super) fn keep_form<T: PartialEq + Send + Sync + 'static>(
    group: &Settings,
    form: fn(&Settings) -> Result<T>,
) -> Result<()> {
    let (group, captured) = (group.clone(), form(group)?);
    capture::before_replay(move || {
        ensure!(
            form(&group)? == captured,
            Argument,
            "one of the optimizer's switches has changed, or its momentum or weight decay to or from 0; capture again"
        );
        Ok(())
    })
}

/// A tensor of state, which starts as zeros once, and not in each replay.
pub(super) fn buffer(slot: &Slot, name: &'static str) -> Result<Tensor> {
    let buffer = capture::outside_capture(|| slot.buffer(name, 0.0))?;
    let (state, captured) = (slot.state.clone(), buffer.clone());
    capture::before_replay(move || {
        let is_kept = matches!(state.field(name), Some(Value::Tensor(present)) if present.is_same(&captured));
        ensure!(is_kept, Argument, "the optimizer's {name} has been replaced, as by load_state_dict; capture again");
        Ok(())
    })?;
    Ok(buffer)
}

/// Has each replay count the step, unless it is skipped. The result gives the number of the next step, from 1.
pub(super) fn count_steps(slot: &Slot) -> Result<impl Fn() -> Result<f64> + Send + Sync + use<>> {
    slot.step_count()?;
    let (counted, state, skip) = (Settings(slot.state.clone()), Settings(slot.state.clone()), capture::skip_flag()?);
    capture::after_replay(move || match skip.as_ref().map_or(Ok(false), |skip| skip.read())? {
        true => Ok(()),
        false => counted.get::<Tensor>("step")?.add_(1.0).map(drop),
    })?;
    Ok(move || Ok(state.get::<Tensor>("step")?.item::<f64>()? + 1.0))
}

/// A tensor in float32, which is the precision of the numbers that are fed.
pub(super) fn widened(tensor: &Tensor) -> Result<Tensor> {
    ensure!(tensor.dtype() != DType::Float64, Unsupported, "a step of float64 parameters cannot be captured");
    tensor.to_dtype(DType::Float32)
}

/// Writes a step's results, except in the replays that a gradient scaler skips.
pub(super) fn commit_unless_skipped(changes: Vec<(&Tensor, Tensor)>) -> Result<()> {
    let Some(skip) = capture::skip_flag()? else { return commit(changes) };
    changes.into_iter().try_for_each(|(old, new)| old.copy_(&choose(&skip.tensor, old, new)?).map(drop))
}
