//! Lowers conditions, loops, `with` and `try`.

use super::Lowerer;
use super::names::Role;
use crate::syntax::tree::{Arm, Block, Expr, ExprKind, Ident, Pattern};
use crate::syntax::{BinaryOp, Diagnostic, For, Node, Op, Result, Target, Try, Variable, While, With};

impl Lowerer<'_> {
    pub(super) fn block(&mut self, body: &Block, at: usize) -> Result<Node> {
        self.open_block();
        self.finish_block(body, at)
    }

    /// Lowers the statements of the block that has been opened, and closes it.
    fn finish_block(&mut self, body: &Block, at: usize) -> Result<Node> {
        Ok(Op::Block(self.statements(body)?, self.close_block()).at(at))
    }

    fn in_loop<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.frame.open_loops += 1;
        let lowered = lower(self)?;
        self.frame.open_loops -= 1;
        Ok(lowered)
    }

    pub(super) fn if_chain(&mut self, branches: &[(Expr, Block)], otherwise: Option<&Block>, at: usize) -> Result<Op> {
        let branch = |(condition, body): &(Expr, Block)| Ok((self.expression(condition)?, self.block(body, at)?));
        let branches = branches.iter().map(branch).collect::<Result<_>>()?;
        Ok(Op::If(branches, otherwise.map(|body| self.block(body, at)).transpose()?.map(Box::new)))
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &Block) -> Result<Op> {
        let condition = self.expression(condition)?;
        let body = self.in_loop(|lowerer| lowerer.block(body, condition.at))?;
        Ok(Op::While(Box::new(While { condition, until: false, runs_first: false, body })))
    }

    pub(super) fn do_loop(&mut self, body: &Block, until: bool, condition: &Expr) -> Result<Op> {
        let body = self.in_loop(|lowerer| lowerer.block(body, condition.at))?;
        Ok(Op::While(Box::new(While { condition: self.expression(condition)?, until, runs_first: true, body })))
    }

    pub(super) fn for_loop(
        &mut self,
        pattern: &Pattern,
        counter: Option<&Ident>,
        iterable: &Expr,
        body: &Block,
        at: usize,
    ) -> Result<Op> {
        let iterable = self.expression(iterable)?;
        self.open_block();
        let target = match self.declare(pattern, Role::Loop, at)? {
            // As in Python, closures from all rounds share the one variable.
            Target::Declare(slot) => Target::Variable(Variable::Local(slot)),
            unpacked => unpacked,
        };
        let counter = counter.map(|counter| self.bind(&counter.name, Role::Loop));
        let first_inside = self.frame.next_slot;
        let statements = self.in_loop(|lowerer| lowerer.statements(body))?;
        let slots = self.close_block();
        let body = Op::Block(statements, first_inside..slots.end).at(at);
        Ok(Op::For(Box::new(For { iterable, target, counter, body, slots: slots.start..first_inside })))
    }

    pub(super) fn with(&mut self, context: &Expr, alias: Option<&Ident>, body: &Block) -> Result<Op> {
        let context = self.expression(context)?;
        self.open_block();
        let alias = alias.map(|alias| self.bind(&alias.name, Role::Alias));
        let body = self.finish_block(body, context.at)?;
        Ok(Op::With(Box::new(With { context, alias, body })))
    }

    pub(super) fn try_catch(&mut self, body: &Block, name: Option<&Ident>, handler: &Block, at: usize) -> Result<Op> {
        let body = self.block(body, at)?;
        self.open_block();
        let problem = self.new_slot();
        let name = name.map(|name| self.bind(&name.name, Role::Let));
        self.frame.caught.push(Variable::Local(problem));
        let handler = self.finish_block(handler, at)?;
        self.frame.caught.pop();
        Ok(Op::Try(Box::new(Try { body, problem, name, handler })))
    }

    /// A `switch` becomes a chain of `if`s, so that its cases compare as `==` does.
    pub(super) fn switch(&mut self, subject: &Expr, arms: &[Arm]) -> Result<Op> {
        let at = subject.at;
        if arms.iter().rev().skip(1).any(|arm| arm.cases.is_empty() && arm.guard.is_none()) {
            return Err(Diagnostic::new(at, "the `_` case of a `switch` must come last"));
        }
        self.with_subject(subject, |lowerer, subject| {
            let branch = |arm: &Arm| Ok((lowerer.arm_condition(arm, subject, at)?, lowerer.block(&arm.body, at)?));
            Ok(Op::If(arms.iter().map(branch).collect::<Result<_>>()?, None).at(at))
        })
    }

    fn arm_condition(&mut self, arm: &Arm, subject: Variable, at: usize) -> Result<Node> {
        let case = |case: &Expr| {
            let is_range = matches!(case.kind, ExprKind::Binary(BinaryOp::Range | BinaryOp::RangeInclusive, _));
            let operands = Box::new([Op::Variable(subject).at(case.at), self.expression(case)?]);
            Ok(Op::Binary(if is_range { BinaryOp::In } else { BinaryOp::Eq }, operands).at(case.at))
        };
        let cases: Vec<Node> = arm.cases.iter().map(case).collect::<Result<_>>()?;
        let matches = if cases.is_empty() { Op::Bool(true) } else { Op::Any(cases) }.at(at);
        let Some(guard) = &arm.guard else { return Ok(matches) };
        Ok(Op::Binary(BinaryOp::And, Box::new([matches, self.expression(guard)?])).at(guard.at))
    }
}
