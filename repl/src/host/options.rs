//! A script's `--name value` options.

use parking_lot::Mutex;

use crate::fault::{fail, fault, suggestion};
use crate::python::numbers::{parse_float, parse_int};
use crate::syntax::OptionText;
use crate::values::{self, Array, Dynamic, Result};

pub(crate) struct Options {
    /// Each option with its value, if it has one. The last of a name wins.
    given: Vec<(String, Option<String>)>,
    /// The first word that is neither an option nor its value.
    stray: Option<String>,
    /// The names that the script has asked for so far.
    asked: Mutex<Vec<String>>,
}

/// `batch_size` and `batch-size` are one name.
fn canonical(name: &str) -> String {
    name.replace('_', "-")
}

impl Options {
    pub fn new(words: &[String]) -> Self {
        let (mut given, mut stray) = (Vec::new(), None);
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            match word.strip_prefix("--").map(|option| option.split_once('=').ok_or(option)) {
                Some(Ok((name, value))) => given.push((canonical(name), Some(value.to_owned()))),
                Some(Err(name)) => {
                    given.push((canonical(name), words.next_if(|next| !next.starts_with("--")).cloned()))
                }
                None => _ = stray.get_or_insert_with(|| word.clone()),
            }
        }
        Self { given, stray, asked: Mutex::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty() && self.stray.is_none()
    }

    /// Whether `--help` or `-h` is among the words.
    pub fn asks_for_help(&self) -> bool {
        self.given.iter().any(|(name, _)| name == "help") || self.stray.as_deref() == Some("-h")
    }

    /// Refuses words that are not options.
    pub fn check_form(&self) -> Result<()> {
        match &self.stray {
            Some(word) => fail!("unexpected argument `{word}`; a script's options are written `--name value`"),
            None => Ok(()),
        }
    }

    /// Refuses options that are neither in `declared` nor asked for so far.
    pub fn check_names(&self, declared: &[String]) -> Result<()> {
        let mut known: Vec<String> =
            declared.iter().chain(&*self.asked.lock()).map(|name| format!("--{}", canonical(name))).collect();
        known.sort();
        known.dedup();
        let mut given = self.given.iter().map(|(name, _)| format!("--{name}"));
        let Some(unknown) = given.find(|name| !known.contains(name)) else { return Ok(()) };
        if known.is_empty() {
            fail!("unknown option `{unknown}`; this script takes no options");
        }
        fail!("unknown option `{unknown}`{}\nthis script takes {}", suggestion(&unknown, &known), known.join(", "))
    }

    /// The option's value, in the type of its default. Without a default the option is required.
    pub fn value(&self, name: &str, default: Option<Dynamic>) -> Result {
        let name = canonical(name);
        let mut asked = self.asked.lock();
        if !asked.contains(&name) {
            asked.push(name.clone());
        }
        drop(asked);
        let Some((_, text)) = self.given.iter().rfind(|(given, _)| *given == name) else {
            return default.ok_or_else(|| fault!("the option `--{name}` is required"));
        };
        match (text, default.unwrap_or_default()) {
            (None, default) if default.is_bool() => Ok(true.into()),
            (None, _) => fail!("the option `--{name}` needs a value"),
            (Some(text), default) => parse_like(text, &default).map_err(|wanted| {
                fault!("the option `--{name}` takes {wanted}, like its default, but was given `{text}`")
            }),
        }
    }
}

/// A table of options, for `--help`.
pub(crate) fn listing(options: &[OptionText]) -> String {
    let mut rows: Vec<(String, String)> = Vec::new();
    for OptionText { name, default, help } in options {
        let name = format!("--{}", canonical(name));
        let default = default.as_ref().map_or("required".into(), |default| format!("default: {default}"));
        if rows.iter().all(|(earlier, _)| *earlier != name) {
            rows.push((name, help.as_ref().map_or(default.clone(), |help| format!("{help} ({default})"))));
        }
    }
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(name, meaning)| format!("  {name:width$}  {meaning}\n")).collect()
}

/// Reads `text` as a value of `example`'s type, or says what was wanted.
fn parse_like(text: &str, example: &Dynamic) -> std::result::Result<Dynamic, String> {
    if example.is_bool() {
        match text.to_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(true.into()),
            "false" | "no" | "0" => Ok(false.into()),
            _ => Err("true or false".into()),
        }
    } else if example.is_int() {
        parse_int(text).map(Dynamic::from).ok_or_else(|| "an integer".into())
    } else if example.is_float() {
        parse_float(text).map(Dynamic::from).ok_or_else(|| "a number".into())
    } else if let Some(items) = example.as_list() {
        let item = items.first().cloned().unwrap_or_default();
        let parts = text.split(',').filter(|part| !part.is_empty());
        let parsed: std::result::Result<Array, _> = parts.map(|part| parse_like(part.trim(), &item)).collect();
        parsed.map(Dynamic::from).map_err(|wanted| format!("values with commas between, each {wanted}"))
    } else if example.is_string() || example.is_char() || example.is_unit() {
        Ok(text.into())
    } else {
        values::parse_like(text, example).ok_or_else(|| format!("a {}", values::type_name(example)))
    }
}
