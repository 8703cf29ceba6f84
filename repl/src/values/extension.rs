//! Script classes that derive from an optimizer or a schedule.
//!
//! An instance keeps the library's object as its base, and has that type's rows. They are given the instance itself,
//! through which the library reaches the class's `step` and `get_lr`.

use mindtorch::Value;
use mindtorch::internal::{Kind, Overloads};

use super::calls::call_special;
use super::class::{Instance, find_method};
use super::{Args, Dynamic, Handle, Result, from_value, identical, library, to_value};
use crate::fault::fail;

/// The attribute that holds the base. No script can spell it.
pub(super) const BASE: &str = "<base>";

/// The type of what a constructor makes, if it is an optimizer or a schedule.
pub(super) fn type_made_by(constructor: &Overloads) -> Option<&'static str> {
    match constructor.rows().first()?.owners {
        ["torch.optim"] => Some("Optimizer"),
        ["torch.optim.lr_scheduler"] => Some("LRScheduler"),
        _ => None,
    }
}

/// The methods that PyTorch's class would call by itself, and the library's does not.
pub(super) fn unheeded(constructor: &Overloads) -> &'static [&'static str] {
    match (type_made_by(constructor), library::row_name(constructor)) {
        (_, "Optimizer") => &["add_param_group", "__setstate__"],
        (_, "LBFGS") => &["add_param_group", "__setstate__", "_gather_flat_grad", "_add_grad", "_directional_evaluate"],
        (Some("Optimizer"), _) => &["add_param_group", "__setstate__", "_init_group"],
        (_, "LRScheduler") => &["_initial_step", "_update_lr"],
        (_, "ReduceLROnPlateau") => &["_reduce_lr", "_is_better", "is_better", "_init_is_better", "_reset"],
        (_, "OneCycleLR") => &["get_lr", "_anneal_func", "_annealing_cos", "_annealing_linear"],
        _ => &["get_lr", "_get_closed_form_lr", "scale_fn", "_initial_step", "_update_lr"],
    }
}

/// Whether the constructor takes a first step, for which PyTorch's would call the class's own `step`.
pub(super) fn steps_by_itself(constructor: &Overloads) -> bool {
    type_made_by(constructor) == Some("LRScheduler")
        && !matches!(library::row_name(constructor), "LRScheduler" | "ReduceLROnPlateau" | "SequentialLR")
}

pub(super) fn base(owner: &Handle) -> Option<Value> {
    let Handle::Instance(instance) = owner else { return None };
    instance.attribute(BASE).map(to_value)
}

/// A row of the base's type.
pub(super) fn row(owner: &Handle, name: &str, kind: Kind) -> Option<&'static Overloads> {
    library::lookup(base(owner)?.type_name(), name, kind)
}

/// `super().__init__(...)`
pub(super) fn initialize(owner: &Handle, instance: &Instance, constructor: &Overloads, args: Args) -> Result<()> {
    let base = library::call(constructor, None, args)?;
    let earlier = instance.take_attributes();
    instance.set_attribute(BASE, base);
    // As in Python, what the base's constructor sets replaces what was assigned before it ran.
    let is_replaced =
        |name: &str| name == BASE || row(owner, name, Kind::Getter).is_some() || stored(owner, name).is_some();
    for (name, value) in earlier.into_iter().filter(|(name, _)| !is_replaced(name)) {
        set_attribute(owner, instance, &name, value)?;
    }
    if library::row_name(constructor) == "LRScheduler" {
        call_special(owner, "step", Args::default())?;
    }
    Ok(())
}

pub(super) fn call_method(owner: &Handle, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    let method = row(owner, name, Kind::Function);
    method.map(|rows| library::call(rows, Some(owner.clone().into_value()), args.take())).transpose()
}

pub(super) fn property(owner: &Handle, name: &str) -> Result<Option<Dynamic>> {
    row(owner, name, Kind::Getter).map(|getter| library::invoke(getter, &[owner.clone().into_value()])).transpose()
}

/// An attribute that the base keeps.
pub(super) fn stored(owner: &Handle, name: &str) -> Option<Dynamic> {
    row(owner, "__getattr__", Kind::Function)?.call(&[base(owner)?, name.into()]).ok().map(from_value)
}

/// An optimizer's own attributes stay in the instance. A schedule's go to its base, since they are its state dict.
pub(super) fn set_attribute(owner: &Handle, instance: &Instance, name: &str, value: Dynamic) -> Result<()> {
    if instance.attribute(BASE).is_none() {
        instance.set_attribute(name, value);
        return Ok(());
    }
    let hides_method = || find_method(owner, name).is_some() || row(owner, name, Kind::Function).is_some();
    if let Some(setter) = row(owner, name, Kind::Setter) {
        library::call(setter, Some(owner.clone().into_value()), Args::of([value]))?;
    } else if row(owner, name, Kind::Getter).is_some() {
        if !property(owner, name)?.is_some_and(|present| identical(&present, &value)) {
            fail!("`{name}` belongs to the base class, and cannot be assigned");
        }
    } else if let Some(setter) = row(owner, "__setattr__", Kind::Function).filter(|_| !hides_method()) {
        library::invoke(setter, &[owner.clone().into_value(), name.into(), super::storage::kept(value)])?;
    } else {
        instance.set_attribute(name, value);
    }
    Ok(())
}
