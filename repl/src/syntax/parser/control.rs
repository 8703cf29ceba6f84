//! Expressions that end in a block.

use super::Parser;
use crate::syntax::tree::{Arm, Expr, ExprKind, Pattern, Stmt, StmtKind};
use crate::syntax::{BinaryOp, Result};

impl Parser<'_> {
    /// Parses such an expression if one starts here.
    pub(super) fn control(&mut self) -> Result<Option<Expr>> {
        let at = self.peek().at;
        let kind = if self.sees("{") && !self.sees_braced_collection() {
            ExprKind::Block(self.block()?)
        } else if !self.peek().is_word() {
            return Ok(None);
        } else if self.eat("if") {
            self.if_chain()?
        } else if self.eat("while") {
            ExprKind::While(Box::new(self.expression()?), self.block()?)
        } else if self.eat("loop") {
            ExprKind::While(Box::new(ExprKind::Bool(true).at(at)), self.block()?)
        } else if self.eat("do") {
            let body = self.block()?;
            let until = self.eat("until");
            if !until {
                self.expect("while")?;
            }
            ExprKind::Do { body, until, condition: Box::new(self.expression()?) }
        } else if self.eat("for") {
            self.for_loop()?
        } else if self.eat("with") {
            self.with()?
        } else if self.eat("switch") {
            self.switch()?
        } else {
            return Ok(None);
        };
        Ok(Some(kind.at(at)))
    }

    fn if_chain(&mut self) -> Result<ExprKind> {
        let mut branches = Vec::new();
        loop {
            self.deepen()?;
            branches.push((self.expression()?, self.block()?));
            if !self.eat("else") {
                return Ok(ExprKind::If(branches, None));
            }
            if !self.eat("if") {
                return Ok(ExprKind::If(branches, Some(self.block()?)));
            }
        }
    }

    fn for_loop(&mut self) -> Result<ExprKind> {
        // `for (item, counter) in` keeps Rhai's meaning.
        let is_counted =
            self.sees("(") && self.peek_at(2).is(",") && self.peek_at(4).is(")") && self.peek_at(5).is("in");
        let (pattern, counter) = if is_counted {
            self.advance();
            let item = self.ident()?;
            self.advance();
            let counter = self.ident()?;
            self.advance();
            (Pattern::Name(item), Some(counter))
        } else {
            (self.pattern_list()?, None)
        };
        self.expect("in")?;
        let enclosing = self.loop_header.replace(self.brackets.len());
        let iterable = self.expression();
        self.loop_header = enclosing;
        Ok(ExprKind::For { pattern, counter, iterable: Box::new(iterable?), body: self.block()? })
    }

    /// `with a as x, b { ... }` is one `with` inside another.
    fn with(&mut self) -> Result<ExprKind> {
        let context = Box::new(self.expression()?);
        let alias = if self.eat("as") { Some(self.ident()?) } else { None };
        let body = if self.eat(",") {
            let at = self.peek().at;
            vec![Stmt { kind: StmtKind::Expr(self.nested(Self::with)?.at(at)), at, has_semicolon: false }]
        } else {
            self.block()?
        };
        Ok(ExprKind::With { context, alias, body })
    }

    fn switch(&mut self) -> Result<ExprKind> {
        let subject = Box::new(self.expression()?);
        self.expect("{")?;
        let mut arms = Vec::new();
        while !self.eat("}") {
            let mut cases = Vec::new();
            if !self.eat("_") {
                cases.push(self.binary(BinaryOp::BitOr.strength())?);
                while self.eat("|") {
                    cases.push(self.binary(BinaryOp::BitOr.strength())?);
                }
            }
            let guard = if self.eat("if") { Some(self.expression()?) } else { None };
            self.expect("=>")?;
            arms.push(Arm { cases, guard, body: self.embedded_statement()? });
            if !self.eat(",") && !self.sees("}") && !self.previous().is("}") {
                return Err(self.unexpected("`,` or `}`"));
            }
        }
        Ok(ExprKind::Switch(subject, arms))
    }
}
