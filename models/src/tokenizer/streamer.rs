//! Shows text while it is being generated.

use std::sync::Arc;

use mindtorch::internal::ensure;
use mindtorch::{ObjectType, Result, Tensor, Value};
use parking_lot::Mutex;

use super::AutoTokenizer;

#[derive(Default)]
struct Line {
    has_seen_prompt: bool,
    /// The ids since the last line break, which are decoded together because a token's text depends on its neighbours.
    ids: Vec<i64>,
    /// How many bytes of their text have been shown.
    shown: usize,
}

type Show = Box<dyn Fn(&str) -> Result<()> + Send + Sync>;

/// Takes the tokens of one sequence from `generate`, and passes on each piece of text once its characters are whole.
pub struct TextStreamer {
    tokenizer: Arc<AutoTokenizer>,
    skip_prompt: bool,
    skip_special_tokens: bool,
    show: Show,
    line: Mutex<Line>,
}

impl ObjectType for TextStreamer {
    fn type_name(&self) -> &'static str {
        "TextStreamer"
    }

    fn call_own_method(&self, name: &str, arguments: &[Value]) -> Result<Option<Value>> {
        match (name, arguments) {
            ("put", [Value::Tensor(ids)]) => self.put(ids)?,
            ("end", []) => self.end()?,
            _ => return Ok(None),
        }
        Ok(Some(Value::None))
    }
}

impl TextStreamer {
    /// A streamer that gives its text to `show`, the prompt and special tokens included.
    pub fn new(tokenizer: Arc<AutoTokenizer>, show: impl Fn(&str) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { tokenizer, skip_prompt: false, skip_special_tokens: false, show: Box::new(show), line: Mutex::default() }
    }

    crate::hub::setters! {
        skip_prompt: bool => skip_prompt;
        skip_special_tokens: bool => skip_special_tokens;
    }

    /// Takes the prompt, and after it each new token.
    pub fn put(&self, ids: &Tensor) -> Result<()> {
        let is_single = ids.dim() < 2 || ids.shape()[0] == 1;
        ensure!(is_single, Shape, "a TextStreamer shows one sequence, not a batch of {}", ids.shape()[0]);
        let mut line = self.line.lock();
        if !std::mem::replace(&mut line.has_seen_prompt, true) && self.skip_prompt {
            return Ok(());
        }
        line.ids.extend(ids.to_vec::<i64>()?);
        let text = self.decode(&line.ids)?;
        let whole = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        let fresh = whole.get(line.shown..).unwrap_or_default();
        line.shown += fresh.len();
        if text.ends_with('\n') {
            line.ids = line.ids[line.ids.len() - 1..].into();
            line.shown = self.decode(&line.ids)?.len();
        }
        drop(line);
        (self.show)(fresh)
    }

    /// Shows the rest and a line break, and gets ready for another prompt.
    pub fn end(&self) -> Result<()> {
        let line = std::mem::take(&mut *self.line.lock());
        (self.show)(&format!("{}\n", self.decode(&line.ids)?.get(line.shown..).unwrap_or_default()))
    }

    fn decode(&self, ids: &[i64]) -> Result<String> {
        self.tokenizer.decode_with(ids, self.skip_special_tokens, Some(false))
    }
}
