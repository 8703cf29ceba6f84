//! `"{} of {total}".format(...)` and `"%d of %d" % (...)`.

use std::fmt::Write;

use crate::fault::{counted, fail, fault};
use crate::python::format::Spec;
use crate::python::numbers::{self, Number};
use crate::values::{Dynamic, Key, Result, as_text, check_length, formatted, read, repr, text, to_index, to_number};

/// What the fields of a template name.
pub(super) struct Fields<'a> {
    positional: &'a [Dynamic],
    named: &'a Dynamic,
    /// How many fields have had no name, and whether any has had a number.
    unnamed: usize,
    is_numbered: bool,
}

/// Where the first of `ends` is that is outside any pair of `open` and `close`.
fn find_outside(text: &str, ends: &[char], [open, close]: [char; 2]) -> Option<usize> {
    let mut depth = 0;
    text.find(|character| {
        let is_end = depth == 0 && ends.contains(&character);
        depth += i32::from(character == open) - i32::from(character == close);
        is_end
    })
}

fn converted(value: &Dynamic, conversion: &str) -> Result<String> {
    let escaped = |character: char| match u32::from(character) {
        ..0x80 => character.to_string(),
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x1_0000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    match conversion {
        "s" => text(value),
        "r" => repr(value),
        "a" => Ok(repr(value)?.chars().map(escaped).collect()),
        _ => fail!("`!{conversion}` is no conversion; there are `!s`, `!r` and `!a`"),
    }
}

impl Fields<'_> {
    pub fn fill(template: &str, positional: &[Dynamic], named: &Dynamic) -> Result<String> {
        Fields { positional, named, unnamed: 0, is_numbered: false }.expand(template, 2)
    }

    /// A spec may have fields of its own, as long as `levels` remain.
    fn expand(&mut self, mut template: &str, levels: u8) -> Result<String> {
        let mut result = String::new();
        while let Some(at) = template.find(['{', '}']) {
            let (brace, rest) = template[at..].split_at(1);
            result += &template[..at];
            if let Some(after) = rest.strip_prefix(brace) {
                result += brace;
                template = after;
                continue;
            }
            let Some(end) = find_outside(rest, &['}'], ['{', '}']).filter(|_| brace == "{" && levels > 0) else {
                fail!("the template has a `{brace}` that is no part of a field; write `{brace}{brace}` for a brace");
            };
            result += &self.field(&rest[..end], levels)?;
            check_length(Some(result.len()))?;
            template = &rest[end + 1..];
        }
        Ok(result + template)
    }

    /// `name.attribute[key]!conversion:spec`
    fn field(&mut self, field: &str, levels: u8) -> Result<String> {
        let (path, rest) = field.split_at(find_outside(field, &['!', ':'], ['[', ']']).unwrap_or(field.len()));
        let (conversion, spec) = rest.split_once(':').unwrap_or((rest, ""));
        let (name, mut steps) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let mut value = self.argument(name)?;
        while !steps.is_empty() {
            let key;
            (key, steps) = if let Some(rest) = steps.strip_prefix('.') {
                let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (Key::Attribute(name), after)
            } else if let Some((index, after)) = steps.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                (Key::Index(index.parse::<u32>().map_or_else(|_| index.into(), |index| i64::from(index).into())), after)
            } else {
                fail!("`{{{field}}}` is not a valid field");
            };
            value = read(&value, &key)?;
        }
        if let Some(conversion) = conversion.strip_prefix('!') {
            value = converted(&value, conversion)?.into();
        }
        formatted(&value, &self.expand(spec, levels - 1)?)
    }

    fn argument(&mut self, name: &str) -> Result {
        let position = match name.parse::<usize>() {
            Ok(position) => position,
            Err(_) if name.is_empty() => self.unnamed,
            Err(_) => return read(self.named, &Key::Index(name.into())),
        };
        self.unnamed += usize::from(name.is_empty());
        self.is_numbered |= !name.is_empty();
        if self.is_numbered && self.unnamed > 0 {
            fail!("a template numbers either all of its fields or none");
        }
        let given = || counted(self.positional.len(), "positional argument");
        self.positional
            .get(position)
            .cloned()
            .ok_or_else(|| fault!("the template has field {position}, but only {}", given()))
    }
}

fn take_while<'t>(rest: &mut &'t str, test: impl Fn(char) -> bool) -> &'t str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|character| !test(character)).unwrap_or(rest.len()));
    taken
}

/// A width or a precision, which `*` takes from the values.
fn take_count(rest: &mut &str, next: &mut dyn FnMut() -> Result) -> Result<i64> {
    if let Some(after) = rest.strip_prefix('*') {
        *rest = after;
        return to_index(&next()?, "what `*` stands for");
    }
    let digits = take_while(rest, |character| character.is_ascii_digit());
    Ok(if digits.is_empty() { 0 } else { digits.parse().unwrap_or(i64::MAX) })
}

/// One `%[flags][width][.precision]kind`, by way of the format spec that means the same.
fn percent_field(value: &Dynamic, flags: &str, width: i64, precision: Option<i64>, kind: char) -> Result<String> {
    let (is_left, width) = (flags.contains('-') || width < 0, width.unsigned_abs());
    let aligned = |text: &str| Ok(Spec::parse(&format!("{}{width}", if is_left { " <" } else { " >" }))?.text(text)?);
    let sign = ["+", " "].into_iter().find(|sign| flags.contains(sign)).unwrap_or("");
    let mut spec = format!("{sign}{}", if flags.contains('#') { "#" } else { "" });
    let zeros = if flags.contains('0') && !is_left { width } else { 0 };
    let number = || to_number(value, &format!("the value for `%{kind}`"));
    aligned(&match kind {
        's' | 'r' | 'a' => {
            let most = precision.map_or(usize::MAX, |most| most.max(0) as usize);
            converted(value, &kind.to_string())?.chars().take(most).collect()
        }
        'c' => as_text(value)
            .filter(|text| text.count() == 1)
            .map_or_else(|| formatted(value, "c"), |c| Ok(c.to_string()))?,
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
            _ = write!(spec, "0{zeros}.{}{kind}", precision.unwrap_or(6).max(0));
            Spec::parse(&spec)?.float(number()?.to_f64())?
        }
        'd' | 'i' | 'u' | 'o' | 'x' | 'X' => {
            let (whole, kind) = match (number()?, kind) {
                (Number::Int(whole), 'o' | 'x' | 'X') => (whole, kind),
                (Number::Float(_), 'o' | 'x' | 'X') => fail!("`%{kind}` takes an integer, not a float"),
                (Number::Int(whole), _) => (whole, 'd'),
                (Number::Float(float), _) => (numbers::truncate(float)?, 'd'),
            };
            // A precision is the least number of digits.
            let head = u64::from(whole < 0 || !sign.is_empty()) + 2 * u64::from(flags.contains('#') && kind != 'd');
            _ = write!(spec, "0{}{kind}", zeros.max(precision.unwrap_or(0).max(0) as u64 + head));
            Spec::parse(&spec)?.int(whole)?
        }
        _ => fail!("`%{kind}` is no format; write `%%` for a percent sign"),
    })
}

/// `template % operand`, where a tuple is several values.
pub(in crate::values) fn percent(mut template: &str, operand: &Dynamic) -> Result<String> {
    operand.note_read();
    let several = operand.as_list().filter(|items| items.is_tuple());
    let mut values = several.map_or(std::slice::from_ref(operand), |items| &items[..]).iter();
    let mut next =
        || values.next().cloned().ok_or_else(|| fault!("the template has more fields than `%` was given values"));
    let (mut result, mut has_keys) = (String::new(), false);
    while let Some((before, mut rest)) = template.split_once('%') {
        result += before;
        let mut keyed = None;
        if let Some((key, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            (keyed, rest, has_keys) = (Some(read(operand, &Key::Index(key.into()))?), after, true);
        }
        let flags = take_while(&mut rest, |character| "-+ #0".contains(character));
        let (width, mut precision) = (take_count(&mut rest, &mut next)?, None);
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            precision = Some(take_count(&mut rest, &mut next)?);
        }
        let mut characters = rest.trim_start_matches(['h', 'l', 'L']).chars();
        result +=
            &match characters.next().ok_or_else(|| fault!("the template ends in a `%`; write `%%` for that sign"))? {
                '%' => "%".into(),
                kind => percent_field(&keyed.map_or_else(&mut next, Ok)?, flags, width, precision, kind)?,
            };
        check_length(Some(result.len()))?;
        template = characters.as_str();
    }
    if !has_keys && values.next().is_some() {
        fail!("`%` was given more values than the template has fields");
    }
    Ok(result + template)
}
