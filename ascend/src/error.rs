//! What can go wrong between mindtorch and a card.

use std::fmt;

use mindtorch::ErrorKind;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A failure inside the backend. Callers see it as a [`mindtorch::Error`].
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// There is no toolkit, or it sees no card. The text says what was looked for and where.
    #[error("no Ascend NPU is available: {0}. Run `mindtorch-repl doctor` for the fix")]
    Unavailable(String),

    #[error("there is no npu:{index}: this process sees {count} card(s), numbered from 0")]
    NoSuchCard { index: usize, count: usize },

    #[error("the installed CANN toolkit has no {0}")]
    MissingFunction(&'static str),

    #[error(transparent)]
    Cann(#[from] CannError),

    #[error(
        "out of memory: {requested} more bytes do not fit beside the {allocated} that tensors hold, even with the \
         cache released. Use a smaller batch or drop tensors ({cause})"
    )]
    OutOfMemory { requested: usize, allocated: usize, cause: CannError },

    #[error("{op} was given the index {index}, which is out of range for a dimension of size {size}")]
    WrongIndex { op: &'static str, index: i64, size: usize },

    /// Queued work has failed, so whatever is on the card may be wrong.
    #[error("the card takes no more work until the program is restarted, because of an earlier failure: {0}")]
    Stopped(Box<Error>),

    #[error("the Ascend backend has been shut down")]
    ShutDown,

    /// It would happen once, and not in each replay.
    #[error("{0} is not possible while a graph is being captured; do it before the capture, or between replays")]
    Capturing(&'static str),

    /// Why a kernel declines. It has written nothing that the caller can see.
    #[error("{0}")]
    Unsupported(&'static str),

    /// A shortcut does not apply, which is no reason worth reporting if the general way declines too.
    #[error("its direct form does not apply")]
    NotApplicable,

    /// The single-op engine has no model for an op, or no folder of models works.
    #[error("{0}")]
    MissingModel(String),

    /// A setting or an argument is invalid.
    #[error("{0}")]
    Invalid(String),

    #[error(transparent)]
    Core(#[from] mindtorch::Error),

    /// Another error, with the op and the card it happened on.
    #[error("on {card}, {cause}")]
    During { op: &'static str, card: String, cause: Box<Error> },
}

impl Error {
    /// The status code that CANN returned, if it is CANN that failed.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Cann(cause) => cause.code,
            _ => None,
        }
    }

    /// Whether there is no such kernel, so that another way may be tried.
    pub fn is_decline(&self) -> bool {
        matches!(self, Self::Unsupported(_) | Self::NotApplicable | Self::MissingFunction(_))
            || self.first_phase_code().is_some_and(crate::codes::is_missing_kernel)
    }

    /// The code, if an operator failed before it queued anything. In the second phase, some of its kernels may have run.
    pub fn first_phase_code(&self) -> Option<i32> {
        self.code().filter(|_| matches!(self, Self::Cann(cause) if cause.function.ends_with("GetWorkspaceSize")))
    }

    pub fn is_kernel_fault(&self) -> bool {
        self.code().is_some_and(crate::codes::is_kernel_fault)
    }

    fn kind(&self) -> ErrorKind {
        match self {
            Self::Unavailable(_) | Self::NoSuchCard { .. } => ErrorKind::Device,
            Self::MissingFunction(_) | Self::Cann(_) | Self::Stopped(_) => ErrorKind::Backend,
            Self::WrongIndex { .. } => ErrorKind::Index,
            Self::OutOfMemory { .. } => ErrorKind::OutOfMemory,
            Self::Unsupported(_) | Self::NotApplicable | Self::MissingModel(_) => ErrorKind::Unsupported,
            Self::Invalid(_) | Self::ShutDown | Self::Capturing(_) => ErrorKind::Argument,
            Self::Core(error) => error.kind(),
            Self::During { cause, .. } => cause.kind(),
        }
    }
}

impl From<Error> for mindtorch::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Core(error) => error,
            Error::During { op, .. } => Self::new(error.kind(), error.to_string()).in_op(op),
            _ => Self::new(error.kind(), error.to_string()),
        }
    }
}

/// Trying a second way when the first has no kernel. Any other failure stands.
pub(crate) trait OrInstead: Sized {
    fn or_instead(self, other: impl FnOnce() -> Self) -> Self;
}

impl<T> OrInstead for Result<T> {
    #[inline]
    fn or_instead(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Err(Error::NotApplicable) => other(),
            // When both decline, the first reason is the one to fix.
            Err(first) if first.is_decline() => {
                other().map_err(|second| if second.is_decline() { first } else { second })
            }
            outcome => outcome,
        }
    }
}

/// A failed call into CANN.
#[derive(Clone, Debug)]
pub(crate) struct CannError {
    pub function: &'static str,
    /// Its status code; none for a constructor that returned null.
    pub code: Option<i32>,
    /// CANN's own explanation, which may be empty.
    pub message: String,
}

impl std::error::Error for CannError {}

impl fmt::Display for CannError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(f, "{} failed with {code} ({})", self.function, crate::codes::meaning(code))?,
            None => write!(f, "{} failed and returned null", self.function)?,
        }
        if !self.message.is_empty() {
            write!(f, ". CANN says: {}", self.message.trim_end_matches('.'))?;
        }
        match self.code.and_then(crate::codes::remedy) {
            Some(remedy) => write!(f, ". {remedy}"),
            None => Ok(()),
        }
    }
}
