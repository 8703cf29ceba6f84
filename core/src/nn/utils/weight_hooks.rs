//! The older `weight_norm` and `spectral_norm`, which compute the weight in a hook before each call.

use std::sync::Arc;

use super::normalized::{
    as_matrix, check_iterations, first_vectors, iterate, output_dim, over_singular_value, slice_norms, with_lengths,
};
use crate::base::{Result, bail};
use crate::nn::module::Attribute;
use crate::nn::{Module, parameter};
use crate::signature::family;
use crate::tensor::{Tensor, no_grad};
use crate::value::{Copier, Object, ObjectType, Value};

/// The module keeps this as an attribute, and its hook acts only while it does. So a deep copy can drop its own.
enum Recipe {
    Lengths { dim: i64 },
    Spectral { dim: i64, iterations: usize, eps: f64 },
}

impl ObjectType for Recipe {
    fn type_name(&self) -> &'static str {
        "WeightHook"
    }

    fn deep_copy(&self, this: &Object, _: &mut Copier) -> Result<Value> {
        Ok(this.clone().into())
    }
}

fn recipe_name(name: &str) -> String {
    format!("_{name}_hook")
}

impl Recipe {
    fn function(&self) -> &'static str {
        if matches!(self, Self::Lengths { .. }) { "weight_norm" } else { "spectral_norm" }
    }

    fn suffixes(&self) -> &'static [&'static str] {
        if matches!(self, Self::Lengths { .. }) { &["g", "v"] } else { &["orig", "u", "v"] }
    }

    fn weight(&self, module: &Module, name: &str, improves: bool) -> Result<Tensor> {
        let part = |suffix: &str| module.tensor(&format!("{name}_{suffix}"));
        match *self {
            Self::Lengths { dim } => with_lengths(&part("g")?, &part("v")?, dim),
            Self::Spectral { dim, iterations, eps } => {
                let (weight, left, right) = (part("orig")?, part("u")?, part("v")?);
                let matrix = as_matrix(&weight, dim)?;
                if improves {
                    iterate(&matrix.detach().t()?, [&right, &left], iterations, eps)?;
                }
                over_singular_value(&weight, &matrix, [&left, &right])
            }
        }
    }

    /// Replaces the parameter `name` by `first`, and from then on by what the recipe computes.
    fn install(self, module: Module, name: String, first: Tensor) -> Result<Module> {
        let recipe = Arc::new(self);
        module.remove_attribute(&name);
        module.set_attribute(&name, first)?;
        module.set_attribute(&recipe_name(&name), Object::from(recipe.clone()))?;
        module.register_forward_pre_hook(move |module, _| {
            if module.get(&recipe_name(&name)).is_ok_and(|present| Arc::ptr_eq(&present, &recipe)) {
                module.set_attribute(&name, recipe.weight(module, &name, module.training())?)?;
            }
            Ok(None)
        });
        Ok(module)
    }
}

fn plain_parameter(module: &Module, name: &str) -> Result<Tensor> {
    match module.attributes().get(name) {
        Some(Attribute::Parameter(Some(weight))) => Ok(weight.clone()),
        _ => bail!(Argument, "{} has no parameter `{name}`, or it is normalized already", module.class_name()),
    }
}

fn weight_norm(module: Module, name: String, dim: i64) -> Result<Module> {
    let weight = plain_parameter(&module, &name)?.detach();
    module.register_parameter(&format!("{name}_g"), parameter(&slice_norms(&weight, dim)?)?)?;
    module.register_parameter(&format!("{name}_v"), parameter(&weight)?)?;
    let recipe = Recipe::Lengths { dim };
    let first = recipe.weight(&module, &name, false)?;
    recipe.install(module, name, first)
}

fn spectral_norm(module: Module, name: String, iterations: usize, eps: f64, dim: Option<i64>) -> Result<Module> {
    check_iterations(iterations)?;
    let (weight, dim) = (plain_parameter(&module, &name)?, output_dim(&module, dim));
    let [left, right] = first_vectors(&as_matrix(&weight.detach(), dim)?, eps)?;
    module.register_parameter(&format!("{name}_orig"), weight.clone())?;
    module.register_buffer(&format!("{name}_u"), left, true)?;
    module.register_buffer(&format!("{name}_v"), right, true)?;
    // Until the first call, initializing the weight initializes its original.
    Recipe::Spectral { dim, iterations, eps }.install(module, name, weight.data())
}

fn remove(module: Module, name: &str, function: &str) -> Result<Module> {
    let Some(recipe) = module.get::<Arc<Recipe>>(&recipe_name(name)).ok().filter(|own| own.function() == function)
    else {
        bail!(Argument, "`{name}` of {} has no {function}", module.class_name());
    };
    let _untracked = no_grad();
    module.register_parameter(name, parameter(&recipe.weight(&module, name, false)?)?)?;
    recipe.suffixes().iter().for_each(|suffix| module.remove_attribute(&format!("{name}_{suffix}")));
    module.remove_attribute(&recipe_name(name));
    Ok(module)
}

family! {
    /// The older form of `parametrizations.weight_norm`, which trains `weight_g` and `weight_v`.
    /// >>> nn.utils.weight_norm(nn.Linear(2, 3)).weight_g
    ["torch.nn.utils"] fn weight_norm(module: Module, name: String = "weight", dim: Option<i64> = 0)
        => weight_norm(module, name, dim.unwrap_or(-1));
    /// Makes the weight that `weight_norm` computes a parameter again.
    /// >>> nn.utils.remove_weight_norm(nn.utils.weight_norm(nn.Linear(2, 3))).weight
    ["torch.nn.utils"] fn remove_weight_norm(module: Module, name: String = "weight")
        => remove(module, &name, "weight_norm");
    /// The older form of `parametrizations.spectral_norm`, which keeps `weight_orig`, `weight_u` and `weight_v`.
    /// >>> nn.utils.spectral_norm(nn.Linear(2, 3)).weight_u
    ["torch.nn.utils"] fn spectral_norm(
        module: Module, name: String = "weight", n_power_iterations: usize = 1, eps: f64 = 1e-12,
        dim: Option<i64> = None,
    ) => spectral_norm(module, name, n_power_iterations, eps, dim);
    /// Makes the weight that `spectral_norm` computes a parameter again.
    /// >>> nn.utils.remove_spectral_norm(nn.utils.spectral_norm(nn.Linear(2, 3))).weight
    ["torch.nn.utils"] fn remove_spectral_norm(module: Module, name: String = "weight")
        => remove(module, &name, "spectral_norm");
}
