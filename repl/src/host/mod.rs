//! What a running script can reach of the world: output, options and the interrupt flag.

mod options;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use options::{Options, listing};

use crate::console::{Console, StandardStreams, User};
use crate::fault::Result;
use crate::syntax::Location;

/// How an [`Interpreter`](crate::Interpreter) is set up. Start from `Settings::default()`.
#[non_exhaustive]
pub struct Settings {
    /// By default, standard output and standard error.
    pub console: Arc<dyn Console>,
    /// Command-line words for `arg`, such as `["--epochs", "3"]`.
    pub arguments: Vec<String>,
    /// Setting this, from any thread, stops the running script. The interpreter clears it when it has stopped.
    pub interrupt: Arc<AtomicBool>,
    /// The bytes of stack that the running thread has free; deeper recursion is an error. By default 1 MiB.
    pub stack_size: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            console: Arc::new(StandardStreams),
            arguments: Vec::new(),
            interrupt: Arc::default(),
            stack_size: 1 << 20,
        }
    }
}

pub(crate) struct Host {
    pub user: User,
    pub options: Options,
    pub stack_size: usize,
}

impl Host {
    pub fn new(Settings { console, arguments, interrupt, stack_size }: Settings) -> Self {
        Self { user: User { console, interrupt }, options: Options::new(&arguments), stack_size }
    }

    pub fn print(&self, text: &str) -> Result<()> {
        self.user.print(text)
    }

    pub fn warn(&self, message: &str, location: &Location) {
        self.user.console.warn(&format!("{message}\n  --> {location}\n{}", location.excerpt()));
    }

    #[inline]
    pub fn check_interrupt(&self) -> Result<()> {
        self.user.check_interrupt()
    }
}
