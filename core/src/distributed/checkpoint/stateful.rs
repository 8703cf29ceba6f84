//! The objects that a checkpoint keeps the state of.

use std::sync::Arc;

use crate::amp::GradScaler;
use crate::base::{Result, error};
use crate::nn::Module;
use crate::optim::Optimizer;
use crate::optim::lr_scheduler::LRScheduler;
use crate::signature::FromValue;
use crate::value::{Dict, Value};

/// How deeply lists and dicts may nest.
pub(super) const MAX_NESTING: usize = 32;

/// What `state_dict()` gives, if the value has one.
pub(super) fn state_of(value: &Value) -> Result<Option<Value>> {
    let Value::Object(object) = value else { return Ok(None) };
    Ok(if let Some(own) = object.call_own_method("state_dict", &[])? {
        Some(own.into_plain())
    } else if let Some(module) = Module::from_value(value)? {
        Some(module.state_dict().into())
    } else if let Some(optimizer) = Optimizer::from_value(value)? {
        Some(optimizer.state_dict()?.into())
    } else if let Some(schedule) = LRScheduler::from_value(value)? {
        Some(schedule.state_dict().into())
    } else {
        Arc::<GradScaler>::from_value(value)?.map(|scaler| scaler.state_dict().into())
    })
}

/// The tensors that show how the value's state is to be split. A new optimizer has no state, but has its parameters.
pub(super) fn pattern_of(value: &Value) -> Result<Option<Value>> {
    let Some(optimizer) = Optimizer::from_value(value)? else { return state_of(value) };
    let parameters: Dict = optimizer.parameters()?.into_iter().enumerate().collect();
    Ok(Some(Dict::from_iter([("state", parameters)]).into()))
}

pub(super) fn restore(value: &Value, state: Value) -> Result<()> {
    if let Value::Object(object) = value
        && object.call_own_method("load_state_dict", std::slice::from_ref(&state))?.is_some()
    {
        return Ok(());
    }
    let state = state.into_dict()?;
    if let Some(module) = Module::from_value(value)? {
        module.load_state_dict(&state, true).map(drop)
    } else if let Some(optimizer) = Optimizer::from_value(value)? {
        optimizer.load_state_dict(&state)
    } else if let Some(schedule) = LRScheduler::from_value(value)? {
        schedule.load_state_dict(&state)
    } else {
        let unable = || error!(Argument, "this {} has no load_state_dict", value.type_name());
        Arc::<GradScaler>::from_value(value)?.ok_or_else(unable)?.load_state_dict(&state)
    }
}
