//! Python's `re`, on fancy-regex.

// A module uses only those above it.
mod translate;

mod pattern;

pub(super) mod found;

use std::sync::Arc;

use mindtorch::internal::{bail, ensure, family};
use mindtorch::{Dict, Object, Result, Value};

use self::found::{Match, Template};
use self::pattern::{Pattern, Reach, Text};
use super::iterables::Stepper;
use crate::python::MAX_LENGTH;

fn find_all(pattern: Arc<Pattern>, text: Text) -> Result<Vec<Value>> {
    let groups = pattern.names.len();
    let texts = |found: Match| match groups {
        0 | 1 => found.group(groups).unwrap_or_default().into(),
        _ => Value::tuple(found.groups().map(Option::unwrap_or_default)),
    };
    Match::all(pattern, text).map(|found| found.map(texts)).collect()
}

fn find_each(pattern: Arc<Pattern>, text: Text) -> Stepper {
    let mut all = Match::all(pattern, text);
    Stepper::new(move || Ok(all.next().transpose()?.map(Value::from)))
}

/// The first `count` matches, or all if that is 0.
fn matches(pattern: Arc<Pattern>, text: &Text, count: i64) -> impl Iterator<Item = Result<Match>> + use<> {
    let most = if count == 0 { usize::MAX } else { count.try_into().unwrap_or(0) };
    Match::all(pattern, text.clone()).take(most)
}

fn split(pattern: Arc<Pattern>, text: &Text, count: i64) -> Result<Vec<Value>> {
    let (mut parts, mut done) = (Vec::new(), 0);
    for found in matches(pattern, text, count) {
        let found = found?;
        parts.push(text.content[done..found.bytes().start].into());
        parts.extend(found.groups().map(Value::from));
        done = found.bytes().end;
    }
    parts.push(text.content[done..].into());
    Ok(parts)
}

/// The new text, and the number of replacements.
fn substitute(pattern: Arc<Pattern>, replacement: Value, text: &Text, count: i64) -> Result<(String, usize)> {
    let replace: Box<dyn Fn(Match) -> Result<String>> = match replacement {
        Value::Str(template) => {
            let template = Template::parse(&template, &pattern)?;
            Box::new(move |found| Ok(template.fill(&found)))
        }
        Value::Object(function) if function.is_callable() => {
            Box::new(move |found| match function.call(&[found.into()])? {
                Value::Str(text) => Ok(text),
                Value::None => Ok(String::new()),
                other => bail!(Argument, "the function must give a string, not this {}", other.type_name()),
            })
        }
        other => bail!(Argument, "`repl` is a string or a function, not this {}", other.type_name()),
    };
    let (mut result, mut done, mut replaced) = (String::new(), 0, 0);
    for found in matches(pattern, text, count) {
        let found = found?;
        result += &text.content[done..found.bytes().start];
        (done, replaced) = (found.bytes().end, replaced + 1);
        result += &replace(found)?;
        ensure!(result.len() <= MAX_LENGTH, Argument, "the text would have more than {MAX_LENGTH} bytes");
    }
    Ok((result + &text.content[done..], replaced))
}

fn escape(text: &str) -> String {
    let is_special = |character: char| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character);
    text.chars().flat_map(|character| is_special(character).then_some('\\').into_iter().chain([character])).collect()
}

family! {
    /// A pattern that has the functions of `re` as its methods.
    /// >>> re.compile(#"\d+"#).findall("28x32")
    [re] fn compile(pattern: Value, flags: i64 = 0) => Pattern::of(pattern, flags).map(Object::from);
    /// The first match, or None.
    /// >>> re.search(#"\d+"#, "step 12")
    [re] fn search(pattern: Value, string: Text, flags: i64 = 0)
        => Match::first(Pattern::of(pattern, flags)?, string, Reach::Anywhere);
    /// The match at the start of the text, or None.
    /// >>> re.match(#"layers\.\d+"#, "layers.3.weight")
    [re] fn match(pattern: Value, string: Text, flags: i64 = 0)
        => Match::first(Pattern::of(pattern, flags)?, string, Reach::AtStart);
    /// The match of the whole text, or None.
    /// >>> re.fullmatch(#"\d+"#, "12")
    [re] fn fullmatch(pattern: Value, string: Text, flags: i64 = 0)
        => Match::first(Pattern::of(pattern, flags)?, string, Reach::Whole);
    /// The text of every match; or of its group, or a tuple of its groups.
    /// >>> re.findall(#"\w+"#, "to be, or not")
    [re] fn findall(pattern: Value, string: Text, flags: i64 = 0) => find_all(Pattern::of(pattern, flags)?, string);
    /// Gives every match.
    /// >>> for found in re.finditer("a", "banana") { print(found.start()); }
    [re] fn finditer(pattern: Value, string: Text, flags: i64 = 0) => find_each(Pattern::of(pattern, flags)?, string);
    /// The texts between the matches, and those of their groups.
    /// >>> re.split(#"[,;]\s*"#, "a, b;c")
    [re, Pattern] fn split(pattern: Value, string: Text, maxsplit: i64 = 0, flags: i64 = 0)
        => split(Pattern::of(pattern, flags)?, &string, maxsplit);
    /// Replaces matches with a text, in which `\1` and `\g<name>` are groups, or with what a function gives for each.
    /// >>> re.sub(#"\s+"#, " ", "a   b")
    [re, Pattern] fn sub(pattern: Value, repl: Value, string: Text, count: i64 = 0, flags: i64 = 0)
        => substitute(Pattern::of(pattern, flags)?, repl, &string, count)?.0;
    /// As `sub`, with the number of replacements.
    /// >>> re.subn("a", "o", "banana")
    [re, Pattern] fn subn(pattern: Value, repl: Value, string: Text, count: i64 = 0, flags: i64 = 0) => {
        let (text, count) = substitute(Pattern::of(pattern, flags)?, repl, &string, count)?;
        Value::tuple([Value::from(text), count.into()])
    };
    /// A pattern that matches just this text.
    /// >>> re.escape("1+1")
    [re] fn escape(pattern: String) => escape(&pattern);
    /// The flag that ignores case.
    /// >>> re.IGNORECASE
    [re] get IGNORECASE | I() => translate::IGNORECASE;
    /// The flag with which `^` and `$` match at every line.
    /// >>> re.MULTILINE
    [re] get MULTILINE | M() => translate::MULTILINE;
    /// The flag with which `.` matches a line break.
    /// >>> re.DOTALL
    [re] get DOTALL | S() => translate::DOTALL;
    /// The flag that allows spaces and comments in a pattern.
    /// >>> re.VERBOSE
    [re] get VERBOSE | X() => translate::VERBOSE;
    /// The flag with which `\w`, `\d`, `\s` and `\b` know only ASCII.
    /// >>> re.ASCII
    [re] get ASCII | A() => translate::ASCII;
    /// The flag with which they know Unicode, as they do by default.
    /// >>> re.UNICODE
    [re] get UNICODE | U() => translate::UNICODE;
    /// The first match among the characters from `pos` to `endpos`, or None.
    /// >>> re.compile("a").search("banana", 2)
    [Pattern] fn search(pattern: Arc<Pattern>, string: Text, pos: i64 = 0, endpos: Option<i64> = None)
        => Match::first(pattern, string.between(pos, endpos), Reach::Anywhere);
    /// The match at `pos`, or None.
    /// >>> re.compile(#"\d+"#).match("step 12", 5)
    [Pattern] fn match(pattern: Arc<Pattern>, string: Text, pos: i64 = 0, endpos: Option<i64> = None)
        => Match::first(pattern, string.between(pos, endpos), Reach::AtStart);
    /// The match of all from `pos` to `endpos`, or None.
    /// >>> re.compile(#"\d+"#).fullmatch("12")
    [Pattern] fn fullmatch(pattern: Arc<Pattern>, string: Text, pos: i64 = 0, endpos: Option<i64> = None)
        => Match::first(pattern, string.between(pos, endpos), Reach::Whole);
    /// As `re.findall`, from `pos` to `endpos`.
    /// >>> re.compile(#"\d+"#).findall("28x32")
    [Pattern] fn findall(pattern: Arc<Pattern>, string: Text, pos: i64 = 0, endpos: Option<i64> = None)
        => find_all(pattern, string.between(pos, endpos));
    /// Gives every match from `pos` to `endpos`.
    /// >>> list(re.compile("a").finditer("banana", 2))
    [Pattern] fn finditer(pattern: Arc<Pattern>, string: Text, pos: i64 = 0, endpos: Option<i64> = None)
        => find_each(pattern, string.between(pos, endpos));
    /// The number of each named group.
    /// >>> re.compile("(?P<step>.)").groupindex
    [Pattern] get groupindex(pattern: Arc<Pattern>)
        => pattern.names.iter().zip(1_i64..).filter_map(|(name, number)| Some((name.clone()?, number))).collect::<Dict>();
    /// The text that it was compiled from.
    /// >>> re.compile("a+").pattern
    [Pattern] get pattern(pattern: Arc<Pattern>) => pattern.source.clone();
    /// The number of its groups.
    /// >>> re.compile("(a)(b)").groups
    [Pattern] get groups(pattern: Arc<Pattern>) => pattern.names.len();
}
