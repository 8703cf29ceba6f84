//! Why a script stopped, and the calls it was in.

use std::fmt;
use std::sync::Arc;

use mindtorch::Value;

use crate::syntax::{Location, Name};

pub(crate) type Result<T> = std::result::Result<T, Fault>;

#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    cause: Cause,
    message: String,
    /// Innermost first.
    trace: Vec<Frame>,
}

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Failure,
    /// `throw`, with the value that `catch` receives.
    Thrown(Value),
    Interrupt,
    Exit(u8),
    /// Printing failed.
    Output(Arc<std::io::Error>),
}

/// One line of a call chain.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    pub location: Location,
    /// `None` at the top level.
    pub function: Option<Name>,
}

impl Fault {
    #[cold]
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self(Box::new(Details { cause, message: message.into(), trace: Vec::new() }))
    }

    /// Adds the place through which the fault passes on its way out.
    #[cold]
    pub fn through(mut self, frame: Frame) -> Self {
        self.0.trace.push(frame);
        self
    }

    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    pub fn trace(&self) -> &[Frame] {
        &self.0.trace
    }

    pub fn is_catchable(&self) -> bool {
        matches!(self.0.cause, Cause::Failure | Cause::Thrown(_))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Fault {}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::new(Cause::Failure, message)
    }
}

impl From<mindtorch::Error> for Fault {
    fn from(error: mindtorch::Error) -> Self {
        error.downcast_ref::<Self>().cloned().unwrap_or_else(|| error.to_string().into())
    }
}

impl From<Fault> for mindtorch::Error {
    fn from(fault: Fault) -> Self {
        Self::foreign(fault)
    }
}

/// Builds a [`Fault`] from a format string.
macro_rules! fault {
    ($($message:tt)+) => { $crate::fault::Fault::from(format!($($message)+)) };
}

/// Returns early with a [`Fault`].
macro_rules! fail {
    ($($message:tt)+) => { return Err($crate::fault::fault!($($message)+)) };
}

pub(crate) use {fail, fault};

/// `"; did you mean `name`?"` for the candidate nearest to `wrong`, or nothing if none is near.
pub(crate) fn suggestion(wrong: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lowercase = wrong.to_lowercase();
    let allowed = wrong.len().div_ceil(3).min(3).min(wrong.len().saturating_sub(1));
    let nearest = candidates
        .into_iter()
        .map(|candidate| candidate.as_ref().to_owned())
        .filter(|candidate| candidate != wrong && candidate.len().abs_diff(wrong.len()) <= allowed)
        .map(|candidate| {
            let distance = strsim::osa_distance(&lowercase, &candidate.to_lowercase());
            (distance, strsim::osa_distance(wrong, &candidate), candidate)
        })
        .min();
    match nearest {
        Some((distance, _, name)) if distance <= allowed => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}

/// `1 argument`, `2 arguments`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
