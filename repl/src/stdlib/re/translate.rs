//! Rewrites a pattern of Python's for fancy-regex, wherever the two would read the same text differently.

use std::fmt::Write;

pub(super) const IGNORECASE: i64 = 2;
pub(super) const MULTILINE: i64 = 8;
pub(super) const DOTALL: i64 = 16;
pub(super) const UNICODE: i64 = 32;
pub(super) const VERBOSE: i64 = 64;
pub(super) const ASCII: i64 = 256;

const LETTERS: [(char, i64); 6] =
    [('i', IGNORECASE), ('m', MULTILINE), ('s', DOTALL), ('u', UNICODE), ('x', VERBOSE), ('a', ASCII)];

/// What is known of the text to be searched. Each fact allows a simpler pattern, which is a faster one.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub is_ascii: bool,
    pub ends_with_newline: bool,
}

/// What is wrong, and at which character.
pub(super) type Problem = (String, usize);

pub(super) struct Translation {
    pub text: String,
    /// For each group from the first.
    pub names: Vec<Option<String>>,
    /// Those given, and those that the pattern starts with.
    pub flags: i64,
    /// The numbers of the groups, in the order of their closing parentheses.
    pub closings: Vec<usize>,
    /// The numbers of the groups that are inside a look-ahead or a look-behind.
    pub looking_around: Vec<usize>,
}

/// Who carries out the repeats of a group, and counted repeats.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeats {
    /// An automaton where the crate can, which is fastest. The crate refuses a repeat of what has no width, and counts
    /// that make the automaton too large, as `\w{1,1000}` does for Unicode.
    AsWritten,
    Backtracked,
}

/// Holds everywhere, and only the backtracking engine can test it.
const ALWAYS: &str = r"(?!\z.)";
/// Matches nothing, as half of a surrogate pair does in any text.
const NO_CHARACTER: &str = r"[^\x00-\x{10ffff}]";

/// A group whose end is still to come.
struct Open {
    /// Where it starts in the pattern, and in the translation.
    start: usize,
    written_at: usize,
    outer_flags: i64,
    /// If it captures.
    number: Option<usize>,
    looks_around: bool,
    /// If it is a conditional: the group that it tests, and whether its `|` has come.
    condition: Option<(usize, bool)>,
}

/// Starts the branch of a conditional for when a group has taken no part. The crate's own conditional takes
/// `(?(1)(?:a|b))` for two branches, and spoils an atomic group around it, so only its bare test is used.
fn otherwise(group: usize) -> String {
    format!("|(?!(?({group})))")
}

struct Translator {
    pattern: Vec<char>,
    at: usize,
    subject: Subject,
    out: Translation,
    repeats: Repeats,
    open: Vec<Open>,
}

pub(super) fn translate(pattern: &str, flags: i64, subject: Subject, repeats: Repeats) -> Result<Translation, Problem> {
    let out =
        Translation { text: String::new(), names: Vec::new(), flags, closings: Vec::new(), looking_around: Vec::new() };
    let mut translator =
        Translator { pattern: pattern.chars().collect(), at: 0, subject, out, repeats, open: Vec::new() };
    translator.run()?;
    let Translation { text, flags, .. } = &mut translator.out;
    *text = if *flags & IGNORECASE == 0 { format!("(?:{text})") } else { format!("(?i:{text})") };
    Ok(translator.out)
}

fn literal(code: u32) -> String {
    match char::from_u32(code) {
        Some(character) if character.is_alphanumeric() => character.into(),
        Some(_) => format!("\\x{{{code:x}}}"),
        None => NO_CHARACTER.into(),
    }
}

/// A range in a class, without the surrogates at its ends.
fn range(low: u32, high: u32) -> String {
    let is_surrogate = |code| char::from_u32(code).is_none();
    let (low, high) = (if is_surrogate(low) { 0xe000 } else { low }, if is_surrogate(high) { 0xd7ff } else { high });
    if low <= high { format!("{}-{}", literal(low), literal(high)) } else { NO_CHARACTER.into() }
}

/// One member of a character class.
enum Member {
    /// By its code, which may be a surrogate's.
    One(u32),
    Class(String),
}

impl Translator {
    fn next_if(&mut self, test: impl Fn(char) -> bool) -> Option<char> {
        self.pattern.get(self.at).copied().filter(|&next| test(next)).inspect(|_| self.at += 1)
    }

    fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.pattern[self.at..].iter().copied().take(text.len()).eq(text.chars());
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, most: usize, test: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.next_if(&test)).take(most).collect()
    }

    fn has(&self, flag: i64) -> bool {
        self.out.flags & flag != 0
    }

    fn run(&mut self) -> Result<(), Problem> {
        // Where the translation has what a quantifier would apply to.
        let mut repeatable = None;
        while let Some(character) = self.next() {
            let start = self.at - 1;
            if let Some(repeat) = self.repeat(character) {
                let operand = repeatable.take().ok_or(("nothing to repeat".to_owned(), start))?;
                if is_backwards(&repeat) {
                    return Err(("min repeat greater than max repeat".into(), start + 1));
                }
                if self.repeats == Repeats::Backtracked && (character == '{' || self.out.text.ends_with(')')) {
                    let operand = self.out.text.split_off(operand);
                    _ = write!(self.out.text, "(?:{ALWAYS}{operand}{ALWAYS})");
                }
                let manner = self.take_while(1, |next| matches!(next, '?' | '+'));
                _ = write!(self.out.text, "{repeat}{manner}");
                continue;
            }
            let mut written_at = self.out.text.len();
            let piece = match character {
                ' ' | '\t'..='\r' if self.has(VERBOSE) => continue,
                '#' if self.has(VERBOSE) => {
                    self.take_while(usize::MAX, |next| next != '\n');
                    continue;
                }
                '(' if self.eat("?#") => {
                    self.name_until(')').map_err(|_| ("missing ), unterminated comment".to_owned(), start))?;
                    continue;
                }
                '(' => self.group(start)?,
                ')' => {
                    let group = self.open.pop().ok_or(("unbalanced parenthesis".to_owned(), start))?;
                    (self.out.flags, written_at) = (group.outer_flags, group.written_at);
                    self.out.closings.extend(group.number);
                    match group.condition {
                        Some((tested, false)) => otherwise(tested) + ")",
                        _ => ")".into(),
                    }
                }
                '|' => match self.open.last_mut().and_then(|group| group.condition.as_mut()) {
                    Some((_, true)) => return Err(("conditional backref with more than two branches".into(), start)),
                    Some((tested, has_else)) => {
                        *has_else = true;
                        otherwise(*tested)
                    }
                    None => "|".into(),
                },
                '[' => self.class(start)?,
                '\\' => self.escape(start)?,
                '.' if self.has(DOTALL) => "(?s:.)".into(),
                '^' | '$' if self.has(MULTILINE) => format!("(?m:{character})"),
                '$' if self.subject.ends_with_newline => r"(?=\n?\z)".into(),
                '.' | '^' | '$' => character.into(),
                _ => literal(character.into()),
            };
            let can_repeat = !matches!(character, '|' | '^' | '$') && (character != '(' || piece.ends_with(')'));
            let opens_group = self.open.last().is_some_and(|group| group.start == start);
            repeatable = (can_repeat && !opens_group).then_some(written_at);
            self.out.text += &piece;
        }
        self.open.pop().map_or(Ok(()), |group| Err(("missing ), unterminated subpattern".into(), group.start)))
    }

    /// The quantifier that starts with this character. A brace that starts none is a literal.
    fn repeat(&mut self, first: char) -> Option<String> {
        if first != '{' {
            return matches!(first, '*' | '+' | '?').then(|| first.into());
        }
        let after = self.at;
        let bounds = self.take_while(usize::MAX, |next| next.is_ascii_digit() || next == ',');
        if bounds.is_empty() || bounds.matches(',').count() > 1 || !self.eat("}") {
            self.at = after;
            return None;
        }
        Some(format!("{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" }))
    }

    fn name_until(&mut self, end: char) -> Result<String, Problem> {
        let start = self.at;
        let name = self.take_while(usize::MAX, |next| next != end);
        self.next().map(|_| name).ok_or((format!("missing {end}, unterminated name"), start))
    }

    fn group_number(&self, name: &str, at: usize) -> Result<usize, Problem> {
        let named = || Some(self.out.names.iter().position(|known| known.as_deref() == Some(name))? + 1);
        let number = name.parse().ok().or_else(named).filter(|number| (1..=self.out.names.len()).contains(number));
        number.ok_or_else(|| (format!("invalid group reference {name}"), at))
    }

    /// Names are kept here, since fancy-regex refuses to refer by number once any group has a name.
    fn group(&mut self, start: usize) -> Result<String, Problem> {
        let (outer_flags, mut condition) = (self.out.flags, None);
        let piece = if !self.eat("?") {
            self.out.names.push(None);
            "(".into()
        } else if self.eat("P<") {
            let name = Some(self.name_until('>')?);
            let is_word = |name: &String| name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let is_valid =
                name.as_ref().is_some_and(|name| is_word(name) && name.starts_with(|c: char| !c.is_numeric()));
            if !is_valid || self.out.names.contains(&name) {
                return Err(("bad or repeated group name".into(), start + 4));
            }
            self.out.names.push(name);
            "(".into()
        } else if self.eat("P=") {
            let name = self.name_until(')')?;
            return Ok(format!("(?:\\{})", self.group_number(&name, start + 4)?));
        } else if self.eat("(") {
            let name = self.name_until(')')?;
            let tested = self.group_number(&name, start + 3)?;
            if self.open.iter().any(|group| group.number == Some(tested)) {
                return Err(("a conditional cannot test a group that it is in".into(), start + 3));
            }
            condition = Some((tested, false));
            format!("(?:(?({tested}))")
        } else if let Some(kind) = [":", "=", "!", "<=", "<!", ">"].into_iter().find(|kind| self.eat(kind)) {
            format!("(?{kind}")
        } else {
            self.out.flags |= self.flag_letters();
            if self.eat("-") {
                self.out.flags &= !self.flag_letters();
            }
            match self.next() {
                Some(')') if self.out.text.is_empty() => return Ok(String::new()),
                Some(')') => return Err(("global flags not at the start of the expression".into(), start)),
                Some(':') => if self.has(IGNORECASE) { "(?i:" } else { "(?-i:" }.into(),
                _ => return Err(("unknown extension".into(), start + 1)),
            }
        };
        let number = (piece == "(").then_some(self.out.names.len());
        if self.open.iter().any(|group| group.looks_around) {
            self.out.looking_around.extend(number);
        }
        let looks_around = matches!(piece.as_str(), "(?=" | "(?!" | "(?<=" | "(?<!");
        self.open.push(Open { start, written_at: self.out.text.len(), outer_flags, number, looks_around, condition });
        Ok(piece)
    }

    fn flag_letters(&mut self) -> i64 {
        let letters = self.take_while(usize::MAX, |next| LETTERS.iter().any(|known| known.0 == next));
        LETTERS.iter().filter(|known| letters.contains(known.0)).map(|known| known.1).sum()
    }

    /// `\d`, `\s`, `\w` or the opposite of one. Python's word characters include all numbers, and no combining marks.
    fn named_class(&self, letter: char) -> String {
        let members = match (letter.to_ascii_lowercase(), self.has(ASCII) || self.subject.is_ascii) {
            ('d', true) => "0-9",
            ('d', false) => r"\d",
            ('w', true) => "0-9A-Za-z_",
            ('w', false) => r"\p{L}\p{N}_",
            _ if self.has(ASCII) => r"\t-\r\x20",
            _ => r"\s\x1c-\x1f",
        };
        format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })
    }

    fn escape(&mut self, start: usize) -> Result<String, Problem> {
        let is_octal = self.pattern[self.at..].iter().take(3).filter(|digit| digit.is_digit(8)).count() == 3;
        if let Some(first) = self.next_if(|next| matches!(next, '1'..='9') && !is_octal) {
            let number = format!("{first}{}", self.take_while(1, |next| next.is_ascii_digit()));
            return Ok(format!("(?:\\{})", self.group_number(&number, start + 1)?));
        }
        let word = self.named_class('w');
        Ok(match self.next_if(|next| "AZbB".contains(next)) {
            Some('Z') => r"\z".into(),
            Some('b') if !self.subject.is_ascii => format!("(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"),
            Some('B') if !self.subject.is_ascii => format!("(?:(?<={word})(?={word})|(?<!{word})(?!{word}))"),
            Some(anchor) => format!("\\{anchor}"),
            None => match self.escaped_member(start)? {
                Member::One(code) => literal(code),
                Member::Class(class) => class,
            },
        })
    }

    fn escaped_member(&mut self, start: usize) -> Result<Member, Problem> {
        let letter = self.next().ok_or(("bad escape (end of pattern)".to_owned(), start))?;
        let mut hexadecimal = |count| {
            let digits = self.take_while(count, |next| next.is_ascii_hexdigit());
            u32::from_str_radix(&digits, 16).ok().filter(|&code| digits.len() == count && code <= char::MAX.into())
        };
        let character = match letter {
            'x' => hexadecimal(2),
            'u' => hexadecimal(4),
            'U' => hexadecimal(8),
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Ok(Member::Class(self.named_class(letter))),
            '0'..='7' => {
                let digits = format!("{letter}{}", self.take_while(2, |next| next.is_digit(8)));
                u8::from_str_radix(&digits, 8).ok().map(u32::from)
            }
            _ if letter.is_ascii_alphanumeric() => control_character(letter).map(u32::from),
            _ => Some(letter.into()),
        };
        let spelled = || self.pattern[start..self.at].iter().collect::<String>();
        character.map(Member::One).ok_or_else(|| (format!("bad escape {}", spelled()), start))
    }

    fn member(&mut self, class_start: usize) -> Result<Member, Problem> {
        match self.next().ok_or(("unterminated character set".to_owned(), class_start))? {
            '\\' => self.escaped_member(self.at - 1),
            other => Ok(Member::One(other.into())),
        }
    }

    /// Every member is spelled out, because `[`, `&&`, `--` and `~~` are operators in the crate's classes.
    fn class(&mut self, start: usize) -> Result<String, Problem> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let spelled = |code: u32| match char::from_u32(code) {
            Some(character @ ('-' | '&' | '~')) => format!("[{character}]"),
            _ => literal(code),
        };
        loop {
            let (at, first) = (self.at, self.member(start)?);
            let is_range = self.pattern.get(self.at + 1).is_some_and(|&after| after != ']') && self.eat("-");
            class += &match (first, is_range.then(|| self.member(start)).transpose()?) {
                (Member::One(only), None) => spelled(only),
                (Member::Class(inner), None) => inner,
                (Member::One(low), Some(Member::One(high))) if low <= high => range(low, high),
                _ => return Err(("bad character range".into(), at)),
            };
            if self.eat("]") {
                return Ok(class + "]");
            }
        }
    }
}

/// Whether a quantifier is like `{3,2}`.
fn is_backwards(repeat: &str) -> bool {
    let bounds = repeat.trim_matches(['{', '}']).split_once(',');
    bounds.is_some_and(
        |(least, most)| matches!((least.parse::<u64>(), most.parse()), (Ok(least), Ok(most)) if least > most),
    )
}

/// What `\n` and its kin stand for.
pub(super) fn control_character(letter: char) -> Option<char> {
    "abtnvfr".find(letter).map(|position| char::from(7 + position as u8))
}
