//! Lowers what changes a name's meaning after its declaration: nested functions, `global`, `nonlocal` and `del`.

use super::names::Role;
use super::{Frame, Lowerer};
use crate::syntax::tree::{Expr, ExprKind, Function, Ident, Stmt, StmtKind};
use crate::syntax::{Diagnostic, Name, Node, Op, Result, Target, Variable};

/// The variable that keeps the default of a nested function's parameter. No script can spell it.
pub(super) fn default_of(parameter: &str) -> Name {
    format!("{parameter}=").into()
}

impl Lowerer<'_> {
    /// Declares the functions of a block at its start, so that they can call each other.
    pub(super) fn announce_functions(&mut self, body: &[Stmt]) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for statement in body.iter().filter(|_| !self.at_top_level()).collect::<Vec<_>>() {
            let StmtKind::Function { function: Function { name, .. }, .. } = &statement.kind else { continue };
            self.refuse_shadowing(name)?;
            if self.frame.find(&name.name).is_none() {
                let target = Target::Declare(self.bind(&name.name, Role::Function));
                nodes.push(Op::Assign(Box::new(target), Box::new(Op::Absent.at(name.at))).at(name.at));
            }
        }
        if let (false, Some(block)) = (nodes.is_empty(), self.frame.blocks.last_mut()) {
            for statement in body {
                let StmtKind::Let { pattern, .. } = &statement.kind else { continue };
                block.declares.extend(pattern.names().into_iter().map(|ident| ident.name.clone()));
            }
        }
        Ok(nodes)
    }

    /// As in Python, its defaults are computed here, which is how `name=name` keeps a loop's current value.
    pub(super) fn nested_function(&mut self, function: &Function) -> Result<Op> {
        let Ident { name, at } = &function.name;
        let target = self.assignable(name, *at)?;
        self.open_block();
        let mut statements = Vec::new();
        for (parameter, default) in &function.parameters {
            let Some(default) = default else { continue };
            let value = self.boxed(default)?;
            let slot = self.bind(&default_of(&parameter.name), Role::Constant);
            statements.push(Op::Assign(Box::new(Target::Declare(slot)), value).at(default.at));
        }
        let frame = Frame { is_nested_function: true, ..Frame::new(true) };
        statements.push(self.function_in(frame, function, None)?.at(*at));
        Ok(Op::Assign(Box::new(target), Box::new(Op::Block(statements, self.close_block()).at(*at))))
    }

    /// Refuses a nested function's use of a variable that is declared after it, which Python would let it see.
    pub(super) fn refuse_later_variable(&self, name: &Name, at: usize) -> Result<()> {
        let is_nested = self.outer.iter().chain([&self.frame]).any(|frame| frame.is_nested_function);
        if is_nested && self.outer.iter().flat_map(|frame| &frame.blocks).any(|block| block.declares.contains(name)) {
            let message = format!("`{name}` is declared after this function; write `let {name};` before the function");
            return Err(Diagnostic::new(at, message));
        }
        Ok(())
    }

    /// `global` and `nonlocal`.
    pub(super) fn open_outer_names(&mut self, names: &[Ident], is_global: bool) -> Result<Op> {
        for Ident { name, at } in names.iter().filter(|_| !self.outer.is_empty()).collect::<Vec<_>>() {
            let is_visible = self.variable(name).is_some();
            let is_local = self.outer.iter_mut().skip(1).any(|frame| frame.find(name).is_some());
            let problem = match is_global {
                _ if self.frame.find(name).is_some() => "is this function's own variable".into(),
                true if is_local => "belongs to the enclosing function, so write `nonlocal`".into(),
                true if !is_visible && !self.means_top_level_variable(name) => {
                    format!("is no top-level variable; write `let {name};` outside the function")
                }
                false if !is_visible => "is no variable of an enclosing function".into(),
                _ => {
                    self.frame.outer_names.insert(name.clone());
                    continue;
                }
            };
            return Err(Diagnostic::new(*at, format!("`{name}` {problem}")));
        }
        Ok(Op::None)
    }

    /// Refuses to assign a variable from outside a function, where Python would make a local one, unless it says so.
    pub(super) fn check_outer_assignment(&mut self, name: &Name, at: usize) -> Result<()> {
        let is_local = self.outer.iter_mut().skip(1).any(|frame| frame.find(name).is_some());
        let functions = self.outer.len();
        for frame in self.outer.iter_mut().chain([&mut self.frame]).rev().take(functions) {
            if frame.find(name).is_some() || frame.outer_names.contains(name) {
                break;
            } else if frame.is_nested_function || !frame.is_closure {
                let keyword = if is_local { "nonlocal" } else { "global" };
                let message = format!(
                    "`{name}` is a variable from outside this function; write `{keyword} {name};` first to assign it, \
                     or `let {name} = ...` for one of its own"
                );
                return Err(Diagnostic::new(at, message));
            }
        }
        Ok(())
    }

    pub(super) fn delete(&mut self, targets: &[Expr]) -> Result<Op> {
        let delete = |target: &Expr| {
            let op = match &target.kind {
                ExprKind::Name(name) => {
                    self.deleted.insert(name.clone());
                    let place = self.assignable(name, target.at)?;
                    let absent = Op::Assign(Box::new(place), Box::new(Op::Absent.at(target.at)));
                    Op::Block(vec![self.expression(target)?, absent.at(target.at)], 0..0)
                }
                ExprKind::Attribute(..) | ExprKind::Index(..) => {
                    let mut owner = self.path(target)?;
                    owner.steps.pop().map_or(Op::None, |(last, _)| Op::Delete(Box::new((owner, last))))
                }
                _ => {
                    return Err(Diagnostic::new(
                        target.at,
                        "only a variable, an attribute or an element can be deleted",
                    ));
                }
            };
            Ok(op.at(target.at))
        };
        Ok(Op::Block(targets.iter().map(delete).collect::<Result<_>>()?, 0..0))
    }

    /// Has the use of a variable checked, if it is a nested function or the script deletes one of its name.
    pub(super) fn check_presence(&mut self, name: &Name, at: usize) {
        let found = self.variable(name).map(|(variable, binding)| (variable, binding.role == Role::Function));
        let variable: Option<Variable> = match found {
            Some((variable, is_function)) if is_function || self.deleted.contains(name) => Some(variable),
            None if self.deleted.contains(name) => None,
            _ => return,
        };
        let global = self.global_index(name);
        self.presence_checks.push(Op::Require { variable, global, name: name.clone() }.at(at));
    }

    /// Puts the checks that have been asked for since there were `count` before `node`.
    pub(super) fn after_checks(&mut self, count: usize, node: Node) -> Node {
        if self.presence_checks.len() <= count {
            return node;
        }
        let (at, mut statements) = (node.at, self.presence_checks.split_off(count));
        statements.push(node);
        Op::Block(statements, 0..0).at(at)
    }
}
