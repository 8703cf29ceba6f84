//! Weights that are computed from other tensors each time that they are read.

use crate::base::{Result, bail, ensure, error};
use crate::nn::module::Attribute;
use crate::nn::parameter::marked;
use crate::nn::parametrized::{CACHE, HOLDER, ParametrizationList, originals, right_inverse};
use crate::nn::{Module, ModuleDict, subclass};
use crate::signature::{family, setting};
use crate::tensor::{Tensor, no_grad};
use crate::value::{Object, ObjectType, Value};

/// Makes the parameter or buffer `name` of `module` what `parametrization` computes from it, in the same shape.
///
/// [`Module::tensor`] gives the result, and the state dict has `parametrizations.{name}.original`. If the
/// parametrization has a function as its attribute `right_inverse`, the original starts as what that gives.
///
/// ```
/// use mindtorch::nn::{Linear, Module, utils::parametrize::register_parametrization};
///
/// let layer = Linear::new(3, 3)?;
/// register_parametrization(&layer, "weight", Module::new("Symmetric", |_, x| x.triu(0)? + x.triu(1)?.t()))?;
/// assert!(layer.tensor("weight")?.equal(&layer.tensor("weight")?.t()?)?);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn register_parametrization(module: &Module, name: &str, parametrization: impl Into<Module>) -> Result<()> {
    register(module, name, &parametrization.into(), true)
}

pub(super) fn register(module: &Module, name: &str, step: &Module, checks: bool) -> Result<()> {
    subclass::train(step, module.training())?;
    if let Some(list) = module.parametrizations_of(name) {
        if checks {
            let before = module.tensor(name)?;
            require_like(&before, step.call(&[(&before).into()])?)?;
        }
        return list.add_module(&list.child_entries().len().to_string(), step);
    }
    let Some(Attribute::Parameter(Some(original)) | Attribute::Buffer { tensor: Some(original), .. }) =
        module.attributes().get(name).cloned()
    else {
        bail!(Argument, "{} has no parameter or buffer `{name}`", module.class_name());
    };
    let is_free = module.attribute(HOLDER).is_none() || module.is_parametrized();
    ensure!(is_free, Argument, "{} has an attribute `{HOLDER}` of its own", module.class_name());
    let before = original.detach();
    // A parametrization that is refused leaves the tensor as it was.
    let list = new_list(&original, step, checks).inspect_err(|_| _ = original.set_data(&before))?;
    if !module.is_parametrized() {
        module.add_module(HOLDER, ModuleDict::new([])?)?;
    }
    module.remove_attribute(name);
    module.child(HOLDER)?.add_module(name, list)
}

fn new_list(original: &Tensor, step: &Module, checks: bool) -> Result<Module> {
    let (list, before) = (Module::with_layer(ParametrizationList), original.detach());
    list.add_module("0", step)?;
    let inverted = right_inverse(step).map(|inverse| {
        let _untracked = no_grad();
        inverse.call(&[original.into()])
    });
    match inverted.transpose()?.unwrap_or_else(|| original.into()) {
        Value::Tensor(start) => {
            let fits = (start.dtype(), start.device()) == (before.dtype(), before.device());
            ensure!(fits, DType, "`right_inverse` must keep the dtype and the device");
            original.set_data(&start)?;
            keep(&list, "original", original.clone())?;
        }
        several => {
            for (position, start) in
                setting::<Vec<Tensor>>("what `right_inverse` gives", Some(several))?.iter().enumerate()
            {
                let start = match original.is_parameter() {
                    true => marked(start, original.requires_grad())?,
                    false => start.detach(),
                };
                keep(&list, &format!("original{position}"), start)?;
            }
        }
    }
    if checks {
        require_like(&before, list.call(&[])?)?;
    }
    Ok(list)
}

fn keep(module: &Module, name: &str, tensor: Tensor) -> Result<()> {
    if tensor.is_parameter() {
        module.register_parameter(name, tensor)
    } else {
        module.register_buffer(name, tensor, true)
    }
}

fn require_like(before: &Tensor, computed: Value) -> Result<()> {
    let after: Tensor = setting("what a parametrization gives", Some(computed))?;
    let [before, after] = [before, &after].map(|tensor| format!("{} of shape {}", tensor.dtype(), tensor.shape()));
    ensure!(
        before == after,
        Shape,
        "the parametrization turns {before} into {after}; if it is meant to, pass unsafe=True"
    );
    Ok(())
}

/// Makes `name` an ordinary tensor again: its present value if `leave_parametrized`, and else its original.
///
/// An original that is one tensor keeps its identity, so an optimizer goes on training it.
pub fn remove_parametrizations(module: &Module, name: &str, leave_parametrized: bool) -> Result<()> {
    let list = module.parametrizations_of(name).ok_or_else(|| error!(Argument, "`{name}` is not parametrized"))?;
    let plain = if let Ok(original) = list.tensor("original") {
        if leave_parametrized {
            let _untracked = no_grad();
            original.set_data(&module.tensor(name)?)?;
        }
        original
    } else {
        ensure!(leave_parametrized, Argument, "`{name}` has several originals, so it needs leave_parametrized=True");
        let (value, originals) = (module.tensor(name)?.detach(), originals(&list));
        if originals.iter().any(Tensor::requires_grad) { marked(&value, true)? } else { value }
    };
    module.child(HOLDER)?.remove_attribute(name);
    if !module.is_parametrized() {
        module.remove_attribute(HOLDER);
    }
    keep(module, name, plain)
}

struct Cached;

impl ObjectType for Cached {
    fn type_name(&self) -> &'static str {
        "ParametrizationCache"
    }
}

fn leave_cached() {
    let stale = CACHE.with_borrow_mut(|cache| {
        cache.depth = cache.depth.saturating_sub(1);
        (cache.depth == 0).then(|| std::mem::take(&mut cache.computed))
    });
    drop(stale);
}

pub(super) mod rows {
    use super::*;

    family! {
        /// Makes a parameter or buffer what a module computes from it at each use. That module may define
        /// `right_inverse`, which gives the first originals and lets the tensor be assigned.
        /// >>> nn.utils.parametrize.register_parametrization(nn.Linear(2, 1), "weight", nn.Softplus()).weight
        ["torch.nn.utils.parametrize"] fn register_parametrization(
            module: Module, tensor_name: String, parametrization: Module; r#unsafe: bool = false,
        ) => register(&module, &tensor_name, &parametrization, !r#unsafe).map(|()| module);
        /// Makes the tensor an ordinary one again: its present value, or else its original.
        /// >>> let layer = nn.utils.parametrizations.weight_norm(nn.Linear(2, 1));
        /// >>> nn.utils.parametrize.remove_parametrizations(layer, "weight")
        ["torch.nn.utils.parametrize"] fn remove_parametrizations(
            module: Module, tensor_name: String, leave_parametrized: bool = true,
        ) => remove_parametrizations(&module, &tensor_name, leave_parametrized).map(|()| module);
        /// Whether the tensor of this name, or else any, is parametrized.
        /// >>> nn.utils.parametrize.is_parametrized(nn.Linear(2, 1))
        ["torch.nn.utils.parametrize"] fn is_parametrized(module: Module, tensor_name: Option<String> = None)
            => tensor_name.map_or_else(|| module.is_parametrized(), |name| module.parametrizations_of(&name).is_some());
        /// Computes each parametrized tensor only once inside a `with` block.
        /// >>> with nn.utils.parametrize.cached() { 1 }
        ["torch.nn.utils.parametrize"] fn cached() => Object::new(Cached);
        /// Starts the block.
        /// >>> with nn.utils.parametrize.cached() { 1 }
        [ParametrizationCache] fn __enter__(_cache: Value) => CACHE.with_borrow_mut(|cache| cache.depth += 1);
        /// Ends the block.
        /// >>> with nn.utils.parametrize.cached() { 1 }
        [ParametrizationCache] fn __exit__(_cache: Value) => leave_cached();
    }
}
