//! `del`, and variables that have no value.

use std::sync::Arc;

use super::machine::{Flow, Machine};
use crate::fault::{fail, fault};
use crate::syntax::{Path, Step, Variable};
use crate::values::{self, Args, Dynamic, Handle, Native, Result};

/// What a variable holds after `del`, and a nested function's name before its definition.
struct Absent;

impl Native for Absent {
    fn type_name(&self) -> &'static str {
        "deleted variable"
    }

    fn methods(&self) -> &'static [&'static str] {
        &[]
    }

    fn call(&self, _: &Handle, name: &str, _: Args) -> Result {
        fail!("a deleted variable has no `{name}`")
    }
}

pub(super) fn absent() -> Dynamic {
    Handle::Native(Arc::new(Absent)).into()
}

pub(super) fn is_absent(value: &Dynamic) -> bool {
    matches!(values::handle(value), Some(Handle::Native(native)) if (&**native as &dyn std::any::Any).is::<Absent>())
}

impl Machine<'_> {
    /// Fails if the variable, or else the top-level variable `global`, has no value.
    pub(super) fn require(&mut self, variable: Option<Variable>, global: usize, name: &str) -> Flow {
        let is_missing = match variable {
            Some(variable) => self.with_variable(variable, |value| is_absent(value)),
            None => self.unit.slots[global].variable().is_some_and(|cell| cell.with(|value| is_absent(value))),
        };
        if is_missing {
            return Err(fault!("`{name}` has been deleted, or is used before its definition has run").into());
        }
        Ok(Dynamic::None)
    }

    pub(super) fn delete(&mut self, (owner, last): &(Path, Step), at: usize) -> Flow {
        let mut place = self.place(owner)?;
        let key = self.key_in(&mut place, last)?;
        place.open()?;
        if let Some(owner) = values::handle(place.value()?) {
            return Ok(values::delete(owner, &key)?.into());
        }
        let removal = values::plan_removal(place.value()?, &key)?;
        Ok(self.change(&mut place, at, |owner, change| removal.apply(owner, change).map(Dynamic::from))?)
    }
}
