//! The handle of a collective that may still be running.

use super::backend::Pending;
use crate::base::Result;

/// A collective that has been started. On a card it runs on a stream of its own, beside whatever is queued meanwhile.
///
/// Leave its tensors alone until [`Work::wait`]. Dropping the handle waits too.
#[derive(Default)]
#[must_use = "call wait() before using the tensors"]
pub struct Work(pub(super) Option<Box<dyn Pending>>);

impl Work {
    /// Makes the work that is queued from now on wait for the collective. The host goes on at once.
    pub fn wait(mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), |mut pending| pending.wait())
    }

    /// Whether the collective has finished.
    pub fn is_completed(&self) -> Result<bool> {
        self.0.as_ref().map_or(Ok(true), |pending| pending.is_completed())
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        // A card that has failed says so again at its next use.
        _ = self.0.take().map(|mut pending| pending.wait());
    }
}
