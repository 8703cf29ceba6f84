//! Runs a chat template as transformers' Jinja environment does.

use std::fmt::Write;
use std::sync::Arc;

use mindtorch::internal::error;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, Error, ErrorKind, Value};
use parking_lot::Mutex;
use serde_json::Value as Json;

/// Noncharacters that stand around the output of a `{% generation %}` block.
pub(super) const ANSWER_MARKS: [char; 2] = ['\u{fdd0}', '\u{fdd1}'];
/// The instructions that a template may run for one conversation.
const FUEL: u64 = 50_000_000;

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::from),
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(from_json).collect(),
        Json::Object(entries) => Value::from_pairs(entries.iter().map(|(key, item)| (key, from_json(item)))),
    }
}

/// The arguments of Python's `json.dumps`. Models were trained on its spacing, which Jinja's own filter does not have.
struct Dump {
    ensure_ascii: bool,
    indent: Option<usize>,
    separators: [String; 2],
    sort_keys: bool,
}

impl Dump {
    fn quoted(&self, text: &str) -> String {
        let escaped = |c: char| match c.is_ascii() || !self.ensure_ascii {
            true => c.to_string(),
            false => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        };
        Json::from(text).to_string().chars().map(escaped).collect()
    }

    fn text(&self, value: &Value, depth: usize) -> Result<String, Error> {
        let (brackets, items): (_, Result<Vec<String>, Error>) = match value.kind() {
            _ if depth > 200 => return Err(failure("tojson was given a value that holds itself")),
            ValueKind::None => return Ok("null".into()),
            ValueKind::Bool => return Ok(value.is_true().to_string()),
            ValueKind::Number if value.is_integer() => return Ok(value.to_string()),
            ValueKind::Number => return Ok(mindtorch::Value::Float(f64::try_from(value.clone())?).to_string()),
            ValueKind::String => return Ok(self.quoted(&value.to_string())),
            ValueKind::Seq | ValueKind::Iterable => {
                (['[', ']'], value.try_iter()?.map(|item| self.text(&item, depth + 1)).collect())
            }
            ValueKind::Map => {
                let mut keys: Vec<Value> = value.try_iter()?.collect();
                if self.sort_keys {
                    keys.sort();
                }
                let entry = |key: &Value| {
                    Ok(self.quoted(&key.to_string())
                        + &self.separators[1]
                        + &self.text(&value.get_item(key)?, depth + 1)?)
                };
                (['{', '}'], keys.iter().map(entry).collect())
            }
            kind => return Err(failure(format!("tojson was given something {kind}"))),
        };
        let items = items?;
        let indent = self.indent.filter(|_| !items.is_empty());
        let line = |depth| indent.map(|width| format!("\n{}", " ".repeat(width.min(100) * depth))).unwrap_or_default();
        let joined = items.join(&format!("{}{}", self.separators[0], line(depth + 1)));
        Ok(format!("{}{}{joined}{}{}", brackets[0], line(depth + 1), line(depth), brackets[1]))
    }
}

fn tojson(value: &Value, options: Kwargs) -> Result<String, Error> {
    let flag = |name| options.get::<Option<bool>>(name).map(Option::unwrap_or_default);
    let indent: Option<usize> = options.get("indent")?;
    let separators = match options.get::<Option<Vec<String>>>("separators")? {
        Some(given) => given.try_into().map_err(|_| failure("tojson takes two separators"))?,
        None => [if indent.is_some() { "," } else { ", " }.into(), ": ".into()],
    };
    let dump = Dump { ensure_ascii: flag("ensure_ascii")?, indent, separators, sort_keys: flag("sort_keys")? };
    options.assert_all_used()?;
    dump.text(value, 0)
}

fn strftime_now(format: &str) -> Result<String, Error> {
    let mut text = String::new();
    write!(text, "{}", chrono::Local::now().format(format))
        .map_err(|_| failure(format!("{format:?} is not a format of time")))?;
    Ok(text)
}

/// Rewrites transformers' `{% generation %}` blocks as filters, and says whether there were any.
fn with_generation_filters(source: &str) -> (String, bool) {
    let rewrite = |piece: &str| {
        let tag =
            piece.split_once("%}").map(|(tag, _)| tag.trim_matches(|c: char| c.is_whitespace() || "-+".contains(c)));
        match tag {
            Some("generation") => piece.replacen("generation", "filter generation", 1),
            Some("endgeneration") => piece.replacen("endgeneration", "endfilter", 1),
            _ => piece.into(),
        }
    };
    let rewritten = source.split("{%").map(rewrite).collect::<Vec<_>>().join("{%");
    let has_blocks = rewritten != source;
    (rewritten, has_blocks)
}

pub(super) struct Template {
    source: String,
    environment: Environment<'static>,
    pub has_generation_blocks: bool,
}

fn failed(cause: Error) -> mindtorch::Error {
    let line = cause.line().map(|line| format!(" at its line {line}")).unwrap_or_default();
    error!(
        Argument,
        "the chat template failed{line}: {}",
        cause.detail().map_or_else(|| cause.kind().to_string(), String::from)
    )
}

impl Template {
    /// The last one is kept, since a data set renders it many times.
    pub(super) fn compiled(source: &str) -> mindtorch::Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<Template>>> = Mutex::new(None);
        let mut last = LAST.lock();
        if let Some(template) = last.as_ref().filter(|template| template.source == source) {
            return Ok(template.clone());
        }
        Ok(last.insert(Arc::new(Self::new(source).map_err(failed)?)).clone())
    }

    fn new(source: &str) -> Result<Self, Error> {
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_fuel(Some(FUEL));
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        // As in Python, None cannot be looped over, and texts and dicts are sequences.
        let is_sequence = |value: &Value| {
            matches!(value.kind(), ValueKind::Seq | ValueKind::Map | ValueKind::String | ValueKind::Undefined)
        };
        environment.add_test("sequence", move |value: &Value| {
            is_sequence(value) || (value.kind() == ValueKind::Iterable && value.len().is_some())
        });
        environment
            .add_test("iterable", move |value: &Value| is_sequence(value) || value.kind() == ValueKind::Iterable);
        environment.add_filter("tojson", tojson);
        environment.add_filter("generation", |text: &str| format!("{}{text}{}", ANSWER_MARKS[0], ANSWER_MARKS[1]));
        environment.add_function("strftime_now", strftime_now);
        environment.add_function("raise_exception", |message: String| Err::<(), _>(failure(message)));
        let (text, has_generation_blocks) = with_generation_filters(&source.replace("\r\n", "\n"));
        environment.add_template_owned("chat", text)?;
        Ok(Self { source: source.into(), environment, has_generation_blocks })
    }

    pub(super) fn render(&self, variables: &Json) -> mindtorch::Result<String> {
        self.environment.get_template("chat").and_then(|template| template.render(from_json(variables))).map_err(failed)
    }
}
