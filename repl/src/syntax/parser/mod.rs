//! Builds the syntax tree by recursive descent.

mod collections;
mod control;
mod definitions;
mod expressions;
mod habits;
mod operands;
mod statements;

use super::lexer::tokenize;
use super::token::Token;
use super::tree::{Block, Ident};
use super::{Diagnostic, MAX_NESTING, Mode, Name, Result};

/// Words that cannot name a variable or function. After a dot, and as keywords of a call, any word will do.
/// The words that cannot be names.
pub const KEYWORDS: &[&str] = &[
    "let", "const", "if", "else", "switch", "while", "loop", "do", "for", "in", "break", "continue", "return", "throw",
    "try", "catch", "fn", "import", "export", "as", "with", "true", "false", "True", "False", "None", "this", "and",
    "or", "not", "def",
];

struct Parser<'t> {
    text: &'t str,
    tokens: Vec<Token<'t>>,
    next: usize,
    mode: Mode,
    /// How deep the tree is here.
    depth: usize,
    /// The brackets that are open, innermost last.
    brackets: Vec<Token<'t>>,
    /// Aliases of imported files, before which `::` is never part of a slice.
    imports: Vec<Name>,
    /// While the iterable of a `for` is read, how many brackets are open around it.
    loop_header: Option<usize>,
    /// The same for the iterable of a comprehension.
    clause: Option<usize>,
}

pub(super) fn parse(text: &str, mode: Mode, imports: Vec<Name>) -> Result<Block> {
    let tokens = tokenize(text)?;
    Parser { text, tokens, next: 0, mode, depth: 0, brackets: Vec::new(), imports, loop_header: None, clause: None }
        .top_level()
}

impl<'t> Parser<'t> {
    fn peek(&self) -> &Token<'t> {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> &Token<'t> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> &Token<'t> {
        &self.tokens[self.next.saturating_sub(1)]
    }

    fn sees(&self, text: &str) -> bool {
        self.peek().is(text)
    }

    fn sees_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.sees(text))
    }

    /// Moves past the next token and gives its offset.
    fn advance(&mut self) -> usize {
        let token = self.peek();
        let at = token.at;
        if token.opens() {
            self.brackets.push(token.clone());
        } else if token.closes() {
            self.brackets.pop();
        }
        self.next += 1;
        at
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<usize> {
        if self.sees(text) { Ok(self.advance()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    /// The error for a next token that is not `wanted`.
    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        match self.brackets.last() {
            Some(open) if token.is_end() && open.text != "${" => {
                let unclosed = || Diagnostic::new(open.at, format!("this `{}` is never closed", open.text));
                Diagnostic { incomplete: true, ..self.python_habit().unwrap_or_else(unclosed) }
            }
            Some(_) if token.is_end() => Diagnostic::new(token.at, format!("expected {wanted}")),
            None if token.is_end() => Diagnostic::unfinished(token.at, format!("expected {wanted} before the end")),
            _ => self.python_habit().unwrap_or_else(|| {
                let found: String = token.text.chars().take_while(|&c| c != '\n' && c != '\r').take(30).collect();
                Diagnostic::new(token.at, format!("expected {wanted}, found `{found}`"))
            }),
        }
    }

    /// Any word, keywords included.
    fn word(&mut self) -> Result<Ident> {
        if !self.peek().is_word() {
            return Err(self.unexpected("a name"));
        }
        Ok(Ident { name: self.peek().text.into(), at: self.advance() })
    }

    fn ident(&mut self) -> Result<Ident> {
        if self.sees_any(KEYWORDS) {
            let token = self.peek();
            return Err(Diagnostic::new(token.at, format!("`{}` is a keyword and cannot be a name", token.text)));
        }
        self.word()
    }

    /// Items separated by commas up to `close`, and whether there was a comma.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<(Vec<T>, bool)> {
        let (mut items, mut has_comma) = (Vec::new(), false);
        while !self.eat(close) {
            items.push(item(self)?);
            if self.eat(",") {
                has_comma = true;
            } else if !self.sees(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok((items, has_comma))
    }

    /// Counts one more level of the tree, until the enclosing `nested` ends.
    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING { Err(Diagnostic::too_deep(self.peek().at)) } else { Ok(()) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    /// Whether a line break before the next token may end the statement.
    fn at_line_end(&self) -> bool {
        self.mode == Mode::Typed && self.brackets.is_empty() && self.peek().starts_line
    }
}
