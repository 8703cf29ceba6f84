//! Python's string methods. None changes its receiver.

use crate::fault::fail;
use crate::values::operators::check_length;
use crate::values::{Args, Array, Dynamic, Result, Text, collect, to_index, to_text};

pub(super) const NAMES: &[&str] = &[
    "startswith",
    "endswith",
    "strip",
    "lstrip",
    "rstrip",
    "lower",
    "upper",
    "replace",
    "split",
    "splitlines",
    "join",
    "find",
    "count",
    "chars",
    "contains",
    "len",
];

fn argument(value: &Dynamic) -> Result<Text> {
    to_text(value, "the argument of a text method")
}

/// How often to do something; absent or negative means every time.
fn limit(count: Option<Dynamic>) -> Result<usize> {
    Ok(count
        .map(|count| to_index(&count, "a count"))
        .transpose()?
        .and_then(|count| count.try_into().ok())
        .unwrap_or(usize::MAX))
}

pub(super) fn call(text: &Text, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    Ok(Some(match name {
        "startswith" | "endswith" => {
            let choices = args.take().only(name)?.into_one_or_many();
            let choices: Vec<_> = choices.iter().map(argument).collect::<Result<_>>()?;
            let fits = |part: &str| if name == "startswith" { text.starts_with(part) } else { text.ends_with(part) };
            choices.iter().any(|choice| fits(choice)).into()
        }
        "strip" | "lstrip" | "rstrip" => {
            let ([], [chars]) = args.take().bind(name, [], ["chars"])?;
            let chars = chars.as_ref().map(argument).transpose()?;
            let goes = |c: char| chars.as_ref().map_or(c.is_whitespace(), |chars| chars.contains(c));
            let text = if name == "rstrip" { text.as_str() } else { text.trim_start_matches(goes) };
            if name == "lstrip" { text } else { text.trim_end_matches(goes) }.into()
        }
        "lower" => args.take().none(name).map(|()| text.to_lowercase())?.into(),
        "upper" => args.take().none(name).map(|()| text.to_uppercase())?.into(),
        "splitlines" => args.take().none(name).map(|()| text.lines().collect::<Dynamic>())?,
        "chars" => args.take().none(name).map(|()| text.chars().collect::<Dynamic>())?,
        "replace" => {
            let ([old, new], [count]) = args.take().bind(name, ["old", "new"], ["count"])?;
            let (old, new, count) = (argument(&old)?, argument(&new)?, limit(count)?);
            check_length(text.matches(old.as_str()).take(count).count().checked_mul(new.len()))?;
            text.replacen(old.as_str(), &new, count).into()
        }
        "split" => {
            let ([], [separator, count]) = args.take().bind(name, [], ["sep", "maxsplit"])?;
            split(text, separator.as_ref().map(argument).transpose()?.as_deref(), limit(count)?)?
        }
        "join" => {
            let items = collect(args.take().only(name)?)?;
            let parts = items.iter().map(|item| Ok(to_text(item, "each item to join")?.to_string()));
            check_length(items.len().checked_mul(text.len()))?;
            parts.collect::<Result<Vec<_>>>()?.join(text.as_str()).into()
        }
        "find" => {
            let found = text.find(argument(&args.take().only(name)?)?.as_str());
            found.map_or(-1, |at| text[..at].chars().count() as i64).into()
        }
        "count" => (text.matches(argument(&args.take().only(name)?)?.as_str()).count() as i64).into(),
        _ => return Ok(None),
    }))
}

fn split(text: &str, separator: Option<&str>, splits: usize) -> Result {
    match separator {
        Some("") => fail!("the separator is empty; `list(text)` gives the characters"),
        Some(separator) => Ok(text.splitn(splits.saturating_add(1), separator).map(String::from).collect()),
        None => {
            let (mut words, mut rest) = (Array::new(), text.trim_start());
            while !rest.is_empty() {
                let (word, after) =
                    rest.split_once(char::is_whitespace).filter(|_| words.len() < splits).unwrap_or((rest, ""));
                words.push(word.into());
                rest = after.trim_start();
            }
            Ok(words.into())
        }
    }
}
