//! Splits text into tokens. String literals are read in `strings`.

use super::token::{Kind, Token};
use super::{Diagnostic, Result};

/// Longest first, so that the first match is the right one.
const SYMBOLS: &[&str] = &[
    "**=", "<<=", ">>=", "..=", "...", "**", "<<", ">>", "..", "::", "==", "!=", "<=", ">=", "&&", "||", "??", "?.",
    "?[", "=>", "->", "+=", "-=", "*=", "/=", "%=", "@=", "&=", "|=", "^=", "#{", ",", "(", ")", "[", "]", "{", "}",
    ";", ":", ".", "=", "+", "-", "*", "/", "%", "@", "&", "|", "^", "<", ">", "!", "~",
];

pub(super) struct Lexer<'t> {
    pub text: &'t str,
    pub at: usize,
    /// How many holes of texts are open.
    pub depth: usize,
    /// A carriage return in a file that has no other line ends. Elsewhere a literal may hold one.
    pub line_break: char,
}

/// All tokens of `text`, ending with `Kind::End`.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    let mut lexer = Lexer::new(text);
    lexer.eat("\u{feff}");
    if lexer.eat("#!") {
        lexer.take_line();
    }
    lexer.tokens(|_| false)
}

/// The tokens of `text` up to the first fault.
pub(super) fn leading_tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || {
        lexer.skip_space(None).ok()?;
        lexer.token(false).ok().filter(|token| !token.is_end())
    })
}

fn is_word_char(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

/// The ASCII character that a Chinese or Japanese keyboard, or a word processor, replaces with `c`.
fn ascii_twin(c: char) -> Option<char> {
    Some(match c {
        '！'..='～' => char::from_u32(u32::from(c) - u32::from('！') + u32::from('!'))?,
        '。' => '.',
        '、' => ',',
        '【' | '「' => '[',
        '】' | '」' => ']',
        '《' => '<',
        '》' => '>',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        '−' | '–' | '—' => '-',
        '×' => '*',
        _ => return None,
    })
}

fn unexpected_character(at: usize, found: char) -> Diagnostic {
    let advice = match ascii_twin(found) {
        Some(twin) => format!("; it is full-width or typographic, so write the ASCII `{twin}`"),
        None if found == '\\' => "; a statement goes on to its semicolon, so a line needs no backslash".into(),
        None => String::new(),
    };
    Diagnostic::new(at, format!("unexpected character {found:?}{advice}"))
}

impl<'t> Lexer<'t> {
    fn new(text: &'t str) -> Self {
        Self { text, at: 0, depth: 0, line_break: if text.trim_end().contains('\n') { '\n' } else { '\r' } }
    }

    pub fn eat_line_break(&mut self) -> bool {
        self.eat("\n") || self.eat("\r\n") || (self.line_break == '\r' && self.eat("\r"))
    }

    fn take_line(&mut self) {
        self.take_while(|c| c != '\n' && c != '\r');
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.at += prefix.len();
        }
        found
    }

    pub fn next_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Tokens up to the end of the text, or to a place outside all brackets where `stops` accepts the rest.
    pub fn tokens(&mut self, stops: fn(&str) -> bool) -> Result<Vec<Token<'t>>> {
        let mut tokens = Vec::new();
        let mut open = 0usize;
        loop {
            let starts_line = self.skip_space(tokens.last_mut())?;
            if self.rest().is_empty() || (open == 0 && stops(self.rest())) {
                let at = if self.rest().is_empty() { self.text.trim_end().len() } else { self.at };
                tokens.push(Token { kind: Kind::End, at, text: "", starts_line, comment: None, comment_below: None });
                return Ok(tokens);
            }
            let token = self.token(starts_line)?;
            open = (open + usize::from(token.opens())).saturating_sub(usize::from(token.closes()));
            tokens.push(token);
        }
    }

    /// Skips white space and comments, and says whether a line ended.
    fn skip_space(&mut self, mut previous: Option<&mut Token>) -> Result<bool> {
        let mut line_ended = false;
        loop {
            line_ended |= self.take_while(char::is_whitespace).contains(['\n', '\r']);
            let start = self.at;
            if self.eat("//") {
                self.take_line();
                if let Some(token) = &mut previous {
                    let comment = if line_ended { &mut token.comment_below } else { &mut token.comment };
                    comment.get_or_insert(start + 2..self.at);
                }
            } else if self.eat("/*") {
                self.block_comment(start)?;
            } else {
                return Ok(line_ended);
            }
        }
    }

    fn block_comment(&mut self, start: usize) -> Result<()> {
        let mut open = 1usize;
        while open > 0 {
            if self.eat("*/") {
                open -= 1;
            } else if self.eat("/*") {
                open += 1;
            } else if self.next_char().is_none() {
                return Err(Diagnostic::unfinished(start, "this comment is never closed with `*/`"));
            }
        }
        Ok(())
    }

    fn token(&mut self, starts_line: bool) -> Result<Token<'t>> {
        let (at, rest) = (self.at, self.rest());
        let kind = match self.opening() {
            Some(form) => self.literal(form)?,
            None => self.kind(at, rest)?,
        };
        Ok(Token { kind, at, text: &self.text[at..self.at], starts_line, comment: None, comment_below: None })
    }

    fn kind(&mut self, at: usize, rest: &str) -> Result<Kind<'t>> {
        Ok(match rest.as_bytes() {
            [] => Kind::End,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'#', ..] if rest.trim_start_matches('#').starts_with('"') => Kind::Str(self.raw_string()?),
            _ if rest.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) => {
                self.take_while(is_word_char);
                Kind::Word
            }
            _ if SYMBOLS.iter().any(|symbol| self.eat(symbol)) => Kind::Symbol,
            [b'#', ..] => return Err(Diagnostic::new(at, "a comment starts with `//`, not `#`")),
            _ => return Err(unexpected_character(at, self.next_char().unwrap_or_default())),
        })
    }

    fn number(&mut self) -> Result<Kind<'t>> {
        let start = self.at;
        let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| self.eat(prefix));
        let digits_start = self.at;
        let is_float = radix.is_none() && self.decimal_digits();
        self.take_while(is_word_char);
        let digits = self.text[digits_start..self.at].replace('_', "");
        let value = if let Some(digits) = digits.strip_suffix(['j', 'J']).filter(|_| radix.is_none()) {
            digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Kind::Imaginary)
        } else if is_float {
            digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Kind::Float)
        } else {
            i128::from_str_radix(&digits, radix.map_or(10, |(_, radix)| radix)).ok().map(Kind::Int)
        };
        value.ok_or_else(|| Diagnostic::new(start, format!("`{}` is not a valid number", &self.text[start..self.at])))
    }

    /// Reads digits with their fraction and exponent, and says whether they make a float.
    fn decimal_digits(&mut self) -> bool {
        let digit = |c: char| c.is_ascii_digit() || c == '_';
        self.take_while(digit);
        // In `1..3` and `1.abs()` the dot is not part of the number.
        let has_fraction = self.rest().strip_prefix('.').is_some_and(|after| {
            exponent_prefix(after).is_some() || !after.starts_with(|c: char| c == '.' || c.is_alphabetic())
        });
        if has_fraction {
            self.at += 1;
            self.take_while(digit);
        }
        let exponent = exponent_prefix(self.rest());
        if let Some(length) = exponent {
            self.at += length;
            self.take_while(digit);
        }
        has_fraction || exponent.is_some()
    }
}

/// The length of a leading `e` or `e-` that digits follow.
fn exponent_prefix(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'e' | b'E', b'0'..=b'9', ..] => Some(1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => Some(2),
        _ => None,
    }
}
