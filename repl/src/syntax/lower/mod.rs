//! Turns the syntax tree into code, in which every name is resolved.

mod calls;
mod control;
mod definitions;
mod expressions;
mod names;
mod statements;

use std::collections::{HashMap, HashSet};

use super::tree::Block;
use super::{Body, Diagnostic, Name, Result, THIS, Tables, Variable};
use names::Binding;

/// What exists before the text runs.
pub(crate) struct Context<'a> {
    /// Top-level variables that earlier input made. They get the slots after [`THIS`], in this order.
    pub variables: Vec<Name>,
    /// The aliases of files that earlier input imported.
    pub imports: Vec<Name>,
    /// Whether a function, class, constant or predefined value has this name.
    pub is_global: &'a dyn Fn(&str) -> bool,
}

/// A translated script.
#[derive(Debug, Default)]
pub(crate) struct Lowered {
    pub body: Body,
    pub tables: Tables,
    pub warnings: Vec<Diagnostic>,
    /// Each exported variable or constant, with the name that importers use.
    pub exports: Vec<(Name, Name)>,
    /// Functions hidden from importers.
    pub private: Vec<Name>,
    /// The literal paths it imports.
    pub imports: Vec<String>,
    /// The literal names it passes to `arg`.
    pub options: Vec<String>,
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
}

struct Lowerer<'a> {
    text: &'a str,
    context: &'a Context<'a>,
    /// The innermost frame, and those around it.
    frame: Frame,
    outer: Vec<Frame>,
    /// What this text defines at the top level, wherever it does so.
    globals: HashSet<Name>,
    top_level_variables: HashSet<Name>,
    /// The position of each name in the table of globals.
    global_indices: HashMap<Name, usize>,
    /// The offset of the class being lowered.
    class: Option<usize>,
    out: Lowered,
}

pub(super) fn lower(script: &Block, text: &str, context: &Context) -> Result<Lowered> {
    let mut lowerer = Lowerer {
        text,
        context,
        frame: Frame::new(false),
        outer: Vec::new(),
        globals: HashSet::new(),
        top_level_variables: context.variables.iter().cloned().collect(),
        global_indices: HashMap::new(),
        class: None,
        out: Lowered::default(),
    };
    lowerer.open_top_level(script);
    let mut statements = lowerer.hoist_functions(script)?;
    statements.extend(lowerer.statements(script)?);
    Ok(Lowered { body: Body { statements, slots: lowerer.frame.slots }, ..lowerer.out })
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
