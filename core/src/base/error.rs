//! The one error type of the library.

use std::fmt;
use std::sync::Arc;

/// What every fallible call returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes or strides do not fit the operation.
    Shape,
    /// A dtype does not fit the operation.
    DType,
    /// Operands are on different devices, or a device cannot be used.
    Device,
    /// An index, key or dimension is out of range.
    Index,
    /// An argument is missing, unknown, of the wrong type or outside its range.
    Argument,
    /// A gradient cannot be computed correctly.
    Autograd,
    /// The device has no way to run the operation.
    Unsupported,
    /// Memory could not be allocated.
    OutOfMemory,
    /// A file could not be read or written, or its content is damaged.
    Io,
    /// A device's driver or library failed.
    Backend,
    /// A callback failed with an error of its own; see [`Error::downcast_ref`].
    Foreign,
}

/// A failure, with its cause and the operation that met it.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    op: Option<&'static str>,
    message: String,
    foreign: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// Whether each enclosing op puts its own name in `op`.
    rising: bool,
    /// The innermost op, once an enclosing one has taken its place.
    step: Option<&'static str>,
}

impl Error {
    /// An error of the given kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, op: None, message: message.into(), foreign: None, rising: false, step: None }))
    }

    /// Carries a callback's own error through the library, unchanged.
    pub fn foreign(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut carrier = Self::new(ErrorKind::Foreign, error.to_string());
        carrier.0.foreign = Some(Arc::new(error));
        carrier
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The operation that failed, if the failure belongs to one.
    pub fn op(&self) -> Option<&str> {
        self.0.op
    }

    /// The error given to [`Error::foreign`], if it is a `T`.
    pub fn downcast_ref<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.0.foreign.as_deref()?.downcast_ref()
    }

    /// Names the operation that failed, unless an inner one is named already.
    #[must_use]
    #[cold]
    pub fn in_op(mut self, op: &'static str) -> Self {
        if self.0.rising {
            self.0.step = self.0.step.or(self.0.op.replace(op));
        } else if self.0.kind != ErrorKind::Foreign {
            self.0.op.get_or_insert(op);
        }
        self
    }

    /// Marks a refusal of devices, which says little of an inner op: the outermost one will be named, up to
    /// [`Error::in_users_call`].
    pub(crate) fn rising(mut self) -> Self {
        self.0.rising = true;
        self
    }

    /// As [`Error::in_op`], for what the user wrote: nothing around it is named instead.
    #[cold]
    pub(crate) fn in_users_call(mut self, name: &'static str) -> Self {
        // A name such as `__getitem__` stands for an operator, and the op inside has a better one.
        self.0.rising &= !name.starts_with("__");
        self = self.in_op(name);
        self.0.rising = false;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(op) = self.0.op {
            write!(f, "{op}: ")?;
        }
        f.write_str(&self.0.message)?;
        match (self.0.step, self.0.op) {
            (Some(step), Some(op)) if op.trim_end_matches('_') != step => write!(f, " (at its step {step})"),
            _ => Ok(()),
        }
    }
}

// `fn main() -> Result<()>` prints this form, so it reads as a sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.0.kind)
    }
}

impl std::error::Error for Error {}

impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

/// Builds an [`Error`] from a kind's name and a format string.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($kind:ident, $($message:tt)+) => {
        $crate::internal::formatted_error($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns early with an [`Error`].
#[doc(hidden)]
#[macro_export]
macro_rules! __bail {
    ($($error:tt)+) => {
        return Err($crate::__error!($($error)+))
    };
}

/// Returns early with an [`Error`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::__bail!($($error)+),
        }
    };
}

/// What `error!` calls, so that each of its many uses stays small.
#[cold]
#[inline(never)]
pub fn formatted_error(kind: ErrorKind, message: fmt::Arguments<'_>) -> Error {
    Error::new(kind, fmt::format(message))
}

pub use {__bail as bail, __ensure as ensure, __error as error};

/// Runs `body`, naming `op` in any error that names no operation yet.
#[inline]
pub fn named<T>(op: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    body().map_err(|error| error.in_op(op))
}
