//! Python's string methods. None changes its receiver.

mod templates;

use std::sync::Arc;

use mindtorch::internal::{Signature, encode_text};

use self::templates::Fields;
pub(in crate::values) use self::templates::percent;
use crate::fault::{fail, fault};
use crate::python::format::text_repr;
use crate::python::text::{self as rules, is_space};
use crate::values::rows::{Keywords, Rest};
use crate::values::{
    Args, Callable, Dynamic, Result, Row, Text, as_text, builtins, check_length, collect, dict, entries, function,
    handle, to_index, to_text,
};

/// Any other gives way to a script's function of the same name that uses `this`.
const NOT_REPLACEABLE: &[&str] = &[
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
];

pub(super) fn is_replaceable(name: &str) -> bool {
    !NOT_REPLACEABLE.contains(&name) && NAMES.contains(&name)
}

pub(super) fn call(text: &Text, name: &str, args: &mut Args) -> Result<Option<Dynamic>> {
    Row::find(ROWS, name).map(|row| row.call(text, args)).transpose()
}

/// A method as a function, such as `str.lower`; or with its receiver, as `"a".lower`.
struct Method(&'static Row<Text>, Option<Text>);

impl Callable for Method {
    fn name(&self) -> &str {
        self.0.signature.name()
    }

    fn call(&self, mut args: Args) -> Result {
        let receiver = match &self.1 {
            Some(receiver) => receiver.clone(),
            None if self.name() == "maketrans" => Text::default(),
            None if args.positional.is_empty() => fail!("str.{}() needs a text", self.name()),
            None => to_text(&args.positional.remove(0), "the first argument of a method of `str`")?,
        };
        self.0.call(&receiver, &mut args)
    }

    fn signature(&self) -> Option<&'static Signature> {
        Some(&self.0.signature)
    }
}

pub(in crate::values) fn method(name: &str, receiver: Option<Text>) -> Option<Dynamic> {
    Row::find(ROWS, name).map(|row| function(Method(row, receiver)))
}

/// How often to do something; a negative count means every time.
fn limit(count: i64) -> usize {
    count.try_into().unwrap_or(usize::MAX)
}

/// The position of `start`, and the text from there to `end`. `None` if the start is after the end.
fn window(text: &Text, start: Option<i64>, end: Option<i64>) -> Option<(usize, &str)> {
    let count = text.count() as i64;
    let placed = |bound: i64| if bound < 0 { (bound + count).max(0) } else { bound };
    let (start, end) = (start.map_or(0, placed), end.map_or(count, placed).min(count));
    (start <= end).then(|| (start as usize, text.part(start as usize..end as usize)))
}

fn find(window: Option<(usize, &str)>, wanted: &str, from_end: bool) -> Option<i64> {
    let (start, part) = window?;
    let at = if from_end { part.rfind(wanted) } else { part.find(wanted) }?;
    Some((start + part[..at].chars().count()) as i64)
}

fn found(position: Option<i64>, wanted: &str) -> Result<i64> {
    position.ok_or_else(|| fault!("{} is not in the text", text_repr(wanted)))
}

fn has_affix(window: Option<(usize, &str)>, choices: Dynamic, fits: fn(&str, &str) -> bool) -> Result<bool> {
    let choices = choices
        .into_one_or_many()
        .iter()
        .map(|choice| to_text(choice, "what a text starts or ends with"))
        .collect::<Result<Vec<_>>>()?;
    Ok(window.is_some_and(|(_, part)| choices.iter().any(|choice| fits(part, choice))))
}

fn among(chars: Option<Text>) -> impl Fn(char) -> bool {
    move |character| chars.as_ref().map_or(is_space(character), |chars| chars.contains(character))
}

fn separator(separator: &Text) -> Result<&str> {
    if separator.is_empty() {
        fail!("the separator is empty; `list(text)` gives the characters");
    }
    Ok(separator)
}

fn triple(parts: [&str; 3]) -> Dynamic {
    Dynamic::tuple(parts.map(Dynamic::from).into())
}

/// `on_left` says how much of the room goes before the text.
fn padded(text: &Text, width: i64, fill: &Text, on_left: impl FnOnce(usize) -> usize) -> Result<String> {
    if fill.count() != 1 {
        fail!("the fill is one character, not {}", text_repr(fill));
    }
    let room = limit(width.max(0)).saturating_sub(text.count());
    check_length(room.checked_mul(fill.len()))?;
    let left = on_left(room);
    Ok(format!("{}{text}{}", fill.repeat(left), fill.repeat(room - left)))
}

fn is_all(text: &str, test: fn(char) -> bool) -> bool {
    !text.is_empty() && text.chars().all(test)
}

fn code(character: char) -> Dynamic {
    i64::from(u32::from(character)).into()
}

fn translation_table(from: Dynamic, to: Option<Text>, dropped: Option<Text>) -> Result {
    let Some(to) = to else {
        let key = |key: Dynamic| match as_text(&key) {
            Some(text) => text.parse().map(code).map_err(|_| fault!("each key must be one character")),
            None => Ok(key),
        };
        return dict(entries(from)?.into_iter().map(|(old, new)| Ok((key(old)?, new))).collect::<Result<Vec<_>>>()?);
    };
    let from = to_text(&from, "the first of two texts")?;
    if from.count() != to.count() {
        fail!("the two texts must have the same length");
    }
    let dropped = dropped.unwrap_or_default();
    dict(from.chars().map(code).zip(to.chars().map(code)).chain(dropped.chars().map(|old| (code(old), Dynamic::None))))
}

fn translate(text: &str, table: &Dynamic) -> Result<String> {
    let Some(crate::values::Handle::Library(mindtorch::Value::Dict(table))) = handle(table) else {
        fail!("translate() takes the dict that `str.maketrans` gives");
    };
    text.chars().try_fold(String::new(), |mut result, character| {
        match dict::find(table, &code(character))? {
            None => result.push(character),
            Some(Dynamic::None) => {}
            Some(Dynamic::Text(new)) => result += &new,
            Some(Dynamic::Char(new)) => result.push(new),
            Some(new) => {
                let new = u32::try_from(to_index(&new, "a character's code")?).ok().and_then(char::from_u32);
                result.push(new.ok_or_else(|| fault!("the table has a code that no character has"))?);
            }
        }
        check_length(Some(result.len())).map(|()| result)
    })
}

builtins! {
    text: Text;

    /// The parts between separators, or else between spaces.
    /// >>> "a, b".split(", ")
    [str] fn split(sep: Option<Text> = None, maxsplit: i64 = -1) => Dynamic::from_iter(match &sep {
        Some(sep) => text.splitn(limit(maxsplit).saturating_add(1), separator(sep)?).collect(),
        None => rules::words(text, limit(maxsplit)),
    });
    /// The items, which are texts, with this one between them.
    /// >>> ", ".join(["a", "b"])
    [str] fn join(iterable: Dynamic) => {
        let parts = collect(iterable)?.iter().map(|item| to_text(item, "each item to join")).collect::<Result<Vec<_>>>()?;
        check_length(parts.iter().try_fold(0_usize, |total, part| total.checked_add(part.len() + text.len())))?;
        parts.join(text.as_str())
    };
    /// Without these characters, or else spaces, at both ends.
    /// >>> " a ".strip()
    [str] fn strip(chars: Option<Text> = None) => text.trim_matches(among(chars));
    /// In lower case.
    /// >>> "Abc".lower()
    [str] fn lower() => text.to_lowercase();
    /// Whether it starts with a text, or with one of several.
    /// >>> "conv1.weight".startswith("conv")
    [str] fn startswith(prefix: Dynamic, start: Option<i64> = None, end: Option<i64> = None)
        => has_affix(window(text, start, end), prefix, |text, prefix| text.starts_with(prefix));
    /// Whether it ends with a text, or with one of several.
    /// >>> "a.png".endswith((".png", ".jpg"))
    [str] fn endswith(suffix: Dynamic, start: Option<i64> = None, end: Option<i64> = None)
        => has_affix(window(text, start, end), suffix, |text, suffix| text.ends_with(suffix));
    /// With `new` in place of each `old`, or of the first `count`.
    /// >>> "a-b".replace("-", "_")
    [str] fn replace(old: Text, new: Text, count: i64 = -1) => {
        check_length(text.matches(old.as_str()).take(limit(count)).count().checked_mul(new.len()))?;
        text.replacen(old.as_str(), &new, limit(count))
    };
    /// Fills the fields in braces, such as `{}`, `{0}` and `{loss:.4f}`.
    /// >>> "{:>4} {loss:.2f}".format(7, loss=0.5)
    [str] fn format(args: Rest, kwargs: Keywords) => Fields::fill(text, &args.0, &dict(kwargs.entries())?);
    /// Fills the named fields from a dict.
    /// >>> "{loss:.2f}".format_map(dict(loss=0.5))
    [str] fn format_map(mapping: Dynamic) => Fields::fill(text, &[], &mapping);
    /// As `split`, counting `maxsplit` from the end.
    /// >>> "a.b.c".rsplit(".", 1)
    [str] fn rsplit(sep: Option<Text> = None, maxsplit: i64 = -1) => {
        let backwards = match &sep {
            Some(sep) => text.rsplitn(limit(maxsplit).saturating_add(1), separator(sep)?).collect(),
            None => rules::words_backwards(text, limit(maxsplit)),
        };
        backwards.into_iter().rev().collect::<Dynamic>()
    };
    /// The lines.
    /// >>> "a\nb".splitlines()
    [str] fn splitlines(keepends: bool = false) => Dynamic::from_iter(rules::lines(text, keepends));
    /// What is before the first separator, the separator, and what is after it.
    /// >>> "lr=0.1".partition("=")
    [str] fn partition(sep: Text)
        => triple(text.split_once(separator(&sep)?).map_or([text.as_str(), "", ""], |(before, after)| [before, &sep, after]));
    /// As `partition`, at the last separator.
    /// >>> "a.b.c".rpartition(".")
    [str] fn rpartition(sep: Text)
        => triple(text.rsplit_once(separator(&sep)?).map_or(["", "", text.as_str()], |(before, after)| [before, &sep, after]));
    /// The characters, as a list.
    /// >>> "abc".chars()
    [str] fn chars() => text.chars().collect::<Dynamic>();
    /// Without these characters, or else spaces, at the start.
    /// >>> " a ".lstrip()
    [str] fn lstrip(chars: Option<Text> = None) => text.trim_start_matches(among(chars));
    /// Without these characters, or else spaces, at the end.
    /// >>> "a\n".rstrip()
    [str] fn rstrip(chars: Option<Text> = None) => text.trim_end_matches(among(chars));
    /// Without this start, if it has it.
    /// >>> "module.fc".removeprefix("module.")
    [str] fn removeprefix(prefix: Text) => text.strip_prefix(prefix.as_str()).unwrap_or(text);
    /// Without this end, if it has it.
    /// >>> "a.txt".removesuffix(".txt")
    [str] fn removesuffix(suffix: Text) => text.strip_suffix(suffix.as_str()).unwrap_or(text);
    /// The position of the first occurrence, or -1.
    /// >>> "banana".find("n")
    [str] fn find(sub: Text, start: Option<i64> = None, end: Option<i64> = None) => find(window(text, start, end), &sub, false).unwrap_or(-1);
    /// The position of the last occurrence, or -1.
    /// >>> "banana".rfind("n")
    [str] fn rfind(sub: Text, start: Option<i64> = None, end: Option<i64> = None) => find(window(text, start, end), &sub, true).unwrap_or(-1);
    /// The position of the first occurrence, which must exist.
    /// >>> "banana".index("n")
    [str] fn index(sub: Text, start: Option<i64> = None, end: Option<i64> = None) => found(find(window(text, start, end), &sub, false), &sub);
    /// The position of the last occurrence, which must exist.
    /// >>> "banana".rindex("n")
    [str] fn rindex(sub: Text, start: Option<i64> = None, end: Option<i64> = None) => found(find(window(text, start, end), &sub, true), &sub);
    /// The number of occurrences that do not overlap.
    /// >>> "banana".count("an")
    [str] fn count(sub: Text, start: Option<i64> = None, end: Option<i64> = None)
        => window(text, start, end).map_or(0, |(_, part)| part.matches(sub.as_str()).count() as i64);
    /// In upper case.
    /// >>> "abc".upper()
    [str] fn upper() => text.to_uppercase();
    /// With a capital first, and the rest in lower case.
    /// >>> "a name".capitalize()
    [str] fn capitalize() => rules::capitalize(text);
    /// With each word capitalized.
    /// >>> "a name".title()
    [str] fn title() => rules::title(text);
    /// With upper and lower case exchanged.
    /// >>> "Abc".swapcase()
    [str] fn swapcase() => rules::swap_case(text);
    /// In a form for comparing without regard to case.
    /// >>> "Straße".casefold()
    [str] fn casefold() => rules::fold_case(text);
    /// Padded on the right.
    /// >>> "a".ljust(3)
    [str] fn ljust(width: i64, fillchar: Text = " ") => padded(text, width, &fillchar, |_| 0);
    /// Padded on the left.
    /// >>> "a".rjust(3)
    [str] fn rjust(width: i64, fillchar: Text = " ") => padded(text, width, &fillchar, |room| room);
    /// Padded on both sides.
    /// >>> "a".center(5, "-")
    [str] fn center(width: i64, fillchar: Text = " ") => padded(text, width, &fillchar, |room| room / 2 + (room & width as usize & 1));
    /// Padded with zeros, after any sign.
    /// >>> "7".zfill(3)
    [str] fn zfill(width: i64) => {
        let (sign, digits) = text.split_at(text.starts_with(['+', '-']).into());
        format!("{sign}{}", padded(&digits.into(), width.saturating_sub(sign.len() as i64), &"0".into(), |room| room)?)
    };
    /// With spaces in place of tabs.
    /// >>> "a\tb".expandtabs(4)
    [str] fn expandtabs(tabsize: i64 = 8) => {
        check_length(text.matches('\t').count().checked_mul(limit(tabsize.max(0))))?;
        rules::expand_tabs(text, limit(tabsize.max(0)))
    };
    /// A table for `translate`: from a dict, or from the old characters, the new ones and those to drop.
    /// >>> str.maketrans("ab", "xy", "!")
    [str] fn maketrans(x: Dynamic, y: Option<Text> = None, z: Option<Text> = None) => translation_table(x, y, z);
    /// With each character replaced as the table says.
    /// >>> "a, b!".translate(str.maketrans("", "", ",!"))
    [str] fn translate(table: Dynamic) => translate(text, &table);
    /// The bytes, as a blob, whose items are ints.
    /// >>> list("é".encode())
    [str] fn encode(encoding: Text = "utf-8") => Dynamic::Opaque(Arc::new(rhai::Dynamic::from_blob(encode_text(text, &encoding)?)));
    /// Whether it is all letters. This and the like are false for an empty text.
    /// >>> "abc".isalpha()
    [str] fn isalpha() => is_all(text, rules::is_letter);
    /// Whether it is all letters and numbers.
    /// >>> "conv1".isalnum()
    [str] fn isalnum() => is_all(text, |character| rules::is_letter(character) || character.is_numeric());
    /// Whether it is all decimal digits.
    /// >>> "12".isdecimal()
    [str] fn isdecimal() => is_all(text, rules::is_decimal);
    /// Whether it is all digits, superscripts included.
    /// >>> "12".isdigit()
    [str] fn isdigit() => is_all(text, rules::is_digit);
    /// Whether it is all numerals of any kind.
    /// >>> "½".isnumeric()
    [str] fn isnumeric() => is_all(text, rules::is_numeric);
    /// Whether it is all spaces.
    /// >>> " \n".isspace()
    [str] fn isspace() => is_all(text, is_space);
    /// Whether it has cased letters, all in lower case.
    /// >>> "a1".islower()
    [str] fn islower() => rules::has_case(text, char::is_lowercase);
    /// Whether it has cased letters, all in upper case.
    /// >>> "A1".isupper()
    [str] fn isupper() => rules::has_case(text, char::is_uppercase);
    /// Whether each word is capitalized.
    /// >>> "A Name".istitle()
    [str] fn istitle() => rules::is_title(text);
    /// Whether it has only ASCII, or is empty.
    /// >>> "abc".isascii()
    [str] fn isascii() => text.count() == text.len();
    /// Whether it has no control or separator but the space.
    /// >>> "a b".isprintable()
    [str] fn isprintable() => text.chars().all(rules::is_printable);
    /// Whether it could name a variable.
    /// >>> "lr_2".isidentifier()
    [str] fn isidentifier()
        => text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) && text.chars().all(unicode_ident::is_xid_continue);
}
