//! Graphs: work that is captured once, and then queued again with one call.

use mindtorch::Result;
use mindtorch::internal::{Capture, Graph, ensure, error};
use parking_lot::Mutex;

use crate::runtime::{GraphPool, Model, Stream, current_stream, graph_pool_handle, pool};

#[derive(Default)]
enum Stage {
    #[default]
    Empty,
    Capturing(Capture, GraphPool),
    Ready(Graph, GraphPool),
}

/// Captured work, as `torch.npu.NPUGraph`.
///
/// A replay uses the memory that the capture did, so new inputs are copied into the old ones. Optimizers' settings,
/// the scale of a `GradScaler` and dropout's seeds are taken anew for each replay.
///
/// ```no_run
/// use mindtorch_ascend::NPUGraph;
///
/// let (graph, x) = (NPUGraph::new(), mindtorch::zeros([4], mindtorch::Device::NPU)?);
/// let total = graph.capture(|| x.mul(2)?.sum())?;
/// x.fill_(3)?;
/// graph.replay()?;
/// assert_eq!(total.item::<f32>()?, 24.0);
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Default)]
pub struct NPUGraph(Mutex<Stage>);

/// Abandons a capture that has not ended.
struct Abandon<'a>(&'a NPUGraph);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        if matches!(*self.0.0.lock(), Stage::Capturing(..)) {
            self.0.reset();
        }
    }
}

impl NPUGraph {
    /// A graph that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Captures the work that `body` queues on the current card, none of which runs.
    pub fn capture<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.capture_begin_on(None, None)?;
        let _unless_ended = Abandon(self);
        let result = body()?;
        self.capture_end().map(|()| result)
    }

    /// Starts to capture this thread's work on its current stream, which must not be the default one.
    pub fn capture_begin(&self, pool: Option<GraphPool>) -> Result<()> {
        self.capture_begin_on(Some(&current_stream(None)?), pool)
    }

    /// The same on `stream`, or else on one that the current card keeps for this. It is current until the end.
    pub fn capture_begin_on(&self, stream: Option<&Stream>, pool: Option<GraphPool>) -> Result<()> {
        let mut stage = self.0.lock();
        ensure!(
            matches!(*stage, Stage::Empty),
            Argument,
            "this NPUGraph has been captured; reset() it, or make another"
        );
        let pool = pool.unwrap_or_else(graph_pool_handle);
        let index = stream.map_or_else(pool::current, |stream| stream.card().index);
        let model = begin(index, stream, pool)?;
        *stage =
            Stage::Capturing(Capture::begin(mindtorch::Device::NPU.with_index(index as u16), Box::new(model)), pool);
        Ok(())
    }

    /// Ends the capture, on the thread that began it. After an error the graph holds nothing.
    pub fn capture_end(&self) -> Result<()> {
        let mut stage = self.0.lock();
        ensure!(matches!(*stage, Stage::Capturing(..)), Argument, "this NPUGraph is not being captured");
        if let Stage::Capturing(capture, pool) = std::mem::take(&mut *stage) {
            *stage = Stage::Ready(capture.end()?, pool);
        }
        Ok(())
    }

    /// Queues the captured work on the current stream.
    pub fn replay(&self) -> Result<()> {
        match &mut *self.0.lock() {
            Stage::Ready(graph, _) => graph.replay(),
            _ => Err(error!(Argument, "this NPUGraph has nothing to replay: no capture of it has ended well")),
        }
    }

    /// Waits for its replays, and forgets the work. A capture in progress is abandoned.
    pub fn reset(&self) {
        let previous = std::mem::take(&mut *self.0.lock());
        drop(previous);
    }

    /// The pool that it allocates from, for another graph to share.
    pub fn pool(&self) -> Result<GraphPool> {
        match *self.0.lock() {
            Stage::Capturing(_, pool) | Stage::Ready(_, pool) => Ok(pool),
            Stage::Empty => Err(error!(Argument, "this NPUGraph has no pool before it is captured")),
        }
    }
}

pub(crate) fn begin(index: usize, stream: Option<&Stream>, memory: GraphPool) -> Result<Model> {
    let card = pool::card(index)?;
    let stream = stream.cloned().map_or_else(|| Stream::for_capture(&card), Ok);
    Ok(stream.and_then(|stream| Model::begin(&stream, memory)).map_err(|cause| card.blame("capture_begin", cause))?)
}
