//! Streams: queues of a card that run beside each other.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use mindtorch::internal::data_of;
use mindtorch::{Device, Tensor};

use super::card::if_supported;
use super::{Card, Event, pool};
use crate::cann::sys;
use crate::cann::types::{Shared, Stream as RawStream, StreamStatus};
use crate::error::{Error, Result};

/// By default a stream goes on after a fault, so that an optimizer would step with whatever the failed kernel left.
const STOP_ON_FAILURE: u64 = 1;

/// torch_npu's flags: the stream takes its resources at once, and a wait polls instead of sleeping.
const FAST_LAUNCH_AND_SYNC: u32 = 0x1 | 0x2;

thread_local! {
    /// This thread's current streams, for the cards on which that is not the default one.
    static CURRENT: RefCell<Vec<Stream>> = const { RefCell::new(Vec::new()) };
}

/// One of CANN's streams, which lasts as long as its card.
#[derive(Clone, Copy)]
pub(crate) struct Lane {
    /// 0 for the default stream.
    pub id: u32,
    pub(super) stream: Shared<RawStream>,
}

impl PartialEq for Lane {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// A card's streams.
#[derive(Default)]
pub(super) struct Lanes {
    pub all: Vec<Lane>,
    /// Those whose [`Stream`] has been dropped. They keep their cached memory for the next one.
    idle: Vec<Lane>,
    /// Those on which the program may have computed what a backward pass reads.
    entered: Vec<Lane>,
    for_capture: Option<Lane>,
}

impl Lanes {
    /// The card's context must be bound.
    pub fn create(&mut self) -> Result<Lane> {
        let mut stream = RawStream::NULL;
        // SAFETY: the pointer is to a live handle.
        unsafe { sys::aclrtCreateStreamWithConfig(&mut stream, 0, FAST_LAUNCH_AND_SYNC) }?;
        let lane = Lane { id: self.all.len() as u32, stream: Shared(stream) };
        self.all.push(lane);
        // Without the mode later work runs, but the card's `failure` keeps anyone from reading it.
        // SAFETY: the stream is alive.
        if_supported(unsafe { sys::aclrtSetStreamFailureMode(stream, STOP_ON_FAILURE) }).map(|()| lane)
    }
}

impl Card {
    /// This thread's current stream.
    #[inline]
    pub fn lane(&self) -> Lane {
        let find = |streams: &[Stream]| streams.iter().find(|own| own.0.card.index == self.index).map(Stream::lane);
        CURRENT.try_with(|streams| find(&streams.borrow())).ok().flatten().unwrap_or(self.default_lane)
    }

    /// Makes the current stream wait for the others that the program has used.
    ///
    /// PyTorch runs each step of a backward pass on its forward op's stream, so programs do not wait for those first.
    pub fn join_streams(self: &Arc<Self>) -> mindtorch::Result<()> {
        let (current, entered) = (self.lane(), self.lanes.lock().entered.clone());
        let mut others = entered.into_iter().filter(|&lane| lane != current);
        others.try_for_each(|lane| match self.is_captured(lane) == self.is_captured(current) {
            true => Stream::borrowed(self, current).wait_stream(&Stream::borrowed(self, lane)),
            false => Ok(()),
        })
    }
}

struct Lease {
    card: Arc<Card>,
    lane: Lane,
    /// Whether the lane is free for another stream afterwards.
    is_owner: bool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_owner {
            self.card.lanes.lock().idle.push(self.lane);
        }
    }
}

/// A queue of work on a card, as `torch.npu.Stream`. It is a handle: clones are the same stream.
///
/// A stream's work runs in order. Between streams there is no order but what [`Stream::wait_stream`] and
/// [`Stream::wait_event`] ask for. Memory is never reused while any stream that has used it may still do so.
///
/// ```no_run
/// use mindtorch_ascend as npu;
///
/// let x = mindtorch::ones([4], mindtorch::Device::NPU)?;
/// let (main, side) = (npu::current_stream(None)?, npu::Stream::new(None)?);
/// side.wait_stream(&main)?;
/// let doubled = {
///     let _on_side = npu::stream(&side);
///     x.mul(2)?
/// };
/// main.wait_stream(&side)?;
/// assert_eq!(doubled.sum()?.item::<f32>()?, 8.0);
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(Arc<Lease>);

impl Stream {
    /// A stream of its own on a card, or on the current card.
    pub fn new(index: impl Into<Option<usize>>) -> mindtorch::Result<Self> {
        let card = pool::card(index.into().unwrap_or_else(pool::current))?;
        let take = || {
            let _bound = card.bind_afresh()?;
            let mut lanes = card.lanes.lock();
            lanes.idle.pop().map_or_else(|| lanes.create(), Ok)
        };
        let lane = take().map_err(|cause| card.blame("Stream", cause))?;
        Ok(Self(Arc::new(Lease { card, lane, is_owner: true })))
    }

    pub(super) fn borrowed(card: &Arc<Card>, lane: Lane) -> Self {
        Self(Arc::new(Lease { card: card.clone(), lane, is_owner: false }))
    }

    /// The stream on which graphs are captured unless they name one.
    pub(crate) fn for_capture(card: &Arc<Card>) -> Result<Self> {
        let _bound = card.bind_afresh()?;
        let mut lanes = card.lanes.lock();
        let lane = lanes.for_capture.map_or_else(|| lanes.create(), Ok)?;
        Ok(Self::borrowed(card, *lanes.for_capture.insert(lane)))
    }

    pub(crate) fn current(card: &Arc<Card>) -> Self {
        let own = CURRENT.with_borrow(|streams| streams.iter().find(|own| own.0.card.index == card.index).cloned());
        own.unwrap_or_else(|| Self::borrowed(card, card.default_lane))
    }

    pub(crate) fn card(&self) -> &Arc<Card> {
        &self.0.card
    }

    #[inline]
    pub(crate) fn lane(&self) -> Lane {
        self.0.lane
    }

    /// Makes it this thread's current stream on its card, and gives the one that was.
    pub(crate) fn make_current(&self) -> Self {
        let previous = Self::current(self.card());
        CURRENT.with_borrow_mut(|streams| {
            streams.retain(|other| other.0.card.index != self.0.card.index);
            streams.extend((self.lane().id != 0).then(|| self.clone()));
        });
        previous
    }

    /// Makes it current until the guard is dropped, for the library's own work, which no backward pass waits for.
    pub(crate) fn enter(&self) -> StreamGuard {
        StreamGuard { previous: self.make_current(), previous_card: None, this_thread_only: PhantomData }
    }

    fn note_entered(&self) {
        let (entered, current) = (&mut self.0.card.lanes.lock().entered, self.0.card.lane());
        for lane in [current, self.lane()] {
            if !entered.contains(&lane) {
                entered.push(lane);
            }
        }
    }

    /// Its card.
    pub fn device(&self) -> Device {
        Device::NPU.with_index(self.0.card.index as u16)
    }

    /// A number that no other stream of its card has. The default stream's is 0.
    pub fn stream_id(&self) -> usize {
        self.lane().id as usize
    }

    /// Makes its later work wait for what `other` has been given so far. The host does not wait.
    pub fn wait_stream(&self, other: &Self) -> mindtorch::Result<()> {
        if self == other { Ok(()) } else { self.wait_event(&other.record_event()?) }
    }

    /// Makes its later work wait for an event's latest record, if there is one. The host does not wait.
    pub fn wait_event(&self, event: &Event) -> mindtorch::Result<()> {
        event.hold_up(self)
    }

    /// A new event that marks the end of the work queued so far.
    pub fn record_event(&self) -> mindtorch::Result<Event> {
        let event = Event::new(false);
        event.record_on(self).map(|()| event)
    }

    /// Whether all of its work has finished.
    pub fn query(&self) -> mindtorch::Result<bool> {
        let ask = || {
            self.0.card.refuse_in_capture("asking whether a stream has finished")?;
            let (queue, mut status) = (self.0.card.queue_on(self.lane())?, StreamStatus::NOT_READY);
            // SAFETY: the stream is alive, and the pointer is to a live status.
            unsafe { sys::aclrtStreamQuery(queue.stream, &mut status) }.map(|()| status == StreamStatus::COMPLETE)
        };
        Ok(ask().map_err(|cause| self.0.card.blame("Stream.query", cause))?)
    }

    /// Waits for its work, and reports any fault in it.
    pub fn synchronize(&self) -> mindtorch::Result<()> {
        let waited = self.0.card.queue_on(self.lane()).and_then(|queue| queue.synchronize());
        Ok(waited.map_err(|cause| self.0.card.blame("Stream.synchronize", cause))?)
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        (self.0.card.index, self.lane()) == (other.0.card.index, other.lane())
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<torch.npu.Stream device={} stream_id={}>", self.device(), self.stream_id())
    }
}

/// Restores the thread's previous stream when dropped.
#[derive(Debug)]
#[must_use = "the stream is current only while the guard lives: write `let _guard = ...`"]
pub struct StreamGuard {
    previous: Stream,
    previous_card: Option<usize>,
    this_thread_only: PhantomData<*const ()>,
}

impl Drop for StreamGuard {
    fn drop(&mut self) {
        self.previous.make_current();
        self.previous_card.into_iter().for_each(pool::make_current);
    }
}

/// Queues this thread's ops on `stream` until the guard is dropped. Its card is the current one meanwhile.
pub fn stream(stream: &Stream) -> StreamGuard {
    stream.note_entered();
    let (mut guard, index) = (stream.enter(), stream.0.card.index);
    guard.previous_card = Some(pool::current()).filter(|&current| current != index);
    pool::make_current(index);
    guard
}

/// Queues this thread's ops on `stream` from now on, and makes its card the current one.
pub fn set_stream(stream: &Stream) {
    stream.note_entered();
    stream.make_current();
    pool::make_current(stream.0.card.index);
}

/// The stream on which this thread's ops are queued on a card, or on the current card.
pub fn current_stream(index: impl Into<Option<usize>>) -> mindtorch::Result<Stream> {
    Ok(Stream::current(&pool::card(index.into().unwrap_or_else(pool::current))?))
}

/// The stream that is current until another is chosen.
pub fn default_stream(index: impl Into<Option<usize>>) -> mindtorch::Result<Stream> {
    let card = pool::card(index.into().unwrap_or_else(pool::current))?;
    Ok(Stream::borrowed(&card, card.default_lane))
}

/// Keeps a tensor's memory from being reused until `stream` has done the work that it has when the tensor is dropped.
///
/// Every op does this for its operands, so only work that is queued in another way needs it.
pub fn record_stream(tensor: &Tensor, stream: &Stream) -> mindtorch::Result<()> {
    let (ours, theirs) = (tensor.device(), stream.device());
    if ours != theirs {
        return Err(Error::Invalid(format!("record_stream got a tensor on {ours} and a stream of {theirs}")).into());
    }
    let _current = stream.enter();
    // Whoever asks for the address is about to use it on the current stream.
    data_of(tensor).storage().device_buffer().map(|buffer| buffer.address());
    Ok(())
}
