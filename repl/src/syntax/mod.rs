//! The syntax pass: script text in, [code](Node) for the runtime out.

mod code;
mod divisions;
mod lexer;
mod lower;
mod operator;
mod parser;
mod source;
mod strings;
mod token;
mod transcript;
mod tree;
mod usage;

pub(crate) use code::*;
pub(crate) use lower::{Context, Lowered, Undefined};
pub(crate) use operator::{BinaryOp, UnaryOp};
pub use parser::KEYWORDS;
pub(crate) use source::{Location, Source};
pub(crate) use transcript::Transcript;
pub(crate) use usage::{OptionText, option_texts, summary};

/// An identifier.
pub(crate) type Name = std::sync::Arc<str>;

/// How deeply expressions and blocks may nest. It bounds every recursion over a script's text.
const MAX_NESTING: usize = 200;

/// How the text reached us, which decides how strictly it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A file: every statement ends with a semicolon.
    File,
    /// Typed or piped: a line break may end a top-level statement, whose value is then echoed.
    Typed,
}

/// A fault in the text, or a warning about it.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    /// Byte offset in the source.
    pub at: usize,
    pub message: String,
    /// More text could still make the script valid.
    pub incomplete: bool,
}

impl Diagnostic {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into(), incomplete: false }
    }

    fn unfinished(at: usize, message: impl Into<String>) -> Self {
        Self { incomplete: true, ..Self::new(at, message) }
    }

    fn too_deep(at: usize) -> Self {
        Self::new(at, format!("the script nests more than {MAX_NESTING} levels deep here; split it up with `let`"))
    }
}

type Result<T> = std::result::Result<T, Diagnostic>;

/// Translates a script.
pub(crate) fn translate(text: &str, mode: Mode, context: &Context) -> Result<Lowered> {
    let mut lowered = lower::lower(&parser::parse(text, mode, context.imports.clone())?, text, mode, context)?;
    let is_known = |name: &str| (context.is_global)(name) || context.variables.iter().any(|known| **known == *name);
    lowered.warnings.extend(divisions::wrapped_divisions(text, is_known));
    Ok(lowered)
}

/// Whether typed text stops in the middle of a statement.
pub(crate) fn is_incomplete(text: &str) -> bool {
    parser::parse(text, Mode::Typed, Vec::new()).is_err_and(|problem| problem.incomplete)
}
