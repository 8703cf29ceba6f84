//! Matches, and the templates that are filled from them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use mindtorch::internal::{Rest, ensure, error, family};
use mindtorch::{Dict, Object, ObjectType, Result, Value};

use super::pattern::{Pattern, Reach, Spans, Text};
use super::translate::control_character;
use crate::console::User;
use crate::stdlib::iterables::only;

pub(super) struct Match {
    pattern: Arc<Pattern>,
    text: Text,
    spans: Spans,
    /// A byte at or before the match, and the characters before that byte. Counting starts there.
    landmark: (usize, usize),
}

impl ObjectType for Match {
    fn type_name(&self) -> &'static str {
        "Match"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = self.span(0);
        write!(f, "<re.Match object; span=({start}, {end}), match={}>", Value::from(self.group(0)))
    }
}

impl From<Match> for Value {
    fn from(found: Match) -> Self {
        Object::new(found).into()
    }
}

impl Match {
    pub fn first(pattern: Arc<Pattern>, text: Text, reach: Reach) -> Result<Option<Self>> {
        Ok(pattern.find(&text, text.window.start, reach)?.map(|spans| Self { pattern, text, spans, landmark: (0, 0) }))
    }

    /// Every match that does not overlap the one before.
    pub fn all(pattern: Arc<Pattern>, text: Text) -> impl Iterator<Item = Result<Self>> {
        let (user, mut landmark, mut onwards) = (User::current(), (0, 0), Some((text.window.start, Reach::Anywhere)));
        let mut step = move || {
            let Some((from, reach)) = onwards.take() else { return Ok(None) };
            user.check_interrupt()?;
            let Some(spans) = pattern.find(&text, from, reach)? else { return Ok(None) };
            let found = Self { pattern: Arc::clone(&pattern), text: text.clone(), spans, landmark };
            let bytes = found.bytes();
            landmark = (bytes.start, found.characters_before(bytes.start));
            onwards = Some((bytes.end, if bytes.is_empty() { Reach::Onwards } else { Reach::Anywhere }));
            Ok(Some(found))
        };
        std::iter::from_fn(move || step().transpose())
    }

    pub fn bytes(&self) -> Range<usize> {
        self.spans[0].clone().unwrap_or_default()
    }

    pub fn group(&self, number: usize) -> Option<&str> {
        self.spans[number].clone().map(|bytes| &self.text.content[bytes])
    }

    pub fn groups(&self) -> impl Iterator<Item = Option<&str>> {
        (1..self.spans.len()).map(|number| self.group(number))
    }

    fn named(&self, group: &Value) -> Result<Value> {
        Ok(self.group(self.pattern.group(group)?).into())
    }

    /// The number of the group that ended last.
    fn last_group(&self) -> Result<Option<usize>> {
        // The engine tells where a group ended but not when, and in a look-around the two part.
        let has_looked_around = self.pattern.looking_around.iter().any(|&number| self.spans[number].is_some());
        ensure!(
            !has_looked_around || self.groups().flatten().count() == 1,
            Argument,
            "the last group is unknown, since one of several is in a look-around; test each with `group`"
        );
        let ends = self.pattern.closings.iter().filter_map(|&number| Some((self.spans[number].as_ref()?.end, number)));
        Ok(ends.max_by_key(|(end, _)| *end).map(|(_, number)| number))
    }

    fn characters_before(&self, byte: usize) -> usize {
        let (start, before) = if self.landmark.0 <= byte { self.landmark } else { (0, 0) };
        if self.text.subject.is_ascii { byte } else { before + self.text.content[start..byte].chars().count() }
    }

    fn span(&self, number: usize) -> [i64; 2] {
        let in_characters = |bytes: &Range<usize>| [bytes.start, bytes.end].map(|at| self.characters_before(at) as i64);
        self.spans[number].as_ref().map_or([-1; 2], in_characters)
    }
}

/// A replacement: texts, each with the group that follows it.
pub(super) struct Template(Vec<(String, Option<usize>)>);

impl Template {
    pub fn parse(template: &str, pattern: &Pattern) -> Result<Self> {
        let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), template);
        while let Some((before, escape)) = rest.split_once('\\') {
            text += before;
            let position = || template[..template.len() - escape.len()].chars().count() - 1;
            let bad = || error!(Argument, "the replacement `{template}` has a bad escape at position {}", position());
            let count = |most, radix| escape.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            let letter = escape.chars().next().ok_or_else(bad)?;
            rest = &escape[letter.len_utf8()..];
            let mut group = None;
            match letter {
                '0'..='7' if letter == '0' || count(3, 8) == 3 => {
                    let digits;
                    (digits, rest) = escape.split_at(count(3, 8));
                    text.push(u8::from_str_radix(digits, 8).map_err(|_| bad())?.into());
                }
                '1'..='9' => (group, rest) = (Some(&escape[..count(2, 10)]), &escape[count(2, 10)..]),
                'g' => {
                    let (name, after) = rest.strip_prefix('<').and_then(|rest| rest.split_once('>')).ok_or_else(bad)?;
                    (group, rest) = (Some(name), after);
                }
                '\\' => text.push(letter),
                _ if letter.is_ascii_alphabetic() => text.push(control_character(letter).ok_or_else(bad)?),
                _ => text.extend(['\\', letter]),
            }
            if let Some(name) = group {
                let number = pattern.group(&name.parse().map_or_else(|_| name.into(), Value::Int))?;
                parts.push((std::mem::take(&mut text), Some(number)));
            }
        }
        parts.push((text + rest, None));
        Ok(Self(parts))
    }

    pub fn fill(&self, found: &Match) -> String {
        self.0
            .iter()
            .flat_map(|(text, group)| [text, group.and_then(|group| found.group(group)).unwrap_or("")])
            .collect()
    }
}

family! {
    /// The text of the whole match, or of the groups of these numbers or names. A group that took no part gives None.
    /// >>> re.search(#"(\d+)x(\d+)"#, "size 28x32").group(2)
    [Match] fn group(found: Arc<Match>, groups: Rest = []) => match &groups.0[..] {
        [] => Ok(found.group(0).into()),
        [group] => found.named(group),
        groups => groups.iter().map(|group| found.named(group)).collect::<Result<Vec<_>>>().map(Value::tuple),
    };
    /// The text of one group.
    /// >>> re.search(#"(\d+)x"#, "28x32")[1]
    [Match] fn __getitem__(found: Arc<Match>, group: Vec<Value>) => found.named(&only(group)?);
    /// The text of every group.
    /// >>> re.search(#"(\d+)x(\d+)"#, "28x32").groups()
    [Match] fn groups(found: Arc<Match>, default: Value = None)
        => Value::tuple(found.groups().map(|text| text.map_or_else(|| default.clone(), Value::from)));
    /// The text of every named group.
    /// >>> re.search(#"(?P<step>\d+)"#, "step 7").groupdict()
    [Match] fn groupdict(found: Arc<Match>, default: Value = None) => {
        let texts = found.groups().map(|text| text.map_or_else(|| default.clone(), Value::from));
        found.pattern.names.iter().zip(texts).filter_map(|(name, text)| Some((name.clone()?, text))).collect::<Dict>()
    };
    /// Where a group starts and ends, in characters; -1 if it took no part.
    /// >>> re.search("b+", "abba").span()
    [Match] fn span(found: Arc<Match>, group: Value = 0) => Value::tuple(found.span(found.pattern.group(&group)?));
    /// Where a group starts.
    /// >>> re.search("b+", "abba").start()
    [Match] fn start(found: Arc<Match>, group: Value = 0) => found.span(found.pattern.group(&group)?)[0];
    /// Where a group ends.
    /// >>> re.search("b+", "abba").end()
    [Match] fn end(found: Arc<Match>, group: Value = 0) => found.span(found.pattern.group(&group)?)[1];
    /// A replacement, as `sub` takes it, filled from this match.
    /// >>> re.search("(a)(b)", "ab").expand(#"\2\1"#)
    [Match] fn expand(found: Arc<Match>, template: String) => Template::parse(&template, &found.pattern)?.fill(&found);
    /// The number of the group that ended last, or None.
    /// >>> re.search("(a)|(b)", "b").lastindex
    [Match] get lastindex(found: Arc<Match>) => found.last_group();
    /// The name of the group that ended last, or None.
    /// >>> re.search(#"(?P<number>\d+)|(?P<word>\w+)"#, "step").lastgroup
    [Match] get lastgroup(found: Arc<Match>)
        => found.last_group()?.and_then(|number| found.pattern.names[number - 1].clone());
    /// The text that was searched.
    /// >>> re.search("b", "abba").string
    [Match] get string(found: Arc<Match>) => &*found.text.content;
}
