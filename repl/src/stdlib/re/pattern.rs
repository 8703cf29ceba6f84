//! A compiled pattern, and the search for its matches.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use fancy_regex::{Regex, RegexBuilder};
use mindtorch::internal::{FromValue, bail, ensure, error};
use mindtorch::{Error, Object, ObjectType, Result, Value};
use parking_lot::Mutex;

use super::translate::{
    ASCII, DOTALL, IGNORECASE, MULTILINE, Repeats, Subject, Translation, UNICODE, VERBOSE, translate,
};

/// A few seconds' worth. One search cannot be interrupted, so it must end.
const MOST_BACKTRACKS: usize = 200_000_000;
const MOST_CACHED: usize = 512;

/// Where a match may be.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    Anywhere,
    AtStart,
    Whole,
    /// Anywhere, but not empty at the start: what follows an empty match.
    Onwards,
    /// As `AtStart` and `Whole`, for a search that does not begin at the start of the text.
    AtPosition,
    Rest,
}

pub(super) struct Pattern {
    pub source: String,
    pub flags: i64,
    pub names: Vec<Option<String>>,
    /// The numbers of the groups, in the order in which they end.
    pub closings: Vec<usize>,
    /// The numbers of the groups that are inside a look-around.
    pub looking_around: Vec<usize>,
    /// For each `Reach` and each kind of `Subject`, compiled when it is first needed.
    variants: [OnceLock<Regex>; 24],
}

impl ObjectType for Pattern {
    fn type_name(&self) -> &'static str {
        "Pattern"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            (IGNORECASE, "IGNORECASE"),
            (MULTILINE, "MULTILINE"),
            (DOTALL, "DOTALL"),
            (VERBOSE, "VERBOSE"),
            (ASCII, "ASCII"),
        ];
        let flags: Vec<_> =
            names.iter().filter(|(flag, _)| self.flags & flag != 0).map(|(_, name)| format!("re.{name}")).collect();
        let comma = if flags.is_empty() { "" } else { ", " };
        write!(f, "re.compile({}{comma}{})", Value::from(self.source.as_str()), flags.join("|"))
    }
}

/// A text to be searched.
#[derive(Clone)]
pub(super) struct Text {
    pub content: Arc<str>,
    /// The bytes from where matches are looked for to where the text is taken to end.
    pub window: Range<usize>,
    pub subject: Subject,
}

impl Text {
    /// With Python's `pos` and `endpos`, which count characters.
    pub fn between(self, start: i64, end: Option<i64>) -> Self {
        let byte = |position: i64| {
            let position = usize::try_from(position.max(0)).unwrap_or(usize::MAX);
            match self.subject.is_ascii {
                true => position.min(self.content.len()),
                false => self.content.char_indices().nth(position).map_or(self.content.len(), |(byte, _)| byte),
            }
        };
        let window = byte(start)..end.map_or(self.content.len(), byte);
        let subject = Subject { ends_with_newline: self.content[..window.end].ends_with('\n'), ..self.subject };
        Self { window, subject, ..self }
    }
}

impl FromValue for Text {
    fn expected() -> String {
        String::expected()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let Value::Str(text) = value else { return Ok(None) };
        let subject = Subject { is_ascii: text.is_ascii(), ends_with_newline: text.ends_with('\n') };
        Ok(Some(Self { content: text.as_str().into(), window: 0..text.len(), subject }))
    }
}

/// The bytes of a match, and then of each group that took part.
pub(super) type Spans = Vec<Option<Range<usize>>>;

fn invalid(source: &str, cause: impl fmt::Display) -> Error {
    error!(Argument, "the pattern `{source}` is not valid: {cause}")
}

fn translated(source: &str, flags: i64, subject: Subject, repeats: Repeats) -> Result<Translation> {
    translate(source, flags, subject, repeats)
        .map_err(|(cause, at)| invalid(source, format_args!("{cause} at position {at}")))
}

impl Pattern {
    /// `pattern` is a text or a compiled pattern.
    pub fn of(pattern: Value, flags: i64) -> Result<Arc<Self>> {
        type Cache = HashMap<(String, i64), Arc<Pattern>>;
        static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

        if let Some(compiled) = Arc::<Self>::from_value(&pattern)? {
            ensure!(flags == 0, Argument, "a compiled pattern has its flags already");
            return Ok(compiled);
        }
        let Value::Str(source) = pattern else {
            bail!(Argument, "a pattern is a string, not this {}", pattern.type_name())
        };
        let (mut cache, key) = (CACHE.lock(), (source, flags));
        if let Some(known) = cache.get(&key) {
            return Ok(Arc::clone(known));
        }
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        let compiled = Arc::new(Self::new(&key.0, flags)?);
        cache.insert(key, Arc::clone(&compiled));
        Ok(compiled)
    }

    fn new(source: &str, flags: i64) -> Result<Self> {
        let known = IGNORECASE | MULTILINE | DOTALL | UNICODE | VERBOSE | ASCII;
        ensure!(
            flags & !known == 0,
            Argument,
            "`flags` combines re.I, re.M, re.S, re.X, re.A and re.U, unlike {flags}"
        );
        let subject = Subject { is_ascii: true, ends_with_newline: false };
        let Translation { names, flags, closings, looking_around, .. } =
            translated(source, flags, subject, Repeats::AsWritten)?;
        let pattern =
            Self { source: source.into(), flags, names, closings, looking_around, variants: Default::default() };
        pattern.variant(Reach::Anywhere, subject)?;
        Ok(pattern)
    }

    fn variant(&self, reach: Reach, subject: Subject) -> Result<&Regex> {
        let slot = &self.variants
            [4 * reach as usize + 2 * usize::from(subject.is_ascii) + usize::from(subject.ends_with_newline)];
        if let Some(regex) = slot.get() {
            return Ok(regex);
        }
        let compile = |repeats| self.compile(reach, subject, repeats);
        let regex = compile(Repeats::AsWritten).or_else(|_| compile(Repeats::Backtracked))?;
        Ok(slot.get_or_init(|| regex))
    }

    fn compile(&self, reach: Reach, subject: Subject, repeats: Repeats) -> Result<Regex> {
        let text = translated(&self.source, self.flags, subject, repeats)?.text;
        let text = match reach {
            Reach::Anywhere => text,
            Reach::AtStart => format!(r"\A{text}"),
            Reach::Whole => format!(r"\A{text}\z"),
            Reach::Onwards => format!(r"{text}(?!\G)"),
            Reach::AtPosition => format!(r"\G{text}"),
            Reach::Rest => format!(r"\G{text}\z"),
        };
        RegexBuilder::new(&text).backtrack_limit(MOST_BACKTRACKS).build().map_err(|problem| match problem {
            // Its position is one in the translation.
            fancy_regex::Error::ParseError(_, cause) => invalid(&self.source, cause),
            other => invalid(&self.source, other),
        })
    }

    /// The first match at or after the byte `from`.
    pub fn find(&self, text: &Text, from: usize, reach: Reach) -> Result<Option<Spans>> {
        let reach = match reach {
            _ if from > text.window.end => return Ok(None),
            Reach::AtStart if from > 0 => Reach::AtPosition,
            Reach::Whole if from > 0 => Reach::Rest,
            other => other,
        };
        let found = self.variant(reach, text.subject)?.captures_from_pos(&text.content[..text.window.end], from);
        let found =
            found.map_err(|cause| error!(Argument, "the pattern `{}` backtracks too much: {cause}", self.source))?;
        Ok(found
            .map(|groups| (0..=self.names.len()).map(|number| groups.get(number).map(|group| group.range())).collect()))
    }

    /// The number of the group that a script names or numbers.
    pub fn group(&self, group: &Value) -> Result<usize> {
        let number = match group {
            Value::Int(number) => usize::try_from(*number).ok().filter(|&number| number <= self.names.len()),
            Value::Str(name) => self.names.iter().position(|known| known.as_ref() == Some(name)).map(|at| at + 1),
            _ => None,
        };
        number.ok_or_else(|| error!(Index, "the pattern `{}` has no group {group}", self.source))
    }
}
