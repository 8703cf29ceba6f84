//! Literals, names and bracketed expressions.

use super::{KEYWORDS, Parser};
use crate::syntax::token::{Kind, Piece, Token};
use crate::syntax::tree::{Block, Expr, ExprKind, Ident};
use crate::syntax::{Argument, Diagnostic, Result};

impl<'t> Parser<'t> {
    pub(super) fn operand(&mut self) -> Result<Expr> {
        if let Some(expr) = self.control()? {
            return Ok(expr);
        }
        let at = self.peek().at;
        let sign = if self.eat("-") { -1 } else { 1 };
        let token = self.peek();
        let kind = match (&token.kind, token.text) {
            (Kind::Int(value), _) => ExprKind::Int(i64::try_from(i128::from(sign) * value).map_err(|_| {
                Diagnostic::new(at, "this integer does not fit in 64 bits; add `.0` to make it a float")
            })?),
            (Kind::Float(value), _) => ExprKind::Float(f64::from(sign) * value),
            (Kind::Imaginary(value), _) => ExprKind::Call(
                Box::new(ExprKind::Name("__imaginary__".into()).at(at)),
                vec![(Argument::Positional, ExprKind::Float(*value).at(at))],
            ),
            (Kind::Char(value), _) => ExprKind::Char(*value),
            (Kind::Str(text), _) => ExprKind::Str(text.clone()),
            (Kind::Template(pieces), _) => ExprKind::Template(self.pieces(pieces.clone())?),
            (Kind::Word, "true" | "True") => ExprKind::Bool(true),
            (Kind::Word, "false" | "False") => ExprKind::Bool(false),
            (Kind::Word, "None") => ExprKind::None,
            (Kind::Word, name) if name == "this" || !KEYWORDS.contains(&name) => ExprKind::Name(name.into()),
            (Kind::Symbol, "...") => ExprKind::Ellipsis,
            (Kind::Symbol, "(" | "[") => return self.bracketed(),
            (Kind::Symbol, "{") => return self.braced_collection(),
            (Kind::Symbol, "#{") => return self.map(),
            (Kind::Symbol, "|" | "||") => return self.closure(),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(kind.at(at))
    }

    fn map(&mut self) -> Result<Expr> {
        let at = self.advance();
        let (entries, _) = self.list("}", |parser| {
            let key = match &parser.peek().kind {
                Kind::Str(text) => Ident { name: text.as_str().into(), at: parser.advance() },
                Kind::Char(only) => Ident { name: only.to_string().into(), at: parser.advance() },
                Kind::Word => parser.word()?,
                _ => return Err(parser.unexpected("a name or text as the key (`dict` takes numbers too)")),
            };
            parser.expect(":")?;
            Ok((key, parser.expression()?))
        })?;
        Ok(ExprKind::Map(entries).at(at))
    }

    fn pieces(&mut self, pieces: Vec<Piece<Vec<Token<'t>>>>) -> Result<Vec<Piece<Block>>> {
        let parse = |piece| match piece {
            Piece::Text(text) => Ok(Piece::Text(text)),
            Piece::Hole { value, repr, spec } => {
                Ok(Piece::Hole { value: self.hole(value)?, repr, spec: self.nested(|parser| parser.pieces(spec))? })
            }
        };
        pieces.into_iter().map(parse).collect()
    }

    fn hole(&self, tokens: Vec<Token<'t>>) -> Result<Block> {
        let open = Token { text: "${", kind: Kind::Symbol, ..tokens[0].clone() };
        let imports = self.imports.clone();
        let mut inner =
            Parser { tokens, next: 0, brackets: vec![open], imports, loop_header: None, clause: None, ..*self };
        inner.statements(|parser| parser.peek().is_end())
    }
}
