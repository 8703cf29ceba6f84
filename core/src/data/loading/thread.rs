//! A thread that runs a loader's tasks in order, and ends with its handle.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::base::{Result, bail, check_interrupt, ensure};

/// How long a wait goes without looking for Ctrl-C.
const NAP: Duration = Duration::from_millis(20);

thread_local! {
    static IS_DISMISSED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Comes between samples. It fails once nobody wants the batch any more.
pub(super) fn check_wanted() -> Result<()> {
    let is_dismissed = IS_DISMISSED.with(|flag| flag.get().is_some_and(|flag| flag.load(Relaxed)));
    ensure!(!is_dismissed, Argument, "the epoch has been abandoned");
    check_interrupt()
}

type Task = Box<dyn FnOnce() + Send>;

pub(super) struct Thread {
    running: Option<(Sender<Task>, JoinHandle<()>)>,
    is_dismissed: Arc<AtomicBool>,
}

/// What a task will give.
pub(super) struct Promise<T>(Receiver<thread::Result<T>>);

impl Thread {
    /// `None` if there are no threads, or if one would not see this thread's files.
    pub fn start(id: usize) -> Option<Self> {
        if cfg!(target_family = "wasm") || !crate::io::files::file_system().is_disk() {
            return None;
        }
        let ((tasks, queue), is_dismissed) = (channel::<Task>(), Arc::new(AtomicBool::new(false)));
        let flag = Arc::clone(&is_dismissed);
        let serve = move || {
            IS_DISMISSED.with(|own| _ = own.set(flag));
            crate::cpu::pool::work_alone();
            queue.iter().take_while(|_| check_wanted().is_ok()).for_each(|task| task());
        };
        let handle = thread::Builder::new().name(format!("loader-{id}")).spawn(serve).ok()?;
        Some(Self { running: Some((tasks, handle)), is_dismissed })
    }

    pub fn submit<T: Send + 'static>(&self, task: impl FnOnce() -> T + Send + 'static) -> Promise<T> {
        let (result, promise) = channel();
        if let Some((tasks, _)) = &self.running {
            _ = tasks.send(Box::new(move || _ = result.send(catch_unwind(AssertUnwindSafe(task)))));
        }
        Promise(promise)
    }

    /// Has it stop at its next sample, without waiting for that.
    pub fn dismiss(&self) {
        self.is_dismissed.store(true, Relaxed);
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.dismiss();
        if let Some((tasks, handle)) = self.running.take() {
            drop(tasks);
            _ = handle.join();
        }
    }
}

impl<T> Promise<T> {
    /// Passes on the task's panic. After an interrupt, it can be called again.
    pub fn wait(&self) -> Result<T> {
        loop {
            check_interrupt()?;
            match self.0.recv_timeout(NAP) {
                Ok(outcome) => return Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic))),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!(Backend, "a worker has ended before its batch was made"),
            }
        }
    }
}
