//! Blocks and statements.

use super::Parser;
use crate::syntax::divisions::floor_division;
use crate::syntax::tree::{Block, Expr, ExprKind, Pattern, Stmt, StmtKind};
use crate::syntax::{BinaryOp, Diagnostic, Mode, Result};

/// Parses a value: a tuple without parentheses is allowed only where a comma can mean nothing else.
type ValueParser<'t> = fn(&mut Parser<'t>) -> Result<Expr>;

impl<'t> Parser<'t> {
    pub(super) fn top_level(&mut self) -> Result<Block> {
        let statements = self.statements(|parser| parser.peek().is_end())?;
        let echo = |statement: Stmt| match (statement.shows_value(), statement.kind) {
            (true, StmtKind::Expr(expr)) if self.mode == Mode::Typed => {
                Stmt { kind: StmtKind::Echo(expr), ..statement }
            }
            (_, kind) => Stmt { kind, ..statement },
        };
        Ok(statements.into_iter().map(echo).collect())
    }

    pub(super) fn block(&mut self) -> Result<Block> {
        self.expect("{")?;
        let statements = self.statements(|parser| parser.sees("}"))?;
        self.advance();
        Ok(statements)
    }

    pub(super) fn statements(&mut self, ends: fn(&Self) -> bool) -> Result<Block> {
        let mut statements = Vec::new();
        loop {
            while self.eat(";") {}
            if ends(self) {
                return Ok(statements);
            }
            let mut statement = self.nested(|parser| parser.statement(Self::expression_list))?;
            statement.has_semicolon = self.eat(";");
            if !(statement.has_semicolon || ends(self) || ends_in_block(&statement) || self.at_line_end()) {
                return Err(self.missing_semicolon());
            }
            statements.push(statement);
        }
    }

    fn missing_semicolon(&self) -> Diagnostic {
        let previous = self.previous();
        if !self.peek().starts_line || self.peek().is_end() {
            return self.unexpected("`;`");
        }
        // In `let half = n // 2;` the comment swallowed the semicolon.
        match &previous.comment {
            Some(comment) if self.text[comment.clone()].contains(';') => floor_division(comment.start - 2),
            _ => Diagnostic::new(previous.at + previous.text.len(), "expected `;` to end the statement"),
        }
    }

    /// The body of a closure or of a `switch` case.
    pub(super) fn embedded_statement(&mut self) -> Result<Block> {
        if self.sees("{") && !self.sees_braced_collection() {
            return self.block();
        }
        Ok(vec![self.nested(|parser| parser.statement(Self::expression))?])
    }

    fn statement(&mut self, value: ValueParser<'t>) -> Result<Stmt> {
        let at = self.peek().at;
        self.refuse_python_statement()?;
        let kind = if let Some(definition) = self.definition()? {
            definition
        } else if self.sees_any(&["let", "const"]) {
            self.declaration(false)?
        } else if self.eat("continue") {
            StmtKind::Continue
        } else if self.eat("break") {
            StmtKind::Break(self.optional(value)?)
        } else if self.eat("return") {
            StmtKind::Return(self.optional(value)?)
        } else if self.eat("throw") {
            StmtKind::Throw(self.optional(value)?)
        } else if self.eat("try") {
            self.try_catch()?
        } else if self.eat_soft_keyword("del") {
            StmtKind::Delete(self.separated(Self::expression)?)
        } else if self.eat_soft_keyword("global") {
            StmtKind::Outer { names: self.separated(Self::ident)?, is_global: true }
        } else if self.eat_soft_keyword("nonlocal") {
            StmtKind::Outer { names: self.separated(Self::ident)?, is_global: false }
        } else if let Some(expr) = self.control()? {
            StmtKind::Expr(expr)
        } else {
            self.expression_or_assignment(value)?
        };
        Ok(Stmt { kind, at, has_semicolon: false })
    }

    /// Moves past a word that is a keyword only before a name, and may be a variable elsewhere.
    fn eat_soft_keyword(&mut self, word: &str) -> bool {
        let next = self.peek_at(1);
        next.is_word() && !next.starts_line && !next.is("in") && self.eat(word)
    }

    fn separated<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn optional(&mut self, value: ValueParser<'t>) -> Result<Option<Expr>> {
        let is_absent = self.peek().is_end() || self.peek().closes() || self.sees_any(&[";", ","]);
        if is_absent { Ok(None) } else { value(self).map(Some) }
    }

    fn expression_or_assignment(&mut self, value: ValueParser<'t>) -> Result<StmtKind> {
        let target = value(self)?;
        let op = BinaryOp::from_assignment(self.peek().text);
        if op.is_none() && !self.sees("=") {
            return Ok(StmtKind::Expr(target));
        }
        self.advance();
        Ok(StmtKind::Assign { target, op, value: value(self)? })
    }

    pub(super) fn declaration(&mut self, exported: bool) -> Result<StmtKind> {
        let constant = self.sees("const");
        let at = self.advance();
        let pattern = self.pattern_list()?;
        let value = if self.eat("=") {
            self.expression_list()?
        } else if constant || matches!(pattern, Pattern::Tuple(_)) {
            return Err(self.unexpected("`=`"));
        } else {
            ExprKind::None.at(at)
        };
        Ok(StmtKind::Let { pattern, value, constant, exported })
    }

    /// `a`, `(a, b)` or `a, (b, c)`.
    pub(super) fn pattern_list(&mut self) -> Result<Pattern> {
        let first = self.pattern()?;
        if !self.sees(",") {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.eat(",") && !self.sees_any(&["=", "in"]) {
            parts.push(self.pattern()?);
        }
        Ok(Pattern::Tuple(parts))
    }

    fn pattern(&mut self) -> Result<Pattern> {
        if self.eat("*") {
            return self.ident().map(Pattern::Starred);
        } else if !self.eat("(") {
            return self.ident().map(Pattern::Name);
        }
        let (mut parts, is_tuple) = self.nested(|parser| parser.list(")", Self::pattern))?;
        Ok(if parts.len() == 1 && !is_tuple { parts.remove(0) } else { Pattern::Tuple(parts) })
    }

    fn try_catch(&mut self) -> Result<StmtKind> {
        let body = self.block()?;
        let (mut name, mut handler) = (None, None);
        if !self.sees("finally") {
            self.expect("catch")?;
            if self.eat("(") {
                name = Some(self.ident()?);
                self.expect(")")?;
            }
            handler = Some(self.block()?);
        }
        // `finally` may also be a variable that the next statement starts with.
        let has_block = self.peek_at(1).is("{") && !(self.at_line_end() && self.peek_at(1).starts_line);
        let cleanup = if (handler.is_none() || has_block) && self.eat("finally") { Some(self.block()?) } else { None };
        Ok(StmtKind::Try { body, name, handler, cleanup })
    }
}

/// Such a statement needs no semicolon.
fn ends_in_block(statement: &Stmt) -> bool {
    use ExprKind::{Block, For, If, Switch, While, With};
    match &statement.kind {
        StmtKind::Try { .. } | StmtKind::Function { .. } | StmtKind::Class { .. } => true,
        StmtKind::Expr(expr) => {
            matches!(expr.kind, Block(_) | If(..) | Switch(..) | While(..) | For { .. } | With { .. })
        }
        _ => false,
    }
}
