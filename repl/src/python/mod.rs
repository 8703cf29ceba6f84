//! Python's rules for numbers and text, on plain Rust values.

pub(crate) mod calendar;
pub(crate) mod format;
pub(crate) mod numbers;
pub(crate) mod slice;
pub(crate) mod text;

/// What went wrong, in words for the user.
pub(crate) type Result<T> = std::result::Result<T, String>;

/// The most elements that a script's array or text can be asked to grow to in one step.
pub(crate) const MAX_LENGTH: usize = 1 << 27;
