//! Where a script's output goes, and how the library's functions find that.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::charts::Picture;
use crate::fault::{Cause, Fault, Result};
use crate::signals;

/// Where a script's output goes.
pub trait Console: Send + Sync {
    /// Shows what a script prints. `text` includes its line break.
    ///
    /// # Errors
    /// An error stops the script, and `try` cannot catch it.
    fn print(&self, text: &str) -> io::Result<()>;

    /// Shows a warning, which has no line break at its end.
    fn warn(&self, text: &str);

    /// Shows a plot or an image. By default, prints it in characters.
    ///
    /// # Errors
    /// As for [`Console::print`].
    fn show(&self, picture: &Picture) -> io::Result<()> {
        self.print(&picture.to_text(80, false))
    }

    /// Shows how far a loop or a download has come, in place of the last report. By default, does nothing.
    fn progress(&self, _report: &Progress) {}
}

/// The state of a progress bar.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is in progress. It may be empty.
    pub label: String,
    /// From 0 to 1, if the total is known.
    pub share: Option<f64>,
    /// The count, the rate, the time left and the latest loss.
    pub details: String,
    /// Whether this is the bar's last report.
    pub is_finished: bool,
}

pub(crate) struct StandardStreams;

impl Console for StandardStreams {
    fn print(&self, text: &str) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(text.as_bytes())?;
        out.flush()
    }

    fn warn(&self, text: &str) {
        // There is nowhere left to report a failure to warn.
        _ = writeln!(io::stderr(), "warning: {text}");
    }
}

/// An interpreter's lines to its user.
#[derive(Clone)]
pub(crate) struct User {
    pub console: Arc<dyn Console>,
    pub interrupt: Arc<AtomicBool>,
    /// Every warning is an error.
    pub is_strict: bool,
}

thread_local! {
    static CURRENT: RefCell<Option<User>> = const { RefCell::new(None) };
    static WANTS_ATTENTION: Cell<bool> = const { Cell::new(false) };
    /// A warning of the library's that has yet to become an error.
    static HELD_WARNING: RefCell<Option<String>> = const { RefCell::new(None) };
    static UNPLACED_WARNING: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Asks the script that this thread is running to look, after its current operation, for what has been left for it.
pub(crate) fn request_attention() {
    WANTS_ATTENTION.set(true);
}

/// Has the running script warn, once for the place of its current operation.
#[cold]
pub(crate) fn leave_warning(text: &'static str) {
    UNPLACED_WARNING.set(Some(text));
    request_attention();
}

/// What [`leave_warning`] has left.
pub(crate) fn take_warning() -> Option<&'static str> {
    UNPLACED_WARNING.take()
}

#[inline]
pub(crate) fn wants_attention() -> bool {
    WANTS_ATTENTION.get()
}

/// Answers [`request_attention`]. Fails if the library has warned a strict user.
pub(crate) fn give_attention() -> Result<()> {
    WANTS_ATTENTION.set(false);
    HELD_WARNING.take().map_or(Ok(()), |warning| Err(strict_error(&warning)))
}

pub(crate) fn strict_error(warning: &str) -> Fault {
    format!("{warning} (a warning, which `--strict` makes an error)").into()
}

/// A warning from code that cannot fail, and that does not know the script's line.
pub(crate) fn warn_current_user(text: &str) {
    let user = User::current();
    if user.is_strict {
        HELD_WARNING.set(Some(text.to_owned()));
        request_attention();
    } else {
        user.console.warn(text);
    }
}

/// Lets a long call of the library notice Ctrl-C.
fn check_current_user() -> mindtorch::Result<()> {
    let is_set = CURRENT.with_borrow(|user| user.as_ref().is_some_and(|user| user.interrupt.load(Ordering::Relaxed)));
    if is_set { Ok(User::current().check_interrupt()?) } else { Ok(()) }
}

fn output_failed(error: io::Error) -> Fault {
    let message = format!("cannot write the output: {error}");
    Fault::new(Cause::Output(Arc::new(error)), message)
}

impl User {
    /// The user of the script that this thread is running.
    pub fn current() -> Self {
        let nobody = || Self { console: Arc::new(StandardStreams), interrupt: Arc::default(), is_strict: false };
        CURRENT.with_borrow(Clone::clone).unwrap_or_else(nobody)
    }

    /// Makes this the current user, who also gets the library's warnings, while `run` lasts.
    pub fn attending<T>(&self, run: impl FnOnce() -> T) -> T {
        mindtorch::internal::set_warning_handler(warn_current_user);
        mindtorch::internal::set_interrupt_check(check_current_user);
        let previous = CURRENT.replace(Some(self.clone()));
        let result = run();
        if previous.is_none() {
            signals::restore_defaults();
        }
        CURRENT.set(previous);
        result
    }

    pub fn print(&self, text: &str) -> Result<()> {
        self.console.print(text).map_err(output_failed)
    }

    pub fn show(&self, picture: &Picture) -> Result<()> {
        self.console.show(picture).map_err(output_failed)
    }

    #[inline]
    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupt.load(Ordering::Relaxed) {
            self.interrupt.store(false, Ordering::Relaxed);
            return signals::deliver_pending();
        }
        Ok(())
    }
}
