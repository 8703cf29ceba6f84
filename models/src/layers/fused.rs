//! Fused ops in place of the layers that they cover, unless a layer has been hooked or replaced.

use mindtorch::nn::functional::{add_rms_norm, swiglu};
use mindtorch::nn::{Field, Module};
use mindtorch::{Result, Tensor};

/// Whether a module is the library's layer of this class, and only that.
pub(crate) fn is_plain(module: &Module, class: &str) -> bool {
    module.class_name() == class && module.is_plain()
}

/// `activation(gate) * up`
pub(crate) fn gated(activation: &Module, gate: &Tensor, up: &Tensor) -> Result<Tensor> {
    match is_plain(activation, "SiLU") && (gate.dtype(), gate.shape()) == (up.dtype(), up.shape()) {
        true => swiglu(gate, up),
        false => activation.forward(gate)?.mul(up),
    }
}

/// The norm of `residual + update`, and that sum.
pub(crate) fn add_and_norm(norm: &Module, residual: &Tensor, update: &Tensor) -> Result<(Tensor, Tensor)> {
    let weight = if is_plain(norm, "RMSNorm") { Option::<Tensor>::load(norm, "weight")? } else { None };
    if let Some(weight) = weight.filter(|weight| weight.dim() == 1) {
        return add_rms_norm(residual, update, &weight, Field::load(norm, "eps")?);
    }
    let sum = residual.add(update)?;
    Ok((norm.forward(&sum)?, sum))
}
