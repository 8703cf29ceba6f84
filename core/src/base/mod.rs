//! Plain values that everything else is described with.

mod device;
mod dtype;
mod element;
mod error;
mod hooks;
mod interrupt;
mod layout;
mod options;
mod random;
mod scalar;
mod shape;
mod tolerance;
mod trace;
mod twister;
mod warning;

pub use device::{Device, DeviceType};
pub use dtype::DType;
pub(crate) use dtype::{Arithmetic, Priority, result_type};
pub use element::Element;
pub(crate) use element::{Representation, with_element};
pub use error::{Error, ErrorKind, Result, bail, ensure, error, formatted_error, named};
pub use hooks::HookHandle;
pub(crate) use hooks::Hooks;
pub(crate) use interrupt::check_interrupt;
pub use interrupt::set_interrupt_check;
pub use layout::{Layout, MemoryFormat};
pub(crate) use options::options;
pub use random::{Generator, default_generator, manual_seed};
pub(crate) use random::{Stream, drawing_from};
pub use scalar::Scalar;
pub use shape::{Dims, Ints, MAX_RANK, Shape, wrap_dim, wrap_dims, wrap_index};
pub(crate) use shape::{SIZE_LIMIT_NOTE, size_limit_note};
pub use tolerance::Tolerance;
pub use trace::{Collection, Tracer, WeakLink};
pub use twister::Twister;
pub use warning::{set_warning_handler, warn, warn_once};
