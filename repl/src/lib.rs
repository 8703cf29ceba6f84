//! The script language of mindtorch: [Rhai](https://rhai.rs) with PyTorch's library and Python's numbers.
//!
//! ```
//! use mindtorch_repl::{Interpreter, Settings};
//!
//! let mut interpreter = Interpreter::new(Settings::default());
//! interpreter.run_script("example", "let x = torch.ones(2, 3); print(x[:, 1:].sum());")?;
//! # Ok::<(), mindtorch_repl::Error>(())
//! ```

// A module uses only those above it.
mod syntax;

mod python;

mod fault;

mod charts;

mod signals;

mod console;

mod stdlib;

mod tools;

mod values;

mod host;

mod builtins;

mod examples;

mod runtime;

mod error;
mod interpreter;

mod assist;
#[cfg(feature = "mpi")]
mod mpi;

#[cfg(feature = "mpi")]
pub use self::mpi::init_mpi;
pub use charts::Picture;
pub use console::{Console, Progress};
pub use error::{Error, ErrorKind};
pub use host::Settings;
pub use interpreter::{Interpreter, is_incomplete};

/// What this package's binary needs and users do not. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::assist::{Recording, check_syntax, complete, signatures, variables};
    pub use crate::builtins::builtin_signatures;
    pub use crate::examples::{example_path, examples};
    pub use crate::runtime::set_stack_probe;
    pub use crate::syntax::KEYWORDS;
    pub use crate::tools::{FAMILIES, in_bytes};
    pub use crate::values::extend_library;
}
