//! Capturing a stream's work as one of CANN's models, and replaying it.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::{self, ThreadId};

use mindtorch::internal::DeviceGraph;

use super::card::Queue;
use super::event::Marker;
use super::stream::Lane;
use super::{Card, Stream};
use crate::cann::function::Binding;
use crate::cann::sys;
use crate::cann::types::{CaptureMode, RawModel, Shared};
use crate::error::{Error, Result};

thread_local! {
    static CAPTURING: Cell<Option<Capturing>> = const { Cell::new(None) };
}

/// The capture that a thread is making.
#[derive(Clone, Copy)]
pub(super) struct Capturing {
    card: usize,
    pub graph: u32,
    pub pool: u32,
}

#[inline]
pub(super) fn capturing() -> Option<Capturing> {
    CAPTURING.get()
}

/// Whether this thread is capturing a graph, as `torch.npu.is_current_stream_capturing`.
#[inline]
pub fn is_current_stream_capturing() -> bool {
    capturing().is_some()
}

/// A number for a graph or a pool. None has 0.
fn next_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The memory that graphs allocate from, as `torch.npu.graph_pool_handle`.
///
/// Graphs that share one overwrite each other's results, and must not run at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GraphPool(u32);

/// A pool that no graph uses yet.
pub fn graph_pool_handle() -> GraphPool {
    GraphPool(next_id())
}

struct Captured {
    /// Null until the capture has ended well.
    model: Shared<RawModel>,
    pool: u32,
    /// The events that it records and waits for.
    markers: Vec<Arc<Marker>>,
}

/// A card's graphs.
#[derive(Default)]
pub(super) struct Graphs {
    all: HashMap<u32, Captured>,
    /// The streams of the capture in progress.
    lanes: Vec<Lane>,
    /// Graphs that have been dropped, and go when the card is next idle.
    dropped: Vec<u32>,
}

impl Graphs {
    /// Ends a capture that is still in progress when the card closes, since its streams could not be waited for.
    pub fn abandon_capture(&mut self) {
        let (Some(origin), mut model) = (std::mem::take(&mut self.lanes).first().copied(), RawModel::NULL) else {
            return;
        };
        // SAFETY: the stream is alive, the pointer is to a live handle, and the model has never run.
        let _ =
            unsafe { sys::aclmdlRICaptureEnd(origin.stream.0, &mut model).and_then(|()| sys::aclmdlRIDestroy(model)) };
    }

    /// The card must be idle, and take no more work.
    pub fn release(&mut self) {
        for (_, graph) in self.all.drain().filter(|(_, graph)| graph.model.0 != RawModel::NULL) {
            // SAFETY: the model is not running, and is not used again.
            let _ = unsafe { sys::aclmdlRIDestroy(graph.model.0) };
        }
    }
}

impl Card {
    pub fn can_capture(&self) -> bool {
        self.chip.captures_graphs() && sys::aclmdlRICaptureBegin::FUNCTION.is_present()
    }

    /// Whether any thread is capturing on this card.
    #[inline]
    pub(super) fn is_capturing(&self) -> bool {
        self.capturing.load(Ordering::Relaxed)
    }

    pub(super) fn is_captured(&self, lane: Lane) -> bool {
        self.is_capturing() && self.graphs.lock().lanes.contains(&lane)
    }

    /// Refuses what would happen only once if this thread is capturing, and not in each replay.
    #[inline]
    pub fn refuse_in_capture(&self, what: &'static str) -> Result<()> {
        if is_current_stream_capturing() { Err(Error::Capturing(what)) } else { Ok(()) }
    }

    /// Refuses work that would miss this thread's capture, or land in another thread's.
    #[cold]
    pub(super) fn check_capture(&self, lane: Lane) -> Result<()> {
        match (capturing(), self.is_captured(lane)) {
            (Some(own), _) if own.card != self.index => Err(Error::Capturing("work on another card")),
            (Some(_), false) => Err(Error::Capturing("work on a stream that has not waited for the captured one")),
            (None, true) => Err(Error::Invalid("another thread is capturing a graph on this stream".into())),
            _ => Ok(()),
        }
    }

    /// Keeps a marker for as long as a graph that uses it. A stream that waits for one joins the capture.
    pub(super) fn add_to_capture(&self, graph: u32, marker: Arc<Marker>, lane: Lane) {
        let graphs = &mut *self.graphs.lock();
        graphs.all.get_mut(&graph).into_iter().for_each(|graph| graph.markers.push(marker.clone()));
        if !graphs.lanes.contains(&lane) {
            graphs.lanes.push(lane);
        }
    }

    /// Runs `body` at once, on the default stream, in the midst of this thread's capture.
    pub fn outside_capture(self: &Arc<Self>, body: &mut dyn FnMut()) {
        struct Resume(Option<Capturing>);

        impl Drop for Resume {
            fn drop(&mut self) {
                CAPTURING.set(self.0);
            }
        }

        let _paused = (Resume(CAPTURING.take()), Stream::borrowed(self, self.default_lane).enter());
        body();
    }

    /// Destroys the graphs that have been dropped. Every stream must be idle.
    pub(super) fn destroy_dropped_graphs(&self, _turn: &Queue<'_>) -> Result<()> {
        let (dropped, mut outcome) = (std::mem::take(&mut self.graphs.lock().dropped), Ok(()));
        for id in dropped {
            let Some(graph) = self.graphs.lock().all.remove(&id) else { continue };
            if graph.model.0 != RawModel::NULL {
                // SAFETY: the model is not running, and is not used again.
                outcome = outcome.and(unsafe { sys::aclmdlRIDestroy(graph.model.0) });
            }
            outcome = outcome.and(self.ledger.lock().forget_graph(id));
            self.release_blocks_of(id);
            self.cache.lock().leave_pool(graph.pool);
        }
        outcome
    }
}

/// What the end of a capture undoes.
struct Opening {
    stream: Stream,
    previous: Stream,
    thread: ThreadId,
}

/// A graph, from the start of its capture on.
pub(crate) struct Model {
    card: Arc<Card>,
    id: u32,
    opening: Option<Opening>,
}

impl Model {
    /// Captures what this thread queues from now on. `stream` is its current one until the end.
    pub fn begin(stream: &Stream, pool: GraphPool) -> Result<Self> {
        let (card, lane, id) = (stream.card(), stream.lane(), next_id());
        card.refuse_in_capture("capturing another")?;
        if !card.can_capture() {
            return Err(Error::Unsupported("graphs need a 910B or later chip or a 310P, and CANN 8.1 or later"));
        }
        if lane == card.default_lane {
            return Err(Error::Invalid("the default stream cannot be captured; use `torch.npu.graph`".into()));
        }
        // The pool cannot use what is cached, and nothing can be released during the capture.
        card.empty_cache()?;
        let queue = card.queue_on(lane)?;
        if card.is_capturing() {
            return Err(Error::Invalid("another thread is capturing a graph on this card".into()));
        }
        // The backend refuses what the other modes forbid, at its line, and writes constants with blocking copies.
        // SAFETY: the stream is alive.
        unsafe { sys::aclmdlRICaptureBegin(queue.stream, CaptureMode::RELAXED) }?;
        let mut graphs = card.graphs.lock();
        graphs.lanes = vec![lane];
        graphs.all.insert(id, Captured { model: Shared(RawModel::NULL), pool: pool.0, markers: Vec::new() });
        drop(graphs);
        card.cache.lock().enter_pool(pool.0);
        card.capturing.store(true, Ordering::Relaxed);
        CAPTURING.set(Some(Capturing { card: card.index, graph: id, pool: pool.0 }));
        let opening =
            Opening { stream: stream.clone(), previous: stream.make_current(), thread: thread::current().id() };
        Ok(Self { card: card.clone(), id, opening: Some(opening) })
    }

    fn close(&mut self) -> Result<()> {
        let Some(Opening { stream, previous, thread }) = self.opening.take() else { return Ok(()) };
        if thread == thread::current().id() {
            CAPTURING.set(None);
            previous.make_current();
        }
        let (turn, mut model) = (self.card.turn(stream.lane())?, RawModel::NULL);
        // SAFETY: the stream is alive, and the pointer is to a live handle.
        let ended = unsafe { sys::aclmdlRICaptureEnd(turn.stream, &mut model) };
        let mut graphs = self.card.graphs.lock();
        graphs.lanes.clear();
        self.card.capturing.store(false, Ordering::Relaxed);
        ended?;
        graphs.all.get_mut(&self.id).into_iter().for_each(|graph| graph.model = Shared(model));
        drop(graphs);
        // For what was set up outside the capture, since a replay may come on any stream.
        turn.synchronize_all()
    }

    fn execute(&self) -> Result<()> {
        let queue = self.card.queue()?;
        let model = self.card.graphs.lock().all.get(&self.id).map_or(RawModel::NULL, |graph| graph.model.0);
        self.card.ledger.lock().note_replay(self.id, queue.lane);
        // SAFETY: the model is alive, and so is the memory that it uses: its pool's, and the blocks that it holds.
        unsafe { sys::aclmdlRIExecuteAsync(model, queue.stream) }?;
        queue.launched()
    }
}

impl DeviceGraph for Model {
    fn end(&mut self) -> mindtorch::Result<()> {
        Ok(self.close().map_err(|cause| self.card.blame("capture_end", cause))?)
    }

    fn check(&self) -> mindtorch::Result<()> {
        if !self.card.sharing.lock().is_orphaned(self.id) {
            return Ok(());
        }
        let problem = "a tensor that the graph uses has been dropped or replaced since the capture began, so a replay \
                       would not see its successor; keep the tensor and write to it with copy_(), or capture again";
        Err(Error::Invalid(problem.into()).into())
    }

    fn replay(&self) -> mindtorch::Result<()> {
        Ok(self.execute().map_err(|cause| self.card.blame("replay", cause))?)
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        // A failure of the card is kept for the next call, and there is nobody to hear of another.
        let _ = self.close();
        self.card.graphs.lock().dropped.push(self.id);
        if !self.card.is_capturing() && !is_current_stream_capturing() {
            let _ = self.card.queue().and_then(|turn| turn.synchronize_all());
        }
    }
}
