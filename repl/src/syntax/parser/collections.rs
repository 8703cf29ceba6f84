//! Lists, tuples, dicts and their comprehensions.

use super::{KEYWORDS, Parser};
use crate::syntax::tree::{Clause, Comprehension, Expr, ExprKind};
use crate::syntax::{Collection, Diagnostic, Result};

pub(super) const ALONE: &str =
    "a comprehension stands alone in its brackets; put parentheses around it, or around a pair: `(a, b) for ...`";

impl Parser<'_> {
    /// An element of a list or tuple: an expression, or `*items`.
    pub(super) fn element(&mut self) -> Result<Expr> {
        if !self.sees("*") {
            return self.expression();
        }
        let at = self.advance();
        Ok(ExprKind::Starred(Box::new(self.expression()?)).at(at))
    }

    /// A list, or what stands in parentheses: nothing, one expression or a tuple. Either may be a comprehension.
    pub(super) fn bracketed(&mut self) -> Result<Expr> {
        let is_list = self.sees("[");
        let (close, collection) = if is_list { ("]", Collection::List) } else { (")", Collection::Generator) };
        let at = self.advance();
        let mut is_comprehension = false;
        let (mut items, has_comma) = self.list(close, |parser| {
            let element = parser.element()?;
            is_comprehension |= parser.sees("for");
            parser.maybe_comprehension(collection, element)
        })?;
        if is_comprehension && has_comma {
            return Err(Diagnostic::new(at, ALONE));
        }
        let is_sequence = has_comma || (is_list && !is_comprehension);
        Ok(match items.pop_if(|only| !is_sequence && !matches!(only.kind, ExprKind::Starred(_))) {
            // Parentheses on an array mean "tuple", so a plain array in them must not get the mark.
            Some(array @ Expr { kind: ExprKind::Array(_), .. }) => array,
            Some(only) => Expr { parenthesized: true, ..only },
            None if items.is_empty() && !is_list => Expr { parenthesized: true, ..ExprKind::None.at(at) },
            None if is_sequence => Expr { parenthesized: !is_list, ..ExprKind::Array(items).at(at) },
            None => return Err(Diagnostic::new(at, "a tuple of one `*items` needs a comma: `(*items,)`")),
        })
    }

    /// The comprehension that `element` starts if `for` follows, or else `element`.
    pub(super) fn maybe_comprehension(&mut self, collection: Collection, element: Expr) -> Result<Expr> {
        if !self.sees("for") {
            return Ok(element);
        }
        if let ExprKind::Starred(_) = element.kind {
            return Err(Diagnostic::new(element.at, "a comprehension cannot use `*`; write a second `for`"));
        }
        let at = self.peek().at;
        self.nested(|parser| {
            let mut clauses = Vec::new();
            while parser.eat("for") {
                parser.deepen()?;
                let pattern = parser.pattern_list()?;
                parser.expect("in")?;
                let enclosing = parser.clause.replace(parser.brackets.len());
                let (iterable, mut conditions) = (parser.expression()?, Vec::new());
                parser.clause = enclosing;
                while parser.eat("if") {
                    parser.deepen()?;
                    conditions.push(parser.expression()?);
                }
                clauses.push(Clause { pattern, iterable, conditions });
            }
            Ok(ExprKind::Comprehension(Box::new(Comprehension { collection, element, clauses })).at(at))
        })
    }

    /// Whether the brace ahead opens a dict or a comprehension. No block has a `:` or such a `for` in its first statement.
    pub(super) fn sees_braced_collection(&self) -> bool {
        let first = self.peek_at(1);
        let is_value = ["true", "True", "false", "False", "None"].iter().any(|word| first.is(word));
        if !self.sees("{") || (!is_value && KEYWORDS.iter().any(|word| first.is(word))) {
            return false;
        }
        let (mut open, mut has_clause) = (0usize, false);
        for token in &self.tokens[self.next + 1..] {
            if open == 0 && (token.is(":") || token.is(";") || token.is("{") || token.closes()) {
                return token.is(":") || first.is("**") || (has_clause && token.is("}"));
            }
            has_clause |= open == 0 && token.is("for");
            open = open + usize::from(token.opens()) - usize::from(token.closes());
        }
        false
    }

    /// `{key: value, **other}`, `{key: value for ...}` or `{element for ...}`.
    pub(super) fn braced_collection(&mut self) -> Result<Expr> {
        let at = self.advance();
        let mut is_comprehension = false;
        let (mut entries, has_comma) = self.list("}", |parser| {
            if parser.eat("**") {
                return Ok((None, parser.expression()?));
            }
            let key = parser.expression()?;
            let (collection, element) = if parser.sees("for") {
                (Collection::Set, key)
            } else {
                let (colon, value) = (parser.expect(":")?, parser.expression()?);
                if !parser.sees("for") {
                    return Ok((Some(key), value));
                }
                (Collection::Dict, Expr { parenthesized: true, ..ExprKind::Array(vec![key, value]).at(colon) })
            };
            is_comprehension = true;
            Ok((None, parser.maybe_comprehension(collection, element)?))
        })?;
        match entries.pop_if(|_| is_comprehension) {
            Some(_) if has_comma => Err(Diagnostic::new(at, ALONE)),
            Some((_, comprehension)) => Ok(comprehension),
            None => Ok(ExprKind::Dict(entries).at(at)),
        }
    }
}
