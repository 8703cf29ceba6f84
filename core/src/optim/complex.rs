//! Complex parameters, which an element-wise method trains as pairs of real ones.

use super::group::Slot;
use crate::base::{Result, ensure};
use crate::value::{Dict, Value};

/// The methods that treat each element by itself.
const ELEMENT_WISE: &[&str] = &["Adadelta", "Adagrad", "Adam", "AdamW", "NAdam", "RAdam", "RMSprop", "SGD"];

pub(super) fn require_support(method: &str, is_complex: bool) -> Result<()> {
    let fits = !is_complex || ELEMENT_WISE.contains(&method);
    ensure!(fits, DType, "it does not train complex parameters; make them real, and use view_as_complex()");
    Ok(())
}

/// Has `update` step real views of a complex parameter, its gradient and its state, which stays complex.
pub(super) fn step_as_reals(slot: &Slot, update: impl FnOnce(Slot) -> Result<()>) -> Result<()> {
    let (parameter, state) = (slot.parameter.detach().view_as_real()?, Dict::new());
    for (key, value) in slot.state.items() {
        state.insert(key, if let Value::Tensor(kept) = &value { kept.as_reals()?.into() } else { value });
    }
    let pairs = parameter.shape();
    update(Slot { parameter, grad: slot.grad.detach().view_as_real()?, state: state.clone() })?;
    for (key, value) in state.items() {
        let value = match value {
            Value::Tensor(kept) if kept.shape() == pairs => kept.reals_as(slot.parameter.dtype())?.detach().into(),
            other => other,
        };
        slot.state.insert(key, value);
    }
    Ok(())
}
