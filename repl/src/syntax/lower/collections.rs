//! Lowers lists with stars, dicts and comprehensions.

use std::sync::Arc;

use super::names::Role;
use super::{Frame, Lowerer};
use crate::syntax::tree::{self, Expr, ExprKind};
use crate::syntax::{Clause, Collection, Comprehension, Diagnostic, Op, Result, Target, Variable};

impl Lowerer<'_> {
    pub(super) fn array(&mut self, items: &[Expr], is_tuple: bool) -> Result<Op> {
        if !items.iter().any(|item| matches!(item.kind, ExprKind::Starred(_))) {
            return self.all(items).map(|items| Op::List { items, is_tuple });
        }
        let part = |item: &Expr| match &item.kind {
            ExprKind::Starred(many) => Ok((true, self.expression(many)?)),
            _ => Ok((false, self.expression(item)?)),
        };
        Ok(Op::Spread { parts: items.iter().map(part).collect::<Result<_>>()?, is_tuple })
    }

    pub(super) fn dict(&mut self, entries: &[(Option<Expr>, Expr)]) -> Result<Op> {
        let entry = |(key, value): &(Option<Expr>, Expr)| {
            Ok((key.as_ref().map(|key| self.expression(key)).transpose()?, self.expression(value)?))
        };
        entries.iter().map(entry).collect::<Result<_>>().map(Op::Dict)
    }

    pub(super) fn comprehension(&mut self, written: &tree::Comprehension, at: usize) -> Result<Op> {
        // As in Python, the first iterable is evaluated at once, and outside the comprehension.
        let source = self.boxed(&written.clauses[0].iterable)?;
        if written.collection != Collection::Generator {
            return Ok(Op::Collect(written.collection, source, Box::new(self.clauses(written, at)?)));
        }
        let frame = Frame { is_generator: true, ..Frame::new(true) };
        self.outer.push(std::mem::replace(&mut self.frame, frame));
        let code = self.clauses(written, at)?;
        let frame = std::mem::replace(&mut self.frame, self.outer.pop().unwrap_or_default());
        if frame.uses_this {
            self.this(at)?;
        }
        Ok(Op::Generator { source, code: Arc::new(code), slots: frame.slots, captures: frame.captures })
    }

    fn clauses(&mut self, written: &tree::Comprehension, at: usize) -> Result<Comprehension> {
        let open_loops = std::mem::take(&mut self.frame.open_loops);
        self.open_block();
        let mut clauses: Vec<Clause> = Vec::new();
        for tree::Clause { pattern, iterable, conditions } in &written.clauses {
            let source = if clauses.is_empty() { Op::None.at(iterable.at) } else { self.expression(iterable)? };
            let target = shared_by_rounds(self.declare(pattern, Role::Let, at)?);
            clauses.push(Clause { iterable: source, target, conditions: self.all(conditions)? });
        }
        let element = self.expression(&written.element)?;
        self.frame.open_loops = open_loops;
        Ok(Comprehension { clauses, element, slots: self.close_block() })
    }
}

/// As in Python, closures from all rounds of a comprehension share its variables.
fn shared_by_rounds(target: Target) -> Target {
    let all = |targets: Vec<Target>| targets.into_iter().map(shared_by_rounds).collect();
    match target {
        Target::Declare(slot) => Target::Variable(Variable::Local(slot)),
        Target::Unpack(targets, at) => Target::Unpack(all(targets), at),
        Target::Gather { targets, star, at } => Target::Gather { targets: all(targets), star, at },
        other => other,
    }
}

/// The target that unpacks a value into `parts`, each of which says whether it has a star.
pub(super) fn unpacking(parts: Vec<(bool, Target)>, at: usize) -> Result<Target> {
    let stars: Vec<usize> = (0..parts.len()).filter(|&position| parts[position].0).collect();
    let targets = parts.into_iter().map(|(_, target)| target).collect();
    match stars[..] {
        [] => Ok(Target::Unpack(targets, at)),
        [star] => Ok(Target::Gather { targets, star, at }),
        _ => Err(Diagnostic::new(at, "only one name of an unpacking can have a `*`")),
    }
}

pub(super) fn misplaced_star(at: usize) -> Diagnostic {
    Diagnostic::new(at, "a `*` works only inside a list, a tuple or a call")
}
