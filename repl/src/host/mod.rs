//! What a running script can reach of the world: output, options and the interrupt flag.

mod options;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use options::{Options, listing};
use parking_lot::Mutex;

use crate::console::{Console, StandardStreams, User, strict_error};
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
    /// Whether every warning is an error.
    pub strict: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            console: Arc::new(StandardStreams),
            arguments: Vec::new(),
            interrupt: Arc::default(),
            stack_size: 1 << 20,
            strict: false,
        }
    }
}

pub(crate) struct Host {
    pub user: User,
    pub options: Options,
    pub stack_size: usize,
    /// The places that [`Host::warn_once`] has warned of. They keep their sources, and so their addresses.
    warned: Mutex<HashSet<Location>>,
}

impl Host {
    pub fn new(Settings { console, arguments, interrupt, stack_size, strict }: Settings) -> Self {
        let user = User { console, interrupt, is_strict: strict };
        Self { user, options: Options::new(&arguments), stack_size, warned: Mutex::default() }
    }

    pub fn print(&self, text: &str) -> Result<()> {
        self.user.print(text)
    }

    /// For a strict user it fails instead, and the caller adds the place.
    pub fn warn(&self, message: &str, location: &Location) -> Result<()> {
        if self.user.is_strict {
            return Err(strict_error(message));
        }
        self.user.console.warn(&format!("{message}\n  --> {location}\n{}", location.excerpt()));
        Ok(())
    }

    /// As `warn`, unless the code at `cause` has drawn a warning before.
    pub fn warn_once(&self, cause: &Location, location: &Location, message: impl FnOnce() -> String) -> Result<()> {
        let is_new = self.user.is_strict || self.warned.lock().insert(cause.clone());
        if is_new { self.warn(&message(), location) } else { Ok(()) }
    }

    #[inline]
    pub fn check_interrupt(&self) -> Result<()> {
        self.user.check_interrupt()
    }
}
