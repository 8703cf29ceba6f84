//! The functions, classes, constants, imports and top-level variables of one file or session.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::deletion::is_absent;
use super::imports::Imports;
use super::machine::{Flow, Machine};
use crate::builtins;
use crate::fault::{Fault, fault, suggestion};
use crate::host::Host;
use crate::syntax::{Global, Name, Undefined};
use crate::values::{self, Cell, Dynamic};

pub(super) struct Globals {
    pub host: Arc<Host>,
    pub imports: Arc<Imports>,
    slots: Mutex<HashMap<Name, Arc<Slot>>>,
}

/// What one name stands for. Code finds its slots once, and so sees every later definition.
pub(super) struct Slot(Mutex<Meanings>);

#[derive(Default)]
struct Meanings {
    value: Option<Dynamic>,
    /// The value is a script's, not a predefined one.
    is_defined: bool,
    variable: Option<Cell>,
}

impl Slot {
    /// The definition or the predefined value.
    pub fn get(&self) -> Option<Dynamic> {
        self.0.lock().value.clone()
    }

    pub fn define(&self, value: Dynamic) {
        let mut meanings = self.0.lock();
        meanings.is_defined = true;
        let previous = meanings.value.replace(value);
        drop((meanings, previous));
    }

    /// Gives it a value as if that were predefined, unless a script has defined it.
    pub fn predefine(&self, value: Dynamic) {
        let mut meanings = self.0.lock();
        let previous = if meanings.is_defined { None } else { meanings.value.replace(value) };
        drop((meanings, previous));
    }

    pub fn is_defined(&self) -> bool {
        self.0.lock().is_defined
    }

    pub fn variable(&self) -> Option<Cell> {
        self.0.lock().variable.clone()
    }

    pub fn set_variable(&self, variable: Option<Cell>) {
        let previous = std::mem::replace(&mut self.0.lock().variable, variable);
        drop(previous);
    }

    /// The top-level variable, if that is what this use of the name means.
    #[inline]
    pub fn variable_for(&self, global: &Global) -> Option<Cell> {
        let meanings = self.0.lock();
        meanings.variable.as_ref().filter(|_| global.is_variable || meanings.value.is_none()).cloned()
    }

    /// What a call by this name calls, where no variable in sight does.
    #[inline]
    pub fn callee(&self) -> Option<Dynamic> {
        let held = || self.variable().map(|variable| variable.get());
        self.get().or_else(|| held().filter(|held| values::handle(held).is_some_and(values::is_callable)))
    }
}

impl Globals {
    pub fn new(host: Arc<Host>, imports: Arc<Imports>) -> Self {
        Self { host, imports, slots: Mutex::default() }
    }

    pub fn slot(&self, name: &str) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        let slot = slots.entry(name.into()).or_insert_with(|| {
            Arc::new(Slot(Meanings { value: builtins::predefined(name, &self.host), ..Meanings::default() }.into()))
        });
        Arc::clone(slot)
    }

    fn gather<T>(&self, pick: impl Fn(&Slot) -> Option<T>) -> Vec<(Name, T)> {
        self.slots.lock().iter().filter_map(|(name, slot)| Some((name.clone(), pick(slot)?))).collect()
    }

    /// What scripts have defined.
    pub fn definitions(&self) -> Vec<(Name, Dynamic)> {
        self.gather(|slot| slot.get().filter(|_| slot.is_defined()))
    }

    pub fn variables(&self) -> Vec<(Name, Cell)> {
        self.gather(Slot::variable)
    }

    /// The error for a name that means nothing, where the variables `nearby` are in sight.
    pub fn undefined(&self, name: &str, nearby: &[Name]) -> Fault {
        if let Some(advice) = builtins::advice(name) {
            return fault!("`{name}` is not defined; {advice}");
        }
        let own = self.gather(|slot| (slot.is_defined() || slot.variable().is_some()).then_some(()));
        let known = nearby.iter().chain(own.iter().map(|(name, ())| name)).map(|name| &**name).chain(builtins::names());
        fault!("`{name}` is not defined{}", suggestion(name, known))
    }

    /// What is wrong with a name that the syntax pass has not found, unless it is one of Rhai's functions.
    pub fn problem_with(
        &self,
        Undefined { name, is_called, out_of_scope, is_in_other_block, is_early, nearby, .. }: &Undefined,
    ) -> Option<Fault> {
        Some(match () {
            () if *is_called && values::is_function_name(name) => return None,
            () if *out_of_scope => ended_with_block(name),
            () if *is_in_other_block => fault!(
                "`{name}` belongs to a loop or block, whose variables a function does not see; pass it as an argument"
            ),
            () if *is_early => fault!("`{name}` is not defined here; it is used before its `let`"),
            () => self.undefined(name, nearby),
        })
    }

    /// Ends the top-level variables that `del` has emptied.
    pub fn forget_deleted(&self) {
        let deleted = self.variables().into_iter().filter(|(_, variable)| variable.with(|value| is_absent(value)));
        deleted.for_each(|(name, _)| self.slot(&name).set_variable(None));
    }

    /// Breaks the cycle from functions through their code back to these slots.
    pub fn clear(&self) {
        let slots = std::mem::take(&mut *self.slots.lock());
        let meanings: Vec<Meanings> = slots.values().map(|slot| std::mem::take(&mut *slot.0.lock())).collect();
        drop(meanings);
    }
}

impl Machine<'_> {
    pub(super) fn global(&self, global: &Global) -> Flow {
        let slot = &self.unit.slots[global.index];
        let variable = || Some(slot.variable()?.get());
        let found = if global.is_variable { variable().or_else(|| slot.get()) } else { slot.get().or_else(variable) };
        self.located(found.ok_or_else(|| self.missing(global)), global.at)
    }

    #[cold]
    pub(super) fn missing(&self, Global { name, out_of_scope, is_variable, nearby, .. }: &Global) -> Fault {
        if *out_of_scope {
            ended_with_block(name)
        } else if *is_variable {
            fault!("`{name}` is not defined yet; its `let` comes after this call")
        } else {
            self.unit.globals.undefined(name, nearby)
        }
    }
}

fn ended_with_block(name: &str) -> Fault {
    fault!("`{name}` ended with the block that declared it; declare it before the block, and assign inside")
}
