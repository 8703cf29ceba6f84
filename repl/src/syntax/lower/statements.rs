//! Lowers statements, declarations and assignments.

use super::Lowerer;
use super::names::Role;
use crate::syntax::tree::{Expr, ExprKind, Pattern, Stmt, StmtKind};
use crate::syntax::{BinaryOp, Diagnostic, Node, Op, Result, Root, Target};

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, body: &[Stmt]) -> Result<Vec<Node>> {
        body.iter().map(|statement| self.statement(statement)).collect()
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
                let value = self.boxed(value)?;
                Op::Assign(Box::new(self.target(target)?), value)
            }
            StmtKind::Break(_) | StmtKind::Continue if self.frame.open_loops == 0 => {
                return Err(Diagnostic::new(at, "`break` and `continue` work only inside a loop"));
            }
            StmtKind::Continue => Op::Continue,
            StmtKind::Break(value) => Op::Break(self.or_none(value.as_ref(), at)?),
            StmtKind::Return(value) => Op::Return(self.or_none(value.as_ref(), at)?),
            StmtKind::Throw(value) => Op::Throw(match (value, self.frame.caught.last()) {
                (None, Some(caught)) => Box::new(Op::Variable(*caught).at(at)),
                _ => self.or_none(value.as_ref(), at)?,
            }),
            StmtKind::Try { body, name, handler } => self.try_catch(body, name.as_ref(), handler, at)?,
            // `hoist_functions` has defined it.
            StmtKind::Function { .. } if self.at_top_level() => Op::None,
            StmtKind::Function { function, .. } => {
                let name = &function.name.name;
                let message = format!("`fn` works only at the top level; here write `let {name} = |a, b| {{ ... }};`");
                return Err(Diagnostic::new(at, message));
            }
            StmtKind::Class { name, base, methods } => self.class(name, base.as_ref(), methods)?,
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
        let mut node = self.expression(value)?;
        // `let items = items;` says, as `.copy()` does, that the original is not meant to change.
        if let (Pattern::Name(ident), Op::Variable(variable)) = (pattern, &node.op)
            && value.is_name(&ident.name)
            && self.frame.find(&ident.name).is_some_and(|known| matches!(known.role, Role::Parameter | Role::Loop))
        {
            node.op = Op::Copy(*variable);
        }
        let target = self.declare(pattern, if constant { Role::Constant } else { Role::Let }, at);
        Ok(Op::Assign(Box::new(target), Box::new(node)))
    }

    /// Declares variables, or at the top level constants. Their values must have been lowered already.
    pub(super) fn declare(&mut self, pattern: &Pattern, role: Role, at: usize) -> Target {
        match pattern {
            Pattern::Tuple(parts) => {
                Target::Unpack(parts.iter().map(|part| self.declare(part, role, at)).collect(), at)
            }
            Pattern::Name(ident) if !self.at_top_level() => Target::Declare(self.bind(&ident.name, role)),
            Pattern::Name(ident) if role == Role::Constant => {
                self.unbind(&ident.name);
                Target::Constant(self.global_index(&ident.name))
            }
            Pattern::Name(ident) => {
                Target::TopLevel { slot: self.bind(&ident.name, role), global: self.global_index(&ident.name) }
            }
        }
    }

    fn target(&mut self, target: &Expr) -> Result<Target> {
        Ok(match &target.kind {
            ExprKind::Name(name) if &**name == "_" => Target::Nothing,
            ExprKind::Name(name) => Target::Variable(self.assignable(name, target.at)?),
            ExprKind::Array(parts) => {
                Target::Unpack(parts.iter().map(|part| self.target(part)).collect::<Result<_>>()?, target.at)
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
            Root::Global(_) | Root::Variable { .. } => {}
        }
        Ok(Op::Update(Box::new(path), op, self.boxed(value)?).at(target.at))
    }
}

fn not_assignable(target: &Expr) -> Diagnostic {
    Diagnostic::new(target.at, "only a variable, an attribute or an element can be assigned to")
}
