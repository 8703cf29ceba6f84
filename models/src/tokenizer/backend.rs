//! Calls into the `tokenizers` crate, which panics on some damaged files.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use mindtorch::Result;
use mindtorch::internal::error;
use serde_json::{Value as Json, json};
use tokenizers::Tokenizer;

use crate::json::read_unmarked;

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic into an error. Its message would be printed before it is caught, so the hook passes over it.
fn caught<T>(call: impl FnOnce() -> tokenizers::Result<T>) -> tokenizers::Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    let before = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    IS_GUARDED.set(before);
    outcome.unwrap_or_else(|_| Err("its file is damaged".into()))
}

pub(super) fn guarded<T>(call: impl FnOnce() -> tokenizers::Result<T>) -> Result<T> {
    caught(call).map_err(|cause| error!(Argument, "the tokenizer failed: {cause}"))
}

/// Reads a `tokenizer.json`. Its padding and truncation are those of the last call before it was saved, so they are
/// switched off; what they say of the sides and the padding token comes back as settings.
pub(super) fn read(path: &Path) -> Result<(Tokenizer, Json)> {
    let bytes = read_unmarked(path)?;
    let mut tokenizer = caught(|| Tokenizer::from_bytes(&bytes)).map_err(|cause| {
        let cause =
            serde_json::from_slice::<Json>(&bytes).map_or_else(|syntax| syntax.to_string(), |_| cause.to_string());
        error!(Io, "{path:?} is not a tokenizer.json: {cause}")
    })?;
    let mut settings = json!({});
    if let Some(padding) = tokenizer.get_padding() {
        settings = json!({"padding_side": padding.direction.as_ref(), "pad_token": padding.pad_token});
    }
    if let Some(truncation) = tokenizer.get_truncation() {
        settings["truncation_side"] = truncation.direction.as_ref().into();
    }
    guarded(|| tokenizer.with_padding(None).with_truncation(None).map(drop))?;
    Ok((tokenizer, settings))
}
