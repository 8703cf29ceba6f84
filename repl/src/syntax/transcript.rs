//! Turns what was typed into the text of a file.

use std::collections::HashSet;

use super::lexer::tokenize;
use super::token::{Kind, Piece, Token};
use super::tree::{Stmt, StmtKind};
use super::{Mode, Name, parser};

/// The entries of a session, with the semicolons and `let`s that a file needs.
#[derive(Default)]
pub(crate) struct Transcript {
    pub script: String,
    declared: HashSet<Name>,
    /// Where the statement that showed the last value starts, until `_` is used.
    last_shown: Option<usize>,
}

impl Transcript {
    /// Adds code that has run. `has_shown` says whether it has given `_` a new value.
    pub fn add(&mut self, code: &str, has_shown: bool) {
        let (Ok(statements), Ok(tokens)) = (parser::parse(code, Mode::Typed, Vec::new()), tokenize(code)) else {
            return;
        };
        let mut copied = 0;
        for (position, statement) in statements.iter().enumerate() {
            let next = statements.get(position + 1).map_or(code.len(), |next| next.at);
            let span = &tokens[tokens.partition_point(|token| token.at < statement.at)..];
            let span = &span[..span.partition_point(|token| token.at < next && !token.is_end())];
            if let Some(shown) = self.last_shown.take_if(|_| reads_last_value(span)) {
                self.script.insert_str(shown, "let _ = ");
            }
            self.script += &code[copied..statement.at];
            if has_shown && matches!(statement.kind, StmtKind::Echo(_)) {
                self.last_shown = Some(self.script.len());
            }
            let declaration = self.declaration(statement);
            copied = span.last().map_or(next, |last| last.at + last.text.len());
            let is_ended =
                statement.has_semicolon || matches!(statement.kind, StmtKind::Function { .. } | StmtKind::Class { .. });
            self.script.extend([&*declaration, &code[statement.at..copied], if is_ended { "" } else { ";" }]);
        }
        self.script.extend([code[copied..].trim_end(), "\n"]);
    }

    /// Adds the text of a script that has run.
    pub fn add_file(&mut self, text: &str) {
        parser::parse(text, Mode::File, Vec::new())
            .iter()
            .flatten()
            .for_each(|statement| _ = self.declaration(statement));
        let text = text.trim_start_matches('\u{feff}');
        let comment = if text.starts_with("#!") { "//" } else { "" };
        self.script.extend([comment, text, if text.trim_end().ends_with([';', '}']) { "\n" } else { "\n;\n" }]);
    }

    /// What a file needs before this statement to declare what it assigns.
    fn declaration(&mut self, statement: &Stmt) -> String {
        match &statement.kind {
            StmtKind::Let { pattern, .. } => {
                self.declared.extend(pattern.names().into_iter().map(|ident| ident.name.clone()))
            }
            StmtKind::Assign { target, op: None, .. } => {
                let names = target.assigned_names();
                let new: Vec<_> = names.iter().filter(|name| self.declared.insert(Name::clone(name))).collect();
                return match new[..] {
                    [only] if target.is_name(only) => "let ".into(),
                    _ => new.iter().flat_map(|name| ["let ", name, "; "]).collect(),
                };
            }
            _ => {}
        }
        String::new()
    }
}

fn reads_last_value(tokens: &[Token]) -> bool {
    tokens.iter().enumerate().any(|(position, token)| match &token.kind {
        Kind::Template(pieces) => {
            pieces.iter().any(|piece| matches!(piece, Piece::Hole { value, .. } if reads_last_value(value)))
        }
        _ => token.is("_") && !tokens[..position].last().is_some_and(|before| before.is("for")),
    })
}
