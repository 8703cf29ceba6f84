//! Reads the literals of text: in quotes, raw, between backticks, and f-strings.

use super::divisions::floor_division;
use super::lexer::Lexer;
use super::token::{Kind, Piece, Token};
use super::{Diagnostic, MAX_NESTING, Result};

type Pieces<'t> = Vec<Piece<Vec<Token<'t>>>>;

/// How a literal is written.
#[derive(Clone, Copy)]
pub(super) struct Form {
    start: usize,
    /// What opens and closes it.
    quote: &'static str,
    /// With the prefix `r`, a backslash stands for itself.
    is_raw: bool,
    /// With the prefix `f`, braces make holes.
    is_f_string: bool,
}

impl Form {
    fn spans_lines(self) -> bool {
        !matches!(self.quote, "\"" | "'")
    }

    fn unclosed(self) -> Diagnostic {
        match self.quote {
            "`" => Diagnostic::unfinished(self.start, "this text is never closed with a backtick"),
            quote if self.spans_lines() => {
                Diagnostic::unfinished(self.start, format!("this text is never closed with {quote}"))
            }
            quote => Diagnostic::new(
                self.start,
                format!("this text has no closing {quote} on its line; backticks and ''' can span lines"),
            ),
        }
    }
}

impl<'t> Lexer<'t> {
    /// Moves past the prefix and the opening quote, if a literal starts here.
    pub(super) fn opening(&mut self) -> Option<Form> {
        let (start, rest) = (self.at, self.rest());
        let prefix = ["rf", "fr", "r", "f", ""].into_iter().find(|prefix| rest.starts_with(prefix))?;
        // Without a prefix, `"""` is Rhai's: a quote that opens, and one that is doubled to stand for itself.
        let quotes = if prefix.is_empty() { ["'''", "`", "'", "\""] } else { ["'''", "\"\"\"", "'", "\""] };
        let quote = quotes.into_iter().find(|quote| rest[prefix.len()..].starts_with(quote))?;
        self.at += prefix.len() + quote.len();
        Some(Form { start, quote, is_raw: prefix.contains('r'), is_f_string: prefix.contains('f') })
    }

    /// The rest of a literal that `opening` has found.
    pub(super) fn literal(&mut self, form: Form) -> Result<Kind<'t>> {
        if form.quote == "`" {
            // A line break straight after the opening backtick is layout.
            self.eat_line_break();
        }
        let mut pieces = self.pieces(form, false)?;
        if form.quote == "`" || form.is_f_string {
            return Ok(Kind::Template(pieces));
        }
        let text = if let Some(Piece::Text(text)) = pieces.pop() { text } else { String::new() };
        Ok(match text.parse() {
            Ok(only) if form.quote == "'" && !form.is_raw => Kind::Char(only),
            _ => Kind::Str(text),
        })
    }

    /// `#"..."#`, in which nothing is an escape.
    pub(super) fn raw_string(&mut self) -> Result<String> {
        let start = self.at;
        let end = format!("\"{}", self.take_while(|c| c == '#'));
        self.next_char();
        let (text, _) = (self.rest().split_once(&end))
            .ok_or_else(|| Diagnostic::unfinished(start, format!("this text is never closed with {end}")))?;
        self.at += text.len() + end.len();
        Ok(text.replace("\r\n", "\n").replace(self.line_break, "\n"))
    }

    /// What follows a backslash. As in Python, an unknown escape keeps its backslash.
    fn escape(&mut self, text: &mut String, form: Form) -> Result<()> {
        let start = self.at - 1;
        if form.is_f_string && self.rest().starts_with(['{', '}'])
            || form.is_raw && self.rest().starts_with(['\r', '\n'])
        {
            text.push('\\');
            return Ok(());
        }
        match self.next_char() {
            Some(other) if form.is_raw => text.extend(['\\', other]),
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('r') => text.push('\r'),
            Some('a') => text.push('\x07'),
            Some('b') => text.push('\x08'),
            Some('f') => text.push('\x0c'),
            Some('v') => text.push('\x0b'),
            Some('0'..='7') => {
                self.at -= 1;
                let length = self.rest().bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                text.push(self.code_point(start, length, 8)?);
            }
            Some('x') => text.push(self.code_point(start, 2, 16)?),
            Some('u') => text.push(self.code_point(start, 4, 16)?),
            Some('U') => text.push(self.code_point(start, 8, 16)?),
            // Python's literals keep the next line's indentation, and Rhai's drop it.
            Some('\n' | '\r') if form.is_f_string || form.quote == "'''" => {
                self.at -= 1;
                self.eat_line_break();
            }
            Some('\n' | '\r') => _ = self.take_while(char::is_whitespace),
            Some(c @ ('\\' | '"' | '\'' | '`' | '$')) => text.push(c),
            Some(other) => text.extend(['\\', other]),
            None => return Err(Diagnostic::unfinished(start, "the text ends in a backslash")),
        }
        Ok(())
    }

    fn code_point(&mut self, start: usize, length: usize, radix: u32) -> Result<char> {
        let digits = self.rest().get(..length).filter(|digits| digits.chars().all(|c| c.is_digit(radix)));
        let found = digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, radix).ok()?));
        let found = found.ok_or_else(|| Diagnostic::new(start, "this escape does not name a character"))?;
        self.at += length;
        Ok(found)
    }

    /// Text and holes up to the closing quote, or up to the brace that closes a format spec.
    fn pieces(&mut self, form: Form, in_spec: bool) -> Result<Pieces<'t>> {
        let mut pieces = Vec::new();
        let mut text = String::new();
        let doubles_quotes = matches!(form.quote, "`" | "\"") && !form.is_raw && !form.is_f_string;
        loop {
            let at = self.at;
            if in_spec && self.eat("}") {
                break;
            } else if form.is_f_string && !in_spec && (self.eat("{{") || self.eat("}}")) {
                text += &self.text[at..=at];
            } else if (form.quote == "`" && self.eat("${")) || ((form.is_f_string || in_spec) && self.eat("{")) {
                let hole = self.hole(form, &mut text)?;
                pieces.extend((!text.is_empty()).then(|| Piece::Text(std::mem::take(&mut text))));
                pieces.push(hole);
            } else if form.is_f_string && self.eat("}") {
                return Err(Diagnostic::new(at, "in an f-string, write `}}` for a brace"));
            } else if self.eat(form.quote) {
                if in_spec {
                    return Err(Diagnostic::new(at, "expected `}` to close the format spec"));
                } else if !(doubles_quotes && self.eat(form.quote)) {
                    break;
                }
                text += form.quote;
            } else if self.eat_line_break() {
                if !form.spans_lines() {
                    return Err(form.unclosed());
                }
                text.push('\n');
            } else {
                match self.next_char().ok_or_else(|| form.unclosed())? {
                    '\\' => self.escape(&mut text, form)?,
                    other => text.push(other),
                }
            }
        }
        pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
        Ok(pieces)
    }

    /// A hole after its opening brace. `{x=}` also adds its own code to the text `before` it.
    fn hole(&mut self, form: Form, before: &mut String) -> Result<Piece<Vec<Token<'t>>>> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Diagnostic::too_deep(self.at));
        }
        let start = self.at;
        let value = self.tokens(ends_hole);
        if form.is_f_string {
            // What follows on the line was read as a comment, or else the text's own end as a new text.
            let line = self.text[start..self.at].lines().next().unwrap_or_default();
            let division = line.find("//").filter(|&at| !line[..at].contains(['"', '\'', '`']));
            match (division, &value) {
                (Some(at), _) => return Err(floor_division(start + at)),
                (None, Err(problem)) if self.text[problem.at..].starts_with(form.quote) => {
                    return Err(open_hole(start));
                }
                (None, Ok(_)) if self.rest().is_empty() && !form.spans_lines() => return Err(open_hole(start)),
                (None, Ok(tokens)) if tokens.len() == 1 => {
                    return Err(Diagnostic::new(start - 1, "these braces are empty; write `{{` and `}}` for braces"));
                }
                _ => {}
            }
        }
        let value = value?;
        let shows_code = self.eat("=");
        if shows_code {
            self.take_while(char::is_whitespace);
            *before += &self.text[start..self.at];
        }
        if self.rest().starts_with("!s") || self.rest().starts_with("!a") {
            return Err(Diagnostic::new(self.at, "the only conversion is `!r`; write `str(x)` for `x!s`"));
        }
        let repr = self.eat("!r") || (shows_code && self.rest().starts_with('}'));
        let spec = match self.next_char() {
            Some(':') => self.pieces(form, true)?,
            Some(_) => Vec::new(),
            None => return Err(Diagnostic { incomplete: true, ..open_hole(start) }),
        };
        self.depth -= 1;
        Ok(Piece::Hole { value, repr, spec })
    }
}

fn open_hole(start: usize) -> Diagnostic {
    Diagnostic::new(start - 1, "this `{` in a text is never closed")
}

/// Whether the code of a hole ends before `rest`.
fn ends_hole(rest: &str) -> bool {
    match rest.strip_prefix('=').map_or(rest, str::trim_start).as_bytes() {
        [b':', b':', ..] => false,
        [b'}' | b':', ..] | [b'!', b'r' | b's' | b'a', b'}' | b':', ..] => true,
        _ => false,
    }
}
