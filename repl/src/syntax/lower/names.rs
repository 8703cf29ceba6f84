//! Decides what each name refers to.

use std::ops::Range;

use super::{Frame, Lowerer, Scope};
use crate::syntax::tree::{Block, Ident, StmtKind};
use crate::syntax::{Diagnostic, Global, Mode, Name, Result, Root, THIS, Target, Variable};

/// How a variable came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Let,
    Constant,
    Parameter,
    Loop,
    /// The name after `as` in a `with`.
    Alias,
    /// A nested function.
    Function,
}

pub(super) struct Binding {
    pub name: Name,
    pub role: Role,
    slot: usize,
    /// The loop or `with` whose variable has hidden it since it was last assigned. Python would have overwritten it.
    hidden_by: Option<&'static str>,
}

impl Frame {
    pub(super) fn find(&mut self, name: &str) -> Option<&mut Binding> {
        self.blocks.iter_mut().flat_map(|block| &mut block.variables).rev().find(|variable| *variable.name == *name)
    }

    /// How this closure reaches a variable of the enclosing frame.
    fn capture(&mut self, outer: Variable) -> Variable {
        Variable::Captured(self.captures.iter().position(|known| *known == outer).unwrap_or_else(|| {
            self.captures.push(outer);
            self.captures.len() - 1
        }))
    }
}

impl Lowerer<'_> {
    pub(super) fn open_top_level(&mut self, script: &Block) {
        self.open_block();
        self.context.variables.iter().for_each(|name| _ = self.bind(name, Role::Let));
        for statement in script {
            match &statement.kind {
                StmtKind::Let { pattern, constant, .. } => {
                    let names = if *constant { &mut self.globals } else { &mut self.top_level_variables };
                    names.extend(pattern.names().into_iter().map(|ident| ident.name.clone()));
                }
                StmtKind::Assign { target, op: None, .. } if self.mode == Mode::Typed => {
                    self.top_level_variables.extend(target.assigned_names().into_iter().cloned());
                }
                StmtKind::Function { function, .. } => _ = self.globals.insert(function.name.name.clone()),
                StmtKind::Class { name, .. } | StmtKind::Import { alias: Some(name), .. } => {
                    self.globals.insert(name.name.clone());
                }
                _ => {}
            }
        }
    }

    pub(super) fn at_top_level(&self) -> bool {
        self.outer.is_empty() && self.frame.blocks.len() == 1
    }

    pub(super) fn open_block(&mut self) {
        self.frame.blocks.push(Scope { variables: Vec::new(), first_slot: self.frame.next_slot, declares: Vec::new() });
    }

    /// Gives the slots that the block has used, which are free again.
    pub(super) fn close_block(&mut self) -> Range<usize> {
        let Some(block) = self.frame.blocks.pop() else { return 0..0 };
        self.frame.ended.extend(block.variables.into_iter().map(|variable| variable.name));
        block.first_slot..std::mem::replace(&mut self.frame.next_slot, block.first_slot)
    }

    /// A slot that lasts to the end of the innermost block.
    pub(super) fn new_slot(&mut self) -> usize {
        self.frame.next_slot += 1;
        self.frame.slots = self.frame.slots.max(self.frame.next_slot);
        self.frame.next_slot - 1
    }

    /// Adds a variable to the innermost block, in place of one of its name there. Gives its slot.
    pub(super) fn bind(&mut self, name: &Name, role: Role) -> usize {
        let slot = self.unbind(name).unwrap_or_else(|| self.new_slot());
        self.bind_slot(name, role, slot);
        slot
    }

    pub(super) fn bind_slot(&mut self, name: &Name, role: Role, slot: usize) {
        if matches!(role, Role::Loop | Role::Alias)
            && let Some(hidden) = self.frame.find(name)
        {
            let statement = if role == Role::Loop { "loop" } else { "`with` block" };
            hidden.hidden_by = Some(statement);
            self.hidden_at_top_level.extend(self.outer.is_empty().then(|| (name.clone(), statement)));
        }
        if let Some(block) = self.frame.blocks.last_mut() {
            block.variables.push(Binding { name: name.clone(), role, slot, hidden_by: None });
        }
    }

    /// Removes a variable from the innermost block, and gives its slot, unless a loop goes on using that.
    pub(super) fn unbind(&mut self, name: &str) -> Option<usize> {
        let variables = &mut self.frame.blocks.last_mut()?.variables;
        let removed = variables.remove(variables.iter().rposition(|variable| *variable.name == *name)?);
        (removed.role != Role::Loop).then_some(removed.slot)
    }

    /// Refuses a `let` that would hide a variable of an enclosing block, where Python would assign to it.
    pub(super) fn refuse_shadowing(&self, Ident { name, at }: &Ident) -> Result<()> {
        let holds = |block: &Scope| block.variables.iter().any(|variable| variable.name == *name);
        match self.frame.blocks.split_last() {
            Some((inner, enclosing)) if &**name != "_" && !holds(inner) && enclosing.iter().any(holds) => {
                let message = format!(
                    "this `let` would hide the outer `{name}` and lose its value when the block ends; \
                     write `{name} = ...` without `let`, or choose another name"
                );
                Err(Diagnostic::new(*at, message))
            }
            _ => Ok(()),
        }
    }

    /// The visible variable of this name. Closures between here and its frame capture it.
    pub(super) fn variable(&mut self, name: &str) -> Option<(Variable, &mut Binding)> {
        let mut frames: Vec<&mut Frame> = self.outer.iter_mut().chain([&mut self.frame]).collect();
        let mut closures: Vec<&mut Frame> = Vec::new();
        let found = loop {
            let frame = frames.pop()?;
            if frame.find(name).is_some() {
                break frame.find(name)?;
            }
            frame.is_closure.then_some(())?;
            closures.push(frame);
        };
        Some((closures.into_iter().rfold(Variable::Local(found.slot), |outer, closure| closure.capture(outer)), found))
    }

    pub(super) fn is_global(&self, name: &str) -> bool {
        self.globals.contains(name) || (self.context.is_global)(name)
    }

    /// The variables of all open blocks.
    fn variables(&self) -> impl Iterator<Item = &Name> {
        let blocks = self.outer.iter().chain([&self.frame]).flat_map(|frame| &frame.blocks);
        blocks.flat_map(|block| &block.variables).map(|variable| &variable.name)
    }

    /// Whether the name means something here. Nothing is captured.
    pub(super) fn is_known(&self, name: &str) -> bool {
        self.is_global(name) || self.means_top_level_variable(name) || self.variables().any(|known| **known == *name)
    }

    /// Whether a name that is no variable here stands in a function, and is a top-level variable.
    pub(super) fn means_top_level_variable(&self, name: &str) -> bool {
        let in_function = self.outer.iter().chain([&self.frame]).skip(1).any(|frame| !frame.is_closure);
        in_function && self.top_level_variables.contains(name) && !self.globals.contains(name)
    }

    /// What reading this name starts from.
    pub(super) fn root(&mut self, name: &Name, at: usize) -> Result<Root> {
        if &**name == "this" {
            return Ok(Root::Variable { variable: self.this(at)?, name: name.clone(), is_constant: false });
        }
        self.check_presence(name, at);
        let Some((variable, binding)) = self.variable(name) else {
            self.out.has_computed_options |= &**name == "arg";
            self.refuse_later_variable(name, at)?;
            let global = self.global(name, at);
            self.note_if_undefined(&global, false);
            return Ok(Root::Global(global));
        };
        let is_constant = binding.role == Role::Constant;
        if let Some(statement) = binding.hidden_by.take() {
            let message =
                format!("`{name}` still has its value from before the {statement}, whose `{name}` was a new variable");
            self.warn(at, message);
        }
        Ok(Root::Variable { variable, name: name.clone(), is_constant })
    }

    pub(super) fn this(&mut self, at: usize) -> Result<Variable> {
        if self.outer.is_empty() {
            return Err(Diagnostic::new(at, "`this` exists only in functions and closures"));
        }
        self.frame.uses_this = true;
        Ok(Variable::Local(THIS))
    }

    pub(super) fn global_index(&mut self, name: &Name) -> usize {
        *self.global_indices.entry(name.clone()).or_insert_with(|| {
            self.out.tables.globals.push(name.clone());
            self.out.tables.globals.len() - 1
        })
    }

    pub(super) fn global(&mut self, name: &Name, at: usize) -> Global {
        let is_variable = self.means_top_level_variable(name);
        self.top_level_reads.extend(is_variable.then(|| (name.clone(), at)));
        let known = || self.variables().chain(&self.globals).chain(&self.top_level_variables).cloned().collect();
        let nearby = if is_variable || self.is_global(name) { Vec::new() } else { known() };
        let out_of_scope = self.frame.ended.contains(name);
        Global { name: name.clone(), index: self.global_index(name), at, is_variable, out_of_scope, nearby }
    }

    /// Python's loop or `with` would have assigned the variable that a function reads.
    pub(super) fn warn_of_hidden_reads(&mut self) {
        for (name, at) in std::mem::take(&mut self.top_level_reads) {
            if let Some(statement) = self.hidden_at_top_level.remove(&name) {
                self.warn(
                    at,
                    format!(
                        "this is the top-level `{name}`, never the {statement}'s `{name}`; pass that as an argument"
                    ),
                );
            }
        }
    }

    /// Whether `name = ...` declares the variable here, as it does at the top level of typed input.
    pub(super) fn declares_by_assignment(&mut self, name: &Name) -> bool {
        let is_defined = self.globals.contains(name) || self.context.definitions.contains(name);
        self.mode == Mode::Typed
            && self.at_top_level()
            && !is_defined
            && &**name != "this"
            && self.variable(name).is_none()
    }

    /// What `name = ...` assigns, if that is allowed.
    pub(super) fn assignable(&mut self, name: &Name, at: usize) -> Result<Target> {
        let is_constant = match self.variable(name) {
            Some((_, binding)) if binding.role == Role::Constant => true,
            Some((variable, binding)) => {
                binding.hidden_by = None;
                return self.check_outer_assignment(name, at).map(|()| Target::Variable(variable));
            }
            None if &**name == "this" => return self.this(at).map(Target::Variable),
            None => {
                if self.means_top_level_variable(name) {
                    return self.check_outer_assignment(name, at).map(|()| Target::Global(self.global(name, at)));
                }
                self.is_global(name)
            }
        };
        let problem =
            if is_constant { "is a constant or function, which cannot be assigned" } else { "is not declared" };
        Err(Diagnostic::new(at, format!("`{name}` {problem}; write `let {name} = ...` to make a variable")))
    }
}
