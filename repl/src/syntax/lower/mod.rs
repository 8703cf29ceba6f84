//! Turns the syntax tree into code, in which every name is resolved.

mod calls;
mod collections;
mod control;
mod definitions;
mod expressions;
mod glances;
mod names;
mod scopes;
mod statements;
mod undefined;

use std::collections::{HashMap, HashSet};

use super::tree::Block;
use super::{Body, Diagnostic, Mode, Name, Node, Result, THIS, Tables, Variable};
use names::Binding;
pub(crate) use undefined::Undefined;

/// What exists before the text runs.
pub(crate) struct Context<'a> {
    /// Top-level variables that earlier input made. They get the slots after [`THIS`], in this order.
    pub variables: Vec<Name>,
    /// The aliases of files that earlier input imported.
    pub imports: Vec<Name>,
    /// The functions, classes, constants and imports that earlier input made.
    pub definitions: Vec<Name>,
    /// Whether a function, class, constant or predefined value has this name.
    pub is_global: &'a dyn Fn(&str) -> bool,
}

/// A translated script.
#[derive(Debug, Default)]
pub(crate) struct Lowered {
    pub body: Body,
    pub tables: Tables,
    pub warnings: Vec<Diagnostic>,
    pub undefined: Vec<Undefined>,
    /// Each exported variable or constant, with the name that importers use.
    pub exports: Vec<(Name, Name)>,
    /// Functions hidden from importers.
    pub private: Vec<Name>,
    /// The literal paths it imports.
    pub imports: Vec<String>,

    /// It computes an option's name or an import's path, so only running it shows which options it takes.
    pub has_computed_options: bool,
}

/// A function being lowered, or the top level.
#[derive(Default)]
struct Frame {
    /// Open blocks, outermost first.
    blocks: Vec<Scope>,
    /// The first free slot, and the most that were ever in use.
    next_slot: usize,
    slots: usize,
    /// Variables of blocks that have ended.
    ended: HashSet<Name>,
    /// Whether it can capture the enclosing frame's variables.
    is_closure: bool,
    is_nested_function: bool,
    is_generator: bool,
    /// What it has declared `global` or `nonlocal`.
    outer_names: HashSet<Name>,
    /// What it captures, as the enclosing frame reaches it.
    captures: Vec<Variable>,
    uses_this: bool,
    open_loops: usize,
    /// The errors of open `catch` blocks.
    caught: Vec<Variable>,
    /// The subjects of open `?.` chains.
    subjects: Vec<Variable>,
}

impl Frame {
    fn new(is_closure: bool) -> Self {
        Self { is_closure, next_slot: THIS + 1, slots: THIS + 1, ..Self::default() }
    }
}

/// An open block.
struct Scope {
    variables: Vec<Binding>,
    first_slot: usize,
    /// If it has functions, the names of all its `let`s.
    declares: Vec<Name>,
}

struct Lowerer<'a> {
    text: &'a str,
    context: &'a Context<'a>,
    mode: Mode,
    /// The innermost frame, and those around it.
    frame: Frame,
    outer: Vec<Frame>,
    /// What this text defines at the top level, wherever it does so.
    globals: HashSet<Name>,
    top_level_variables: HashSet<Name>,
    /// Where functions read those variables, and which of them a top-level loop or `with` hides with its own.
    top_level_reads: Vec<(Name, usize)>,
    hidden_at_top_level: HashMap<Name, &'static str>,
    /// The position of each name in the table of globals.
    global_indices: HashMap<Name, usize>,
    /// The offset of the class being lowered.
    class: Option<usize>,
    /// The names of the variables that the script deletes.
    deleted: HashSet<Name>,
    /// They go before the expression or statement that is being lowered.
    presence_checks: Vec<Node>,
    /// It has a top-level `return`, or an import that might exit.
    may_end_early: bool,
    out: Lowered,
}

pub(super) fn lower(script: &Block, text: &str, mode: Mode, context: &Context) -> Result<Lowered> {
    // A loop or a function may use a variable above its `del`, so a script that has one is lowered again.
    match lower_knowing(HashSet::new(), script, text, mode, context)? {
        (lowered, deleted) if deleted.is_empty() => Ok(lowered),
        (_, deleted) => Ok(lower_knowing(deleted, script, text, mode, context)?.0),
    }
}

fn lower_knowing(
    deleted: HashSet<Name>,
    script: &Block,
    text: &str,
    mode: Mode,
    context: &Context,
) -> Result<(Lowered, HashSet<Name>)> {
    let mut lowerer = Lowerer {
        text,
        context,
        frame: Frame::new(false),
        outer: Vec::new(),
        globals: HashSet::new(),
        top_level_variables: context.variables.iter().cloned().collect(),
        top_level_reads: Vec::new(),
        hidden_at_top_level: HashMap::new(),
        global_indices: HashMap::new(),
        class: None,
        mode,
        deleted,
        presence_checks: Vec::new(),
        may_end_early: false,
        out: Lowered::default(),
    };
    lowerer.open_top_level(script);
    let mut statements = lowerer.hoist_functions(script)?;
    statements.extend(lowerer.statements(script)?);
    lowerer.review_undefined(script);
    lowerer.warn_of_hidden_reads();
    Ok((Lowered { body: Body { statements, slots: lowerer.frame.slots }, ..lowerer.out }, lowerer.deleted))
}

impl Lowerer<'_> {
    /// Adds a literal to the table of texts.
    fn literal(&mut self, text: &str) -> usize {
        self.out.tables.texts.push(text.to_owned());
        self.out.tables.texts.len() - 1
    }

    fn warn(&mut self, at: usize, message: String) {
        self.out.warnings.push(Diagnostic::new(at, message));
    }
}
