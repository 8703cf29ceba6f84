//! Lowers statements, declarations and assignments.

use super::Lowerer;
use super::collections::{misplaced_star, unpacking};
use super::names::Role;
use crate::syntax::tree::{Expr, ExprKind, Ident, Pattern, Stmt, StmtKind};
use crate::syntax::{BinaryOp, Diagnostic, Name, Node, Op, Result, Root, Target};

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, body: &[Stmt]) -> Result<Vec<Node>> {
        let mut nodes = self.announce_functions(body)?;
        for statement in body {
            let (checks, node) = (self.presence_checks.len(), self.statement(statement)?);
            nodes.push(self.after_checks(checks, node));
        }
        Ok(nodes)
    }

    fn statement(&mut self, Stmt { kind, at, .. }: &Stmt) -> Result<Node> {
        let at = *at;
        let op = match kind {
            StmtKind::Expr(expr) => return self.expression(expr),
            StmtKind::Echo(expr) => Op::Echo(self.boxed(expr)?),
            StmtKind::Let { pattern, value, constant, exported } => {
                if *exported {
                    pattern.names().into_iter().try_for_each(|ident| self.export(ident, &ident.name))?;
                }
                self.let_statement(pattern, value, *constant, at)?
            }
            StmtKind::Assign { target, op: Some(op), value } => return self.update(target, *op, value),
            StmtKind::Assign { target, op: None, value } => {
                self.warn_of_empty_braces(value);
                let value = self.boxed(value)?;
                Op::Assign(Box::new(self.target(target)?), value)
            }
            StmtKind::Break(_) | StmtKind::Continue if self.frame.open_loops == 0 => {
                return Err(Diagnostic::new(at, "`break` and `continue` work only inside a loop"));
            }
            StmtKind::Continue => Op::Continue,
            StmtKind::Break(value) => Op::Break(self.or_none(value.as_ref(), at)?),
            StmtKind::Return(_) if self.frame.is_generator => {
                return Err(Diagnostic::new(at, "a generator cannot `return`"));
            }
            StmtKind::Return(value) => {
                self.may_end_early |= self.outer.is_empty();
                Op::Return(self.or_none(value.as_ref(), at)?)
            }
            StmtKind::Throw(value) => Op::Throw(match (value, self.frame.caught.last()) {
                (None, Some(caught)) => Box::new(Op::Variable(*caught).at(at)),
                _ => self.or_none(value.as_ref(), at)?,
            }),
            StmtKind::Try { body, name, handler, cleanup } => {
                let attempt = match handler {
                    Some(handler) => self.try_catch(body, name.as_ref(), handler, at)?,
                    None => self.block(body, at)?.op,
                };
                match cleanup {
                    Some(cleanup) => Op::Finally(Box::new([attempt.at(at), self.block(cleanup, at)?])),
                    None => attempt,
                }
            }
            StmtKind::Delete(targets) => self.delete(targets)?,
            StmtKind::Outer { names, is_global } => self.open_outer_names(names, *is_global)?,
            // `hoist_functions` has defined it.
            StmtKind::Function { .. } if self.at_top_level() => Op::None,
            StmtKind::Function { function, .. } => self.nested_function(function)?,
            StmtKind::Class { name, base, methods, attributes } => {
                self.class(name, base.as_ref(), methods, attributes)?
            }
            StmtKind::Import { path, alias } => return self.import(path, alias.as_ref()),
            StmtKind::Export { variable, alias } => {
                if !self.is_known(&variable.name) {
                    return Err(Diagnostic::new(variable.at, format!("there is no `{}` to export", variable.name)));
                }
                self.export(variable, alias).map(|()| Op::None)?
            }
        };
        Ok(op.at(at))
    }

    pub(super) fn or_none(&mut self, value: Option<&Expr>, at: usize) -> Result<Box<Node>> {
        value.map_or_else(|| Ok(Box::new(Op::None.at(at))), |value| self.boxed(value))
    }

    fn let_statement(&mut self, pattern: &Pattern, value: &Expr, constant: bool, at: usize) -> Result<Op> {
        pattern.names().into_iter().try_for_each(|ident| self.refuse_shadowing(ident))?;
        self.warn_of_empty_braces(value);
        let mut node = self.expression(value)?;
        // `let items = items;` says, as `.copy()` does, that the original is not meant to change.
        if let (Pattern::Name(ident), Op::Variable(variable)) = (pattern, &node.op)
            && value.is_name(&ident.name)
            && self.frame.find(&ident.name).is_some_and(|known| matches!(known.role, Role::Parameter | Role::Loop))
        {
            node.op = Op::Copy(*variable);
        }
        let target = self.declare(pattern, if constant { Role::Constant } else { Role::Let }, at)?;
        Ok(Op::Assign(Box::new(target), Box::new(node)))
    }

    fn warn_of_empty_braces(&mut self, value: &Expr) {
        if matches!(&value.kind, ExprKind::Block(body) if body.is_empty()) {
            self.warn(value.at, "`{}` is an empty block, which gives None; write `dict()` for an empty dict".into());
        }
    }

    /// Declares variables, or at the top level constants. Their values must have been lowered already.
    pub(super) fn declare(&mut self, pattern: &Pattern, role: Role, at: usize) -> Result<Target> {
        match pattern {
            Pattern::Name(ident) => Ok(self.declare_name(&ident.name, role)),
            Pattern::Starred(Ident { at, .. }) => Err(misplaced_star(*at)),
            Pattern::Tuple(parts) => {
                let part = |part: &Pattern| match part {
                    Pattern::Starred(rest) => Ok((true, self.declare_name(&rest.name, role))),
                    _ => Ok((false, self.declare(part, role, at)?)),
                };
                unpacking(parts.iter().map(part).collect::<Result<_>>()?, at)
            }
        }
    }

    pub(super) fn declare_name(&mut self, name: &Name, role: Role) -> Target {
        if !self.at_top_level() {
            Target::Declare(self.bind(name, role))
        } else if role == Role::Constant {
            self.unbind(name);
            Target::Constant(self.global_index(name))
        } else {
            Target::TopLevel { slot: self.bind(name, role), global: self.global_index(name) }
        }
    }

    fn target(&mut self, target: &Expr) -> Result<Target> {
        Ok(match &target.kind {
            ExprKind::Name(name) if &**name == "_" => Target::Nothing,
            ExprKind::Name(name) if self.declares_by_assignment(name) => self.declare_name(name, Role::Let),
            ExprKind::Name(name) => self.assignable(name, target.at)?,
            ExprKind::Array(parts) => {
                let part = |part: &Expr| match &part.kind {
                    ExprKind::Starred(rest) => Ok((true, self.target(rest)?)),
                    _ => Ok((false, self.target(part)?)),
                };
                unpacking(parts.iter().map(part).collect::<Result<_>>()?, target.at)?
            }
            _ => {
                let mut owner = self.path(target)?;
                let (last, at) = owner.steps.pop().ok_or_else(|| not_assignable(target))?;
                Target::Part(owner, last, at)
            }
        })
    }

    fn update(&mut self, target: &Expr, op: BinaryOp, value: &Expr) -> Result<Node> {
        let path = self.path(target)?;
        match &path.root {
            _ if !path.steps.is_empty() => {}
            Root::Temporary(_) => return Err(not_assignable(target)),
            Root::Global(global) if global.is_variable || !self.is_global(&global.name) => {
                self.assignable(&global.name, global.at)?;
            }
            Root::Variable { name, .. } if &**name != "this" => self.check_outer_assignment(name, target.at)?,
            Root::Global(_) | Root::Variable { .. } => {}
        }
        Ok(Op::Update(Box::new(path), op, self.boxed(value)?).at(target.at))
    }
}

fn not_assignable(target: &Expr) -> Diagnostic {
    Diagnostic::new(target.at, "only a variable, an attribute or an element can be assigned to")
}
