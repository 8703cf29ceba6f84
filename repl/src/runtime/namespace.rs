//! The top level of a file or session: compiles scripts for it, runs them and keeps their variables.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::function::Depth;
use super::globals::Globals;
use super::imports::{self, Imports};
use super::machine::{Local, Machine};
use super::unit::Unit;
use crate::fault::{Fault, Frame};
use crate::host::Host;
use crate::syntax::{self, Context, Location, Lowered, Mode, Name, Source, THIS};
use crate::values::{Cell, Dynamic, Handle, Result, handle};

pub(crate) struct Namespace {
    globals: Arc<Globals>,
    /// It owns the imported files, and frees them when it goes.
    is_main: bool,
}

/// A script that is ready to run.
pub(crate) struct Script {
    unit: Arc<Unit>,
    /// Its code, and what the pass found out. Its tables have gone into `unit`.
    facts: Lowered,
    /// The top-level variables of earlier input, in the order of their slots.
    inherited: Vec<Cell>,
}

impl Namespace {
    pub fn new(host: Arc<Host>) -> Self {
        Self { globals: Arc::new(Globals::new(host, Arc::default())), is_main: true }
    }

    pub(super) fn for_import(host: Arc<Host>, imports: Arc<Imports>) -> Self {
        Self { globals: Arc::new(Globals::new(host, imports)), is_main: false }
    }

    /// A variable, a definition or a predefined name.
    pub fn value_of(&self, name: &str) -> Option<Dynamic> {
        let slot = self.globals.slot(name);
        slot.variable().map(|variable| variable.get()).or_else(|| slot.get())
    }

    /// The variables, constants, functions, classes and imports that scripts have made.
    pub fn definitions(&self) -> Vec<(Name, Dynamic)> {
        let variables = self.globals.variables().into_iter().map(|(name, _)| name);
        let names = variables.chain(self.globals.definitions().into_iter().map(|(name, _)| name));
        names.filter_map(|name| Some((name.clone(), self.value_of(&name)?))).collect()
    }

    pub fn compile(&self, source: Source, folder: &Path, mode: Mode) -> Result<Script> {
        let source = Arc::new(source);
        let location = |at| Location { source: Arc::clone(&source), at };
        let placed = |fault: Fault, at| fault.through(Frame { location: location(at), function: None });
        let is_global = |name: &str| self.globals.slot(name).get().is_some();
        let is_package = |value: &Dynamic| matches!(handle(value), Some(Handle::Package(_)));
        let imports =
            self.globals.definitions().into_iter().filter(|(_, value)| is_package(value)).map(|(name, _)| name);
        let (variables, inherited) = self.globals.variables().into_iter().unzip();
        let context = Context { variables, imports: imports.collect(), is_global: &is_global };
        let mut facts = syntax::translate(&source.text, mode, &context)
            .map_err(|problem| placed(problem.message.into(), problem.at))?;
        for warning in &facts.warnings {
            self.globals
                .host
                .warn(&warning.message, &location(warning.at))
                .map_err(|fault| placed(fault, warning.at))?;
        }
        let tables = std::mem::take(&mut facts.tables);
        Ok(Script { unit: Arc::new(Unit::new(source, folder.into(), self.globals.clone(), tables)), facts, inherited })
    }

    pub fn run(&mut self, script: &mut Script) -> Result<()> {
        let _depth = Depth::enter(&self.globals.host)?;
        let mut machine = Machine::new(&script.unit, None, &script.facts.body, &[]);
        let slots = machine.locals[THIS + 1..].iter_mut();
        slots.zip(script.inherited.drain(..)).for_each(|(slot, variable)| *slot = Local::Shared(variable));
        let flow = machine.statements(&script.facts.body.statements);
        machine.outcome(flow).map(drop)
    }

    /// What importers of the script can use, once it has run.
    pub(super) fn exports(&self, script: &Script) -> Vec<(Name, Dynamic)> {
        let mut exports = self.globals.definitions();
        exports.retain(|(name, _)| !script.facts.private.contains(name));
        exports.extend(
            script.facts.exports.iter().filter_map(|(name, alias)| Some((alias.clone(), self.value_of(name)?))),
        );
        exports
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if self.is_main {
            self.globals.imports.clear();
        }
        self.globals.clear();
    }
}

impl Script {
    /// The options that the script and its imports ask for, if their text shows them all.
    pub fn declared_options(&self) -> Option<Vec<String>> {
        let mut options = Vec::new();
        gather_options(&self.facts, &self.unit.folder, &mut options, &mut HashSet::new())?;
        Some(options)
    }
}

fn gather_options(
    facts: &Lowered,
    folder: &Path,
    options: &mut Vec<String>,
    seen: &mut HashSet<PathBuf>,
) -> Option<()> {
    if facts.has_computed_options {
        return None;
    }
    options.extend_from_slice(&facts.options);
    for import in &facts.imports {
        let path = imports::locate(folder, import);
        if seen.insert(path.canonicalize().ok()?) {
            let context =
                Context { variables: Vec::new(), imports: Vec::new(), is_global: &crate::builtins::is_predefined };
            let imported = syntax::translate(&imports::read_source(&path).ok()?.text, Mode::File, &context).ok()?;
            gather_options(&imported, path.parent()?, options, seen)?;
        }
    }
    Some(())
}
