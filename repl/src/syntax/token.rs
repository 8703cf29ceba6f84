//! What the lexer produces.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind<'t>,
    /// Byte offset in the source.
    pub at: usize,
    /// The token as written.
    pub text: &'t str,
    pub starts_line: bool,
    /// The text of a `//` comment that follows on the same line; it may be meant as a floor division.
    pub comment: Option<Range<usize>>,
    /// The first such comment on a later line, before the next token.
    pub comment_below: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(super) enum Kind<'t> {
    /// An identifier or keyword.
    Word,
    Symbol,
    /// Wider than a script's integers, so that the most negative one can be written.
    Int(i128),
    Float(f64),
    /// `2j`
    Imaginary(f64),
    Char(char),
    Str(String),
    Template(Vec<Piece<Vec<Token<'t>>>>),
    End,
}

/// A part of a backtick string or an f-string, whose holes hold `T`.
#[derive(Clone, Debug)]
pub(crate) enum Piece<T> {
    Text(String),
    /// `${value!r:spec}`. The spec may have holes of its own.
    Hole {
        value: T,
        repr: bool,
        spec: Vec<Piece<T>>,
    },
}

impl Token<'_> {
    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text == text && matches!(self.kind, Kind::Word | Kind::Symbol)
    }

    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Word)
    }

    pub fn is_end(&self) -> bool {
        matches!(self.kind, Kind::End)
    }

    /// A word or a literal.
    pub fn is_atom(&self) -> bool {
        !matches!(self.kind, Kind::Symbol | Kind::End)
    }

    pub fn opens(&self) -> bool {
        ["(", "[", "?[", "{", "#{"].iter().any(|bracket| self.is(bracket))
    }

    pub fn closes(&self) -> bool {
        [")", "]", "}"].iter().any(|bracket| self.is(bracket))
    }
}
