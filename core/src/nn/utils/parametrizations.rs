//! Weight and spectral normalization, as parametrizations.

use super::normalized::{
    as_matrix, check_iterations, first_vectors, iterate, output_dim, over_singular_value, slice_norms, with_lengths,
};
use super::parametrize::register;
use crate::base::{Result, options, wrap_dim};
use crate::nn::{Layer, Module};
use crate::ops::normalize;
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::{Arguments, Object, Value};

struct WeightNorm(i64);

impl Layer for WeightNorm {
    fn class_name(&self) -> &str {
        "_WeightNorm"
    }

    fn forward(&self, _: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let [lengths, direction] = arguments.tensors(["weight_g", "weight_v"])?;
        with_lengths(lengths, direction, self.0).map(Value::from)
    }
}

/// Trains the tensor `name` as a direction and a length for each slice along `dim`, or one length if that is `None`.
pub fn weight_norm(module: &Module, name: &str, dim: impl Into<Option<i64>>) -> Result<()> {
    let dim = dim.into().unwrap_or(-1);
    let step = Module::with_layer(WeightNorm(dim));
    let split = move |arguments: Arguments<'_>| {
        let [weight] = arguments.tensors(["weight"])?;
        Ok((slice_norms(weight, dim)?, weight).into())
    };
    step.set_attribute("right_inverse", Object::function(split))?;
    register(module, name, &step, false)
}

options! {
    /// The options of [`spectral_norm`].
    pub struct SpectralNormOptions {
        /// How often each use in training mode improves the estimate.
        n_power_iterations: usize = 1,
        /// The least norm that is divided by.
        eps: f64 = 1e-12,
        /// The dimension of the outputs. If absent it is 1 for a transposed convolution, and else 0.
        dim: Option<i64> = None,
    }
}

/// The iterations that give a new layer a good estimate.
const FIRST_ITERATIONS: usize = 15;

fn spectrally_normalized(step: &Module, weight: &Tensor) -> Result<Tensor> {
    let eps = step.get("eps")?;
    if weight.dim() == 1 {
        return normalize(weight, 2.0, 0, eps);
    }
    let (matrix, left, right) = (as_matrix(weight, step.get("dim")?)?, step.tensor("_u")?, step.tensor("_v")?);
    if step.training() {
        iterate(&matrix, [&left, &right], step.get("n_power_iterations")?, eps)?;
    }
    over_singular_value(weight, &matrix, [&left, &right])
}

/// Divides the tensor `name` by its largest singular value, which power iteration estimates.
pub fn spectral_norm(module: &Module, name: &str, options: SpectralNormOptions) -> Result<()> {
    let SpectralNormOptions { n_power_iterations, eps, dim } = options;
    check_iterations(n_power_iterations)?;
    let (weight, step) = (module.tensor(name)?, Module::new("_SpectralNorm", spectrally_normalized));
    let dim = wrap_dim(output_dim(module, dim), weight.dim())? as i64;
    step.set_attribute("dim", dim)?;
    step.set_attribute("eps", eps)?;
    step.set_attribute("n_power_iterations", n_power_iterations)?;
    step.set_attribute("right_inverse", Object::function(|given| Ok(given.tensors(["value"])?[0].into())))?;
    if weight.dim() != 1 {
        let matrix = as_matrix(&weight.detach(), dim)?;
        let [left, right] = first_vectors(&matrix, eps)?;
        iterate(&matrix, [&left, &right], FIRST_ITERATIONS, eps)?;
        step.register_buffer("_u", left, true)?;
        step.register_buffer("_v", right, true)?;
    }
    register(module, name, &step, true)
}

pub(super) mod rows {
    use super::*;

    family! {
        /// Trains a weight as a direction and a length for each slice along `dim`, or one length if that is None.
        /// The module also loads state dicts of the older `nn.utils.weight_norm`.
        /// >>> nn.utils.parametrizations.weight_norm(nn.Linear(2, 3)).state_dict().keys()
        ["torch.nn.utils.parametrizations"] fn weight_norm(module: Module, name: String = "weight", dim: Option<i64> = 0)
            => weight_norm(&module, &name, dim).map(|()| module);
        /// Divides a weight by its largest singular value, whose estimate each use in training mode improves.
        /// >>> nn.utils.parametrizations.spectral_norm(nn.Linear(2, 3)).weight
        ["torch.nn.utils.parametrizations"] fn spectral_norm(
            module: Module, name: String = "weight", n_power_iterations: usize = 1, eps: f64 = 1e-12,
            dim: Option<i64> = None,
        ) => spectral_norm(&module, &name, SpectralNormOptions { n_power_iterations, eps, dim }).map(|()| module);
    }
}
