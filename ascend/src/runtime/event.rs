//! Events: points in a card's stream that can be waited for and timed.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::capture::capturing;
use super::{Card, Stream, pool};
use crate::cann::sys;
use crate::cann::types::{EventStatus, RawEvent, Shared, Stream as RawStream};
use crate::error::{Error, Result};

/// What a marker is for, as CANN's flags.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// Only the host asks for it, so it takes none of the chip's events.
    Progress = 0x2,
    /// Streams can wait for it too.
    Order = 0x1,
    OrderAndTime = 0x9,
}

/// A CANN event. Its card's context must be bound for every use, dropping included.
pub(super) struct Marker(Shared<RawEvent>);

impl Marker {
    pub fn new(purpose: Purpose) -> Result<Self> {
        let mut event = RawEvent::NULL;
        // SAFETY: the pointer is to a live handle.
        unsafe { sys::aclrtCreateEventExWithFlag(&mut event, purpose as u32) }?;
        Ok(Self(Shared(event)))
    }

    pub fn record(&self, stream: RawStream) -> Result<()> {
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
    /// The graph in whose capture it was last recorded, or 0.
    graph: AtomicU32,
}

impl Recorded {
    fn new(card: &Arc<Card>, timed: bool) -> Result<Self> {
        let _bound = card.bind_afresh()?;
        let owned = Arc::new(Marker::new(if timed { Purpose::OrderAndTime } else { Purpose::Order })?);
        let marker = Arc::downgrade(&owned);
        card.events.lock().insert(marker.as_ptr().addr(), owned);
        Ok(Self { marker, card: card.clone(), graph: AtomicU32::new(0) })
    }

    fn with<T>(&self, op: &'static str, action: impl FnOnce(&Arc<Marker>) -> Result<T>) -> Result<T> {
        let act = || {
            let _bound = self.card.bind()?;
            let marker = self.marker.upgrade().ok_or(Error::ShutDown)?;
            action(&marker)
        };
        act().map_err(|cause| self.card.blame(op, cause))
    }

    /// The same for what the host asks, which captured work cannot answer.
    fn ask<T>(&self, op: &'static str, question: impl FnOnce(&Marker) -> Result<T>) -> Result<T> {
        self.with(op, |marker| {
            self.card.refuse_in_capture("asking whether an event has happened")?;
            self.require_graph(0)?;
            question(marker)
        })
    }

    fn require_graph(&self, graph: u32) -> Result<()> {
        if self.graph.load(Ordering::Relaxed) == graph {
            return Ok(());
        }
        Err(Error::Invalid("an event is recorded and waited for within one graph, or else outside all graphs".into()))
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        if let Ok(_bound) = self.card.bind() {
            self.card.events.lock().remove(&self.marker.as_ptr().addr());
        }
    }
}

/// A point in a card's stream, as `torch.npu.Event`. It belongs to the card on which it is first recorded.
pub struct Event {
    timed: bool,
    recorded: Mutex<Option<Arc<Recorded>>>,
}

impl Event {
    /// An event that has not been recorded. [`Event::elapsed_time`] needs `enable_timing`.
    pub fn new(enable_timing: bool) -> Self {
        Self { timed: enable_timing, recorded: Mutex::new(None) }
    }

    /// Marks the end of the work queued so far on its card's current stream.
    pub fn record(&self) -> mindtorch::Result<()> {
        let card = self.recorded().map_or_else(|| pool::card(pool::current()), |recorded| Ok(recorded.card.clone()))?;
        self.record_on(&Stream::current(&card))
    }

    /// Marks the end of the work queued so far on `stream`.
    pub fn record_on(&self, stream: &Stream) -> mindtorch::Result<()> {
        let (mut slot, card) = (self.recorded.lock(), stream.card());
        let recorded = match slot.clone() {
            Some(recorded) => recorded,
            None => Arc::new(Recorded::new(card, self.timed).map_err(|cause| card.blame("Event.record", cause))?),
        };
        recorded.with("Event.record", |marker| {
            if recorded.card.index != card.index {
                return Err(Error::Invalid(format!("an event cannot be recorded again on npu:{}", card.index)));
            }
            marker.record(card.queue_on(stream.lane())?.stream)?;
            capturing().into_iter().for_each(|own| card.add_to_capture(own.graph, marker.clone(), stream.lane()));
            recorded.graph.store(capturing().map_or(0, |own| own.graph), Ordering::Relaxed);
            Ok(())
        })?;
        *slot = Some(recorded);
        Ok(())
    }

    /// Makes the later work of `stream` wait for the marked work.
    pub(super) fn hold_up(&self, stream: &Stream) -> mindtorch::Result<()> {
        let (Some(recorded), card, lane) = (self.recorded(), stream.card(), stream.lane()) else { return Ok(()) };
        if recorded.card.index != card.index {
            // Cards share nothing but the host.
            return self.synchronize();
        }
        Ok(recorded.with("wait_event", |marker| {
            recorded.require_graph(capturing().map_or(0, |own| own.graph))?;
            let queue = match capturing() {
                Some(_) if lane == card.default_lane => return Err(Error::Capturing("work on the default stream")),
                Some(_) => card.turn(lane)?,
                None => card.queue_on(lane)?,
            };
            // SAFETY: the stream and the event are alive.
            unsafe { sys::aclrtStreamWaitEvent(queue.stream, marker.0.0) }?;
            capturing().into_iter().for_each(|own| card.add_to_capture(own.graph, marker.clone(), lane));
            Ok(())
        })?)
    }

    /// Whether the marked work has finished. True before the first [`Event::record`].
    pub fn query(&self) -> mindtorch::Result<bool> {
        Ok(self.recorded().map_or(Ok(true), |recorded| recorded.ask("Event.query", Marker::is_complete))?)
    }

    /// Waits for the marked work.
    pub fn synchronize(&self) -> mindtorch::Result<()> {
        Ok(self.recorded().map_or(Ok(()), |recorded| recorded.ask("Event.synchronize", Marker::wait))?)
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
        start.ask("Event.elapsed_time", |marker| {
            end.require_graph(0)?;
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
