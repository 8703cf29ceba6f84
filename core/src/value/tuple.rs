//! Tuples, which a script tells from lists and a Rust program does not.
//!
//! Rust programs match what is a tuple in Python, such as an LSTM's results or a checkpoint's `betas`, as a
//! [`Value::List`]. So the library makes a [`Value::Tuple`] only on a thread that is running a script.

use std::cell::Cell;

use super::Value;

thread_local! {
    static KEEPS_TUPLES: Cell<bool> = const { Cell::new(false) };
}

/// Has the library give tuples as [`Value::Tuple`] while `run` lasts.
pub fn keeping_tuples<T>(run: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            KEEPS_TUPLES.set(self.0);
        }
    }

    let _restore = Restore(KEEPS_TUPLES.replace(true));
    run()
}

pub(crate) fn is_running_script() -> bool {
    KEEPS_TUPLES.get()
}

impl Value {
    /// What is a tuple in Python: one for a script, and a list for a Rust program.
    #[doc(hidden)]
    pub fn tuple(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let items = items.into_iter().map(Into::into).collect();
        if KEEPS_TUPLES.get() { Self::Tuple(items) } else { Self::List(items) }
    }
}
