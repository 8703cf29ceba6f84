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
use crate::syntax::{self, Context, Diagnostic, Location, Lowered, Mode, Name, OptionText, Source, THIS};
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
        let definitions = self.globals.definitions().into_iter().map(|(name, _)| name).collect();
        let context = Context { variables, definitions, imports: imports.collect(), is_global: &is_global };
        let mut facts = syntax::translate(&source.text, mode, &context)
            .map_err(|problem| placed(problem.message.into(), problem.at))?;
        // A script runs in spite of an undefined name that it may never reach.
        facts.undefined.sort_by_key(|name| (!name.is_certain, name.at));
        let mut reported = HashSet::new();
        for name in facts.undefined.iter().filter(|name| reported.insert((name.name.clone(), name.is_called))) {
            match self.globals.problem_with(name) {
                Some(fault) if name.is_certain => return Err(placed(fault, name.at)),
                Some(fault) => facts.warnings.push(Diagnostic::new(name.at, fault.to_string())),
                None => {}
            }
        }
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
        self.globals.forget_deleted();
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

/// The options that a script and its imports ask for.
#[derive(Default)]
pub(crate) struct DeclaredOptions {
    pub texts: Vec<OptionText>,
    /// Only running the script shows them all.
    pub is_partial: bool,
    files: HashSet<PathBuf>,
}

impl Script {
    pub fn declared_options(&self) -> DeclaredOptions {
        let mut options = DeclaredOptions::default();
        options.gather(&self.unit.source.text, &self.facts, &self.unit.folder);
        options
    }

    pub fn summary(&self) -> String {
        syntax::summary(&self.unit.source.text)
    }
}

impl DeclaredOptions {
    fn gather(&mut self, text: &str, facts: &Lowered, folder: &Path) {
        self.texts.extend(syntax::option_texts(text));
        self.is_partial |= facts.has_computed_options;
        for import in &facts.imports {
            self.is_partial |= self.gather_from(&imports::locate(folder, import)).is_none();
        }
    }

    fn gather_from(&mut self, path: &Path) -> Option<()> {
        // Neither a built-in example nor a file of the playground has a canonical path, so the count ends their cycles.
        const MOST_FILES: usize = 100;
        if self.files.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            (self.files.len() <= MOST_FILES).then_some(())?;
            let (variables, definitions, imports) = Default::default();
            let context = Context { variables, definitions, imports, is_global: &crate::builtins::is_predefined };
            let text = imports::read_source(path).ok()?.text;
            self.gather(&text, &syntax::translate(&text, Mode::File, &context).ok()?, path.parent()?);
        }
        Some(())
    }
}
