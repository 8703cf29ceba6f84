//! What a script's text says about running it, for `--help`.

use super::lexer::tokenize;
use super::token::{Kind, Piece, Token};

/// A call of `arg` with a literal name.
pub(crate) struct OptionText {
    pub name: String,
    /// The code of the default. Without one the option is required.
    pub default: Option<String>,
    pub help: Option<String>,
}

/// The first paragraph of the comment that a script starts with.
pub(crate) fn summary(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).filter(|line| !line.is_empty());
    let comment = lines.skip_while(|line| line.starts_with("#!")).map_while(|line| line.strip_prefix("//"));
    comment.map(str::trim).take_while(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

/// In the order of the text.
pub(crate) fn option_texts(text: &str) -> Vec<OptionText> {
    let mut found = Vec::new();
    gather(text, &tokenize(text).unwrap_or_default(), &mut found);
    found
}

fn gather(text: &str, tokens: &[Token], found: &mut Vec<OptionText>) {
    for (at, token) in tokens.iter().enumerate() {
        if let Kind::Template(pieces) = &token.kind {
            gather_in_holes(text, pieces, found);
        } else if token.is("arg") && tokens[at + 1].is("(") && !tokens[..at].last().is_some_and(|dot| dot.is(".")) {
            found.extend(option(text, &tokens[at + 2..]));
        }
    }
}

fn gather_in_holes(text: &str, pieces: &[Piece<Vec<Token>>], found: &mut Vec<OptionText>) {
    for piece in pieces {
        if let Piece::Hole { value, spec, .. } = piece {
            gather(text, value, found);
            gather_in_holes(text, spec, found);
        }
    }
}

/// Reads the arguments that `tokens` start with.
fn option(text: &str, tokens: &[Token]) -> Option<OptionText> {
    let mut open = 0isize;
    let mut depth_after = |token: &Token| {
        open += isize::from(token.opens()) - isize::from(token.closes());
        open
    };
    let end = tokens.iter().position(|token| depth_after(token) < 0)?;
    let mut arguments = tokens[..end].split(|token| depth_after(token) < 0 && token.is(","));
    let mut option = OptionText { name: literal(arguments.next()?)?, default: None, help: None };
    let code = |tokens: &[Token]| {
        let (first, last) = (tokens.first()?, tokens.last()?);
        Some(text[first.at..last.at + last.text.len()].lines().map(str::trim).collect::<Vec<_>>().join(" "))
    };
    for argument in arguments {
        match argument {
            [name, equals, value @ ..] if name.is("help") && equals.is("=") => {
                option.help = literal(value).or(code(value))
            }
            [name, equals, value @ ..] if name.is("default") && equals.is("=") => option.default = code(value),
            value => option.default = option.default.or(code(value)),
        }
    }
    Some(option)
}

fn literal(tokens: &[Token]) -> Option<String> {
    match tokens {
        [Token { kind: Kind::Str(text), .. }] => Some(text.clone()),
        [Token { kind: Kind::Char(only), .. }] => Some(only.to_string()),
        _ => None,
    }
}
