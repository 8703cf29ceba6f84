//! Operators, and the calls, attributes and indices that follow an operand.

use super::collections::ALONE;
use super::{Parser, habits};
use crate::syntax::token::Kind;
use crate::syntax::tree::{Expr, ExprKind};
use crate::syntax::{Argument, BinaryOp, Collection, Diagnostic, Result, UnaryOp};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.binary(0)
    }

    /// An expression, or several with commas, which make a tuple.
    pub(super) fn expression_list(&mut self) -> Result<Expr> {
        let first = self.element()?;
        if !self.sees(",") {
            return Ok(first);
        }
        let at = first.at;
        let mut items = vec![first];
        while self.eat(",") {
            items.push(self.element()?);
        }
        Ok(Expr { parenthesized: true, ..ExprKind::Array(items).at(at) })
    }

    /// An expression whose operators all bind tighter than `floor`.
    pub(super) fn binary(&mut self, floor: u8) -> Result<Expr> {
        self.nested(|parser| {
            let mut left = parser.unary()?;
            while let Some(op) = parser.peek_operator().filter(|op| op.strength() > floor) {
                let at = parser.advance();
                if op == BinaryOp::NotIn {
                    parser.advance();
                }
                parser.deepen()?;
                let right = if op == BinaryOp::Range && parser.ends_open_range() {
                    ExprKind::Int(i64::MAX).at(at)
                } else if op == BinaryOp::Range && parser.in_index() && parser.sees_any(&[",", "]"]) {
                    ExprKind::None.at(at)
                } else {
                    parser.binary(op.strength() - u8::from(op == BinaryOp::Pow))?
                };
                habits::check_operands(op, at, &left, &right)?;
                left = ExprKind::Binary(op, Box::new([left, right])).at(at);
            }
            Ok(left)
        })
    }

    /// Whether no end follows `..`.
    fn ends_open_range(&self) -> bool {
        let here = Some(self.brackets.len());
        if self.clause == here && self.sees_any(&["if", "for", "]"]) {
            return true;
        } else if !(self.sees("{") && self.loop_header == here) {
            return !self.in_index() && self.sees_any(&[")", ",", ";", "}", "=>"]);
        }
        // The braces are the loop's body, unless they are the end in `for i in 0..{ n } { ... }`.
        let mut open = 0usize;
        let mut rest = self.tokens[self.next..].iter().skip_while(|token| {
            open = open + usize::from(token.opens()) - usize::from(token.closes() && open > 0);
            open > 0
        });
        !rest.nth(1).is_some_and(|next| {
            let goes_on = BinaryOp::from_symbol(next.text).is_some() || next.is(".") || next.is("[") || next.is("(");
            next.is("{") || (goes_on && !next.starts_line)
        })
    }

    fn peek_operator(&self) -> Option<BinaryOp> {
        match self.peek().kind {
            _ if self.sees("!") && self.peek_at(1).is("in") => Some(BinaryOp::NotIn),
            Kind::Word | Kind::Symbol => BinaryOp::from_symbol(self.peek().text),
            _ => None,
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        let is_negative_number = self.sees("-") && matches!(self.peek_at(1).kind, Kind::Int(_) | Kind::Float(_));
        match UnaryOp::from_symbol(self.peek().text).filter(|_| !is_negative_number) {
            Some(op) => {
                let at = self.advance();
                Ok(ExprKind::Unary(op, Box::new(self.nested(Self::unary)?)).at(at))
            }
            None => {
                let operand = self.operand()?;
                let mut expr = self.nested(|parser| parser.postfix(operand))?;
                expr.comment = self.previous().comment.clone();
                Ok(expr)
            }
        }
    }

    fn postfix(&mut self, mut expr: Expr) -> Result<Expr> {
        loop {
            expr = if self.sees(".") || self.sees_path_separator() {
                self.advance();
                self.attribute(expr)?
            } else if self.sees("(") && !self.at_line_end() {
                let open = self.advance();
                let at = if matches!(expr.kind, ExprKind::Name(_) | ExprKind::Attribute(..)) { expr.at } else { open };
                ExprKind::Call(Box::new(expr), self.arguments()?).at(at)
            } else if self.sees("[") && !self.at_line_end() {
                self.index(expr)?
            } else if self.sees_any(&["?.", "?["]) {
                let at = self.peek().at;
                let subject = ExprKind::Subject.at(at);
                let first = if self.eat("?.") { self.attribute(subject)? } else { self.index(subject)? };
                let rest = self.nested(|parser| parser.postfix(first))?;
                ExprKind::Optional(Box::new([expr, rest])).at(at)
            } else {
                return Ok(expr);
            };
            self.deepen()?;
        }
    }

    fn attribute(&mut self, owner: Expr) -> Result<Expr> {
        let name = self.word()?;
        let is_global = owner.is_name("global");
        Ok(if is_global { ExprKind::Global(name.name) } else { ExprKind::Attribute(Box::new(owner), name.name) }
            .at(name.at))
    }

    fn in_index(&self) -> bool {
        self.brackets.last().is_some_and(|open| open.text.ends_with('['))
    }

    /// In `x[a::b]` the colons belong to the slice, unless `a` is an imported file.
    fn sees_path_separator(&self) -> bool {
        let owner = self.previous();
        self.sees("::")
            && owner.is_word()
            && (!self.in_index() || owner.is("global") || self.imports.iter().any(|name| owner.is(name)))
    }

    fn arguments(&mut self) -> Result<Vec<(Argument, Expr)>> {
        let mut earlier: Vec<Argument> = Vec::new();
        let mut generator = None;
        let (arguments, _) = self.list(")", |parser| {
            let at = parser.peek().at;
            let passing = if parser.eat("*") {
                Argument::Spread
            } else if parser.eat("**") {
                Argument::SpreadKeywords
            } else if parser.peek().is_word() && parser.peek_at(1).is("=") {
                let name = parser.word()?.name;
                parser.advance();
                Argument::Keyword(name)
            } else {
                Argument::Positional
            };
            match &passing {
                Argument::Positional if !earlier.is_empty() => {
                    return Err(Diagnostic::new(at, "a positional argument cannot follow a keyword argument"));
                }
                Argument::Keyword(name) if earlier.contains(&passing) => {
                    return Err(Diagnostic::new(at, format!("the keyword `{name}` is given twice")));
                }
                Argument::Keyword(_) | Argument::SpreadKeywords => earlier.push(passing.clone()),
                Argument::Positional | Argument::Spread => {}
            }
            let value = parser.expression()?;
            if passing != Argument::Positional || !parser.sees("for") {
                return Ok((passing, value));
            }
            generator = Some(at);
            Ok((passing, parser.maybe_comprehension(Collection::Generator, value)?))
        })?;
        if let Some(at) = generator.filter(|_| arguments.len() > 1) {
            return Err(Diagnostic::new(at, ALONE));
        }
        Ok(arguments)
    }

    fn index(&mut self, owner: Expr) -> Result<Expr> {
        let at = self.advance();
        if self.sees("]") {
            return Err(self.unexpected("an index"));
        }
        let (mut items, mut is_tuple) = self.list("]", Self::index_item)?;
        // `x[(0, 1)]` is `x[0, 1]`, not `x[[0, 1]]`.
        if let (false, [Expr { kind: ExprKind::Array(parts), parenthesized: true, .. }]) = (is_tuple, &mut items[..])
            && !parts.iter().any(|part| matches!(part.kind, ExprKind::Starred(_)))
        {
            (items, is_tuple) = (std::mem::take(parts), true);
        }
        Ok(ExprKind::Index(Box::new(owner), items, is_tuple).at(at))
    }

    fn index_item(&mut self) -> Result<Expr> {
        let at = self.peek().at;
        let absent = || ExprKind::None.at(at);
        let slice = |start, stop, step| ExprKind::Slice(Box::new([start, stop, step])).at(at);
        if self.eat("..") {
            return Ok(slice(absent(), self.slice_bound()?, absent()));
        }
        if self.eat("..=") {
            return Ok(ExprKind::Binary(
                BinaryOp::RangeInclusive,
                Box::new([ExprKind::Int(0).at(at), self.expression()?]),
            )
            .at(at));
        }
        let start = if self.sees_any(&[":", "::"]) { absent() } else { self.expression()? };
        if self.eat("::") {
            return Ok(slice(start, absent(), self.slice_bound()?));
        }
        if self.eat(":") {
            let stop = self.slice_bound()?;
            let step = if self.eat(":") { self.slice_bound()? } else { absent() };
            return Ok(slice(start, stop, step));
        }
        Ok(match start.kind {
            ExprKind::Binary(BinaryOp::Range, bounds) => {
                let [start, stop] = *bounds;
                slice(start, stop, absent())
            }
            _ => start,
        })
    }

    fn slice_bound(&mut self) -> Result<Expr> {
        if self.sees_any(&[":", ",", "]"]) { Ok(ExprKind::None.at(self.peek().at)) } else { self.expression() }
    }
}
