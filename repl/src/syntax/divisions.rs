//! Finds a `//` that was meant as Python's floor division, and that starts a comment here.

use std::collections::HashSet;
use std::ops::Range;

use super::lexer::{leading_tokens, tokenize};
use super::token::{Kind, Token};
use super::{Diagnostic, Result};

pub(super) fn floor_division(at: usize) -> Diagnostic {
    Diagnostic::new(at, "`//` starts a comment; write `floor_div(a, b)` to divide, or reword the comment")
}

/// Refuses a comment after an operand if it reads as a divisor rather than as prose.
pub(super) fn refuse_floor_division(text: &str, comment: Range<usize>, is_known: impl Fn(&str) -> bool) -> Result<()> {
    let mut open = 0usize;
    let in_expression = |token: &Token| {
        let ends = open == 0 && (token.closes() || [";", ",", "{"].iter().any(|end| token.is(end)));
        open = (open + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
        !ends
    };
    let body = text[comment.clone()].trim_start_matches('=');
    let tokens: Vec<Token> = leading_tokens(body).take_while(in_expression).collect();
    let first_operand = tokens.iter().find(|token| !token.is("(") && !token.is("-"));
    let starts_as_code = first_operand.is_some_and(|token| match token.kind {
        Kind::Int(_) | Kind::Float(_) => true,
        Kind::Word => is_known(token.text),
        _ => false,
    });
    let is_prose = tokens.windows(2).any(|pair| (pair[0].is_atom() || pair[0].closes()) && pair[1].is_atom());
    // A shape note such as `(batch, 3)` is a tuple, which nobody divides by.
    let is_shape = tokens.first().is_some_and(|token| token.is("("))
        && tokens
            .iter()
            .take_while(|token| !token.is(")"))
            .skip(1)
            .take_while(|token| !token.is("("))
            .any(|t| t.is(","));
    if starts_as_code && !is_prose && !is_shape { Err(floor_division(comment.start - 2)) } else { Ok(()) }
}

/// Warnings for the divisions that a formatter wraps in brackets: before the closing one, or on a line of their own.
/// They are no errors, because a line of code that was turned into a comment looks the same.
pub(super) fn wrapped_divisions(text: &str, is_known: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
    let tokens = tokenize(text).unwrap_or_default();
    let is_name = |token: &Token| token.is_word() && !super::KEYWORDS.contains(&token.text);
    let names: HashSet<&str> = tokens.iter().filter(|token| is_name(token)).map(|token| token.text).collect();
    // Nobody divides by a layer.
    let is_known = |name: &str| name != "nn" && (names.contains(name) || is_known(name));
    let (mut open, mut warnings) = (Vec::new(), Vec::new());
    for (token, next) in tokens.iter().zip(tokens.iter().skip(1)) {
        if token.opens() {
            open.push(token.text);
        } else if token.closes() {
            open.pop();
        }
        let may_be_number =
            is_name(token) || token.is(")") || token.is("]") || matches!(token.kind, Kind::Int(_) | Kind::Float(_));
        if may_be_number && matches!(open.last(), Some(&("(" | "[" | "?["))) && !next.is(".") {
            let mut comments = token.comment.iter().chain(&token.comment_below);
            warnings.extend(comments.find_map(|comment| refuse_floor_division(text, comment.clone(), is_known).err()));
        }
    }
    warnings
}
