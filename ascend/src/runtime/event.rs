//! Events: points in a card's stream that can be waited for and timed.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Card, pool};
use crate::cann::sys;
use crate::cann::types::{EventStatus, RawEvent, Shared, Stream};
use crate::error::{Error, Result};

const CAPTURE_STREAM_PROGRESS: u32 = 0x2;
const TIME_LINE: u32 = 0x8;

/// A CANN event. Its card's context must be bound for every use, dropping included.
pub(super) struct Marker(Shared<RawEvent>);

impl Marker {
    pub fn new(timed: bool) -> Result<Self> {
        let mut event = RawEvent::NULL;
        // SAFETY: the pointer is to a live handle.
        unsafe {
            sys::aclrtCreateEventExWithFlag(&mut event, if timed { TIME_LINE } else { CAPTURE_STREAM_PROGRESS })
        }?;
        Ok(Self(Shared(event)))
    }

    pub fn record(&self, stream: Stream) -> Result<()> {
        // SAFETY: the event is alive, and this kind may be recorded again.
        unsafe { sys::aclrtRecordEvent(self.0.0, stream) }
    }

    pub fn is_complete(&self) -> Result<bool> {
        let mut status = EventStatus::NOT_READY;
        // SAFETY: the event is alive, and the pointer is to a live status.
        unsafe { sys::aclrtQueryEventStatus(self.0.0, &mut status) }?;
        Ok(status == EventStatus::COMPLETE)
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { sys::aclrtSynchronizeEvent(self.0.0) }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event is not used again; destroying a pending one is allowed.
        let _ = unsafe { sys::aclrtDestroyEvent(self.0.0) };
    }
}

/// A marker that its card owns, so that it goes when the card closes.
struct Recorded {
    marker: Weak<Marker>,
    card: Arc<Card>,
}

impl Recorded {
    fn new(card: &Arc<Card>, timed: bool) -> Result<Self> {
        let _bound = card.bind_afresh()?;
        let owned = Arc::new(Marker::new(timed)?);
        let marker = Arc::downgrade(&owned);
        card.events.lock().insert(marker.as_ptr().addr(), owned);
        Ok(Self { marker, card: card.clone() })
    }

    fn with<T>(&self, op: &'static str, action: impl FnOnce(&Marker) -> Result<T>) -> Result<T> {
        let act = || {
            let _bound = self.card.bind()?;
            let marker = self.marker.upgrade().ok_or(Error::ShutDown)?;
            action(&marker)
        };
        act().map_err(|cause| self.card.blame(op, cause))
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        if let Ok(_bound) = self.card.bind() {
            self.card.events.lock().remove(&self.marker.as_ptr().addr());
        }
    }
}

/// A point in a card's stream, as `torch.npu.Event`. It belongs to the card that is current when first recorded.
pub struct Event {
    timed: bool,
    recorded: Mutex<Option<Arc<Recorded>>>,
}

impl Event {
    /// An event that has not been recorded. [`Event::elapsed_time`] needs `enable_timing`.
    pub fn new(enable_timing: bool) -> Self {
        Self { timed: enable_timing, recorded: Mutex::new(None) }
    }

    /// Marks the end of the work queued so far.
    pub fn record(&self) -> mindtorch::Result<()> {
        let mut slot = self.recorded.lock();
        let recorded = match slot.clone() {
            Some(recorded) => recorded,
            None => {
                let card = pool::card(pool::current())?;
                Arc::new(Recorded::new(&card, self.timed).map_err(|cause| card.blame("Event.record", cause))?)
            }
        };
        recorded.with("Event.record", |marker| marker.record(recorded.card.queue()?.stream))?;
        *slot = Some(recorded);
        Ok(())
    }

    /// Whether the marked work has finished. True before the first [`Event::record`].
    pub fn query(&self) -> mindtorch::Result<bool> {
        Ok(self.recorded().map_or(Ok(true), |recorded| recorded.with("Event.query", Marker::is_complete))?)
    }

    /// Waits for the marked work.
    pub fn synchronize(&self) -> mindtorch::Result<()> {
        Ok(self.recorded().map_or(Ok(()), |recorded| recorded.with("Event.synchronize", Marker::wait))?)
    }

    /// The milliseconds from this event to `end`, after waiting for both.
    ///
    /// # Errors
    /// If either event lacks timing or has not been recorded, or they are on different cards.
    pub fn elapsed_time(&self, end: &Self) -> mindtorch::Result<f64> {
        let refuse = |need| Err(Error::Invalid(format!("elapsed_time needs two events {need}")).into());
        if !(self.timed && end.timed) {
            return refuse("made with enable_timing=True");
        }
        let (Some(start), Some(end)) = (self.recorded(), end.recorded()) else {
            return refuse("that have been recorded");
        };
        if start.card.index != end.card.index {
            return refuse("of the same card");
        }
        let mut milliseconds = 0.0;
        start.with("Event.elapsed_time", |marker| {
            let end = end.marker.upgrade().ok_or(Error::ShutDown)?;
            marker.wait()?;
            end.wait()?;
            // SAFETY: both events are alive and complete, and the pointer is to a live float.
            unsafe { sys::aclrtEventElapsedTime(&mut milliseconds, marker.0.0, end.0.0) }
        })?;
        Ok(milliseconds.into())
    }

    fn recorded(&self) -> Option<Arc<Recorded>> {
        self.recorded.lock().clone()
    }
}
