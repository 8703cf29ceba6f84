//! What SIGINT and SIGTERM do to the script that this thread is running.
//!
//! A signal only raises the interrupt flag. The script's handler runs when the interpreter next looks at that flag.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use mindtorch::{Object, Value};

use crate::fault::{Cause, Fault, Result};

pub(crate) const SIGINT: i64 = 2;
pub(crate) const SIGTERM: i64 = 15;

#[derive(Clone, Default)]
pub(crate) enum Handler {
    #[default]
    Default,
    Ignore,
    Function(Object),
}

#[derive(Default)]
struct Handlers {
    by_signal: BTreeMap<i64, Handler>,
    /// It is there while SIGTERM does not end the process.
    termination: Option<termination::Watch>,
}

thread_local! {
    static HANDLERS: RefCell<Handlers> = RefCell::default();
}

pub(crate) fn handler(signal: i64) -> Handler {
    HANDLERS.with_borrow(|handlers| handlers.by_signal.get(&signal).cloned().unwrap_or_default())
}

/// Gives the previous handler. `interrupt` is the flag that the script looks at.
pub(crate) fn set_handler(signal: i64, handler: Handler, interrupt: &Arc<AtomicBool>) -> std::io::Result<Handler> {
    HANDLERS.with_borrow_mut(|handlers| {
        match (signal, &handler, &handlers.termination) {
            (SIGTERM, Handler::Default, _) => handlers.termination = None,
            (SIGTERM, _, None) => handlers.termination = Some(termination::Watch::start(interrupt)?),
            _ => {}
        }
        Ok(handlers.by_signal.insert(signal, handler).unwrap_or_default())
    })
}

pub(crate) fn restore_defaults() {
    drop(HANDLERS.take());
}

/// Acts on the signal that raised the interrupt flag.
#[cold]
pub(crate) fn deliver_pending() -> Result<()> {
    let is_terminated =
        HANDLERS.with_borrow(|handlers| handlers.termination.as_ref().is_some_and(|watch| watch.take()));
    deliver(if is_terminated { SIGTERM } else { SIGINT })
}

pub(crate) fn deliver(signal: i64) -> Result<()> {
    match handler(signal) {
        Handler::Ignore => Ok(()),
        Handler::Function(function) => Ok(function.call(&[signal.into(), Value::None]).map(drop)?),
        Handler::Default if signal == SIGINT => Err(Fault::new(Cause::Interrupt, "interrupted")),
        Handler::Default => Err(Fault::new(Cause::Exit(128 + signal as u8), "terminated")),
    }
}

#[cfg(feature = "cli")]
mod termination {
    use std::io;
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::sync::{Arc, OnceLock};

    use signal_hook::consts::SIGTERM;
    use signal_hook::{SigId, flag, low_level};

    /// Whether SIGTERM ends the process. Once a signal has been caught, the system's own action cannot be put back.
    static IS_FATAL: OnceLock<Arc<AtomicBool>> = OnceLock::new();

    pub(super) struct Watch {
        has_come: Arc<AtomicBool>,
        actions: [SigId; 2],
    }

    impl Watch {
        pub fn start(interrupt: &Arc<AtomicBool>) -> io::Result<Self> {
            let has_come = Arc::default();
            // In this order, so that whoever sees the interrupt also sees its reason.
            let actions =
                [flag::register(SIGTERM, Arc::clone(&has_come))?, flag::register(SIGTERM, interrupt.clone())?];
            if IS_FATAL.get().is_none() {
                flag::register_conditional_default(SIGTERM, Arc::clone(IS_FATAL.get_or_init(Arc::default)))?;
            }
            set_fatal(false);
            Ok(Self { has_come, actions })
        }

        pub fn take(&self) -> bool {
            self.has_come.swap(false, Ordering::SeqCst)
        }
    }

    fn set_fatal(is_fatal: bool) {
        IS_FATAL.get().inspect(|flag| flag.store(is_fatal, Ordering::SeqCst));
    }

    impl Drop for Watch {
        fn drop(&mut self) {
            set_fatal(true);
            self.actions.into_iter().for_each(|action| _ = low_level::unregister(action));
        }
    }
}

/// The process's signals belong to the program that embeds the interpreter.
#[cfg(not(feature = "cli"))]
mod termination {
    pub(super) struct Watch;

    impl Watch {
        pub fn start(_: &std::sync::Arc<std::sync::atomic::AtomicBool>) -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn take(&self) -> bool {
            false
        }
    }
}
