//! Finds the names that nothing defines, and whether the script is sure to reach them.

use std::collections::HashSet;

use super::Lowerer;
use crate::syntax::tree::{Expr, ExprKind, Stmt, StmtKind};
use crate::syntax::{BinaryOp, Global, Mode, Name, Piece};

/// A use of a name that is no variable, definition or predefined value.
#[derive(Debug)]
pub(crate) struct Undefined {
    pub name: Name,
    pub at: usize,
    /// It is called, so it may still be one of Rhai's functions.
    pub is_called: bool,
    /// The script cannot end well without it.
    pub is_certain: bool,
    pub out_of_scope: bool,
    /// It stands in a function, and a block of the top level has a variable of its name.
    pub is_in_other_block: bool,
    /// Its top-level `let` comes later.
    pub is_early: bool,
    /// The variables in sight.
    pub nearby: Vec<Name>,
}

impl Lowerer<'_> {
    pub(super) fn note_if_undefined(
        &mut self,
        Global { name, at, out_of_scope, nearby, .. }: &Global,
        is_called: bool,
    ) {
        let (is_early, is_deferred) = (self.top_level_variables.contains(name), !self.outer.is_empty());
        // A session may define what a function needs later.
        let may_come = self.mode == Mode::Typed && (is_deferred || &**name == "_");
        if !(self.is_global(name) || may_come || (is_early && is_deferred)) {
            let (name, nearby, out_of_scope) = (name.clone(), nearby.clone(), *out_of_scope);
            self.out.undefined.push(Undefined {
                name,
                at: *at,
                is_called,
                is_certain: false,
                is_in_other_block: is_deferred,
                out_of_scope,
                is_early,
                nearby,
            });
        }
    }

    /// Adds what only the whole script shows.
    pub(super) fn review_undefined(&mut self, script: &[Stmt]) {
        self.out.undefined.iter_mut().for_each(|name| name.is_in_other_block &= self.frame.ended.contains(&name.name));
        if self.out.undefined.is_empty() || self.may_end_early || self.global_indices.contains_key("exit") {
            return;
        }
        let mut reached = Reached::default();
        reached.block(script);
        self.out.undefined.iter_mut().for_each(|name| name.is_certain = reached.0.contains(&name.at));
    }
}

/// The offsets of expressions that every run evaluates. What is left out only draws a warning in place of an error.
#[derive(Default)]
struct Reached(HashSet<usize>);

impl Reached {
    fn block(&mut self, body: &[Stmt]) {
        for statement in body {
            match &statement.kind {
                StmtKind::Expr(value) | StmtKind::Echo(value) | StmtKind::Let { value, .. } => self.expression(value),
                StmtKind::Assign { target, value, .. } => self.all([target, value]),
                StmtKind::Class { base, .. } => self.all(base),
                _ => {}
            }
        }
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.expression(expr));
    }

    fn expression(&mut self, expr: &Expr) {
        use ExprKind::*;
        match &expr.kind {
            Name(_) | Global(_) => _ = self.0.insert(expr.at),
            Unary(_, first) | Attribute(first, _) | Starred(first) | Switch(first, _) | While(first, _) => {
                self.expression(first)
            }
            For { iterable, .. } => self.expression(iterable),
            Comprehension(code) => self.expression(&code.clauses[0].iterable),
            If(branches, _) => self.expression(&branches[0].0),
            Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Coalesce, parts) | Optional(parts) => {
                self.expression(&parts[0])
            }
            Binary(_, operands) => self.all(&**operands),
            Slice(bounds) => self.all(&**bounds),
            Array(items) => self.all(items),
            Map(entries) => self.all(entries.iter().map(|(_, value)| value)),
            Dict(entries) => self.all(entries.iter().flat_map(|(key, value)| key.iter().chain([value]))),
            Index(owner, indices, _) => self.all(indices.iter().chain([&**owner])),
            Call(callee, arguments) => self.all(arguments.iter().map(|(_, value)| value).chain([&**callee])),
            Block(body) => self.block(body),
            With { context, body, .. } => {
                self.expression(context);
                self.block(body);
            }
            Template(pieces) => pieces.iter().for_each(|piece| {
                if let Piece::Hole { value, .. } = piece {
                    self.block(value);
                }
            }),
            _ => {}
        }
    }
}
