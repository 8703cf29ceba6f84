//! Work that is kept in a model instead of being queued, after hicann/runtime src/runtime/feature/aclgraph.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::objects::Object;
use super::queue::Access;
use super::state::Sim;
use crate::base::status::{Result, require};

/// Values of aclmdlRICaptureMode.
pub const GLOBAL: i32 = 0;
pub const RELAXED: i32 = 2;

pub type Repeatable = Arc<dyn Fn(&mut Sim) -> Result<()> + Send + Sync>;

/// For each stream of a capture, how many of its steps lie before some point.
pub type Progress = BTreeMap<usize, usize>;

#[derive(Clone)]
pub struct Step {
    pub function: &'static str,
    pub accesses: Vec<Access>,
    pub work: Repeatable,
    pub stream: usize,
    /// What has run when it has.
    pub progress: Progress,
}

pub struct Model {
    pub context: usize,
    pub steps: Vec<Step>,
    /// Replays that are queued and have not run.
    pub waiting: usize,
}

impl Object for Model {
    const KIND: &'static str = "model";
}

pub struct Capture {
    pub model: usize,
    pub origin: usize,
    pub mode: i32,
    pub thread: usize,
    /// What the next step of each of its streams follows.
    pub streams: BTreeMap<usize, Progress>,
    pub is_invalidated: bool,
}

impl Sim {
    pub fn capture_of(&mut self, stream: usize) -> Option<&mut Capture> {
        self.captures.iter_mut().find(|capture| capture.streams.contains_key(&stream))
    }

    /// Adds a step to the stream's capture.
    pub fn keep(&mut self, stream: usize, accesses: Vec<Access>, work: Repeatable) {
        let Some(capture) = self.capture_of(stream) else { return };
        let (model, progress) = (capture.model, capture.streams.entry(stream).or_default());
        *progress.entry(stream).or_default() += 1;
        let step = Step { progress: progress.clone(), function: self.function, accesses, work, stream };
        self.objects.find::<Model>(model).into_iter().for_each(|model| model.steps.push(step.clone()));
    }

    pub fn require_uncaptured(&mut self, stream: usize) -> Result<()> {
        require!(self.capture_of(stream).is_none(), STREAM_CAPTURED, "the stream is being captured");
        Ok(())
    }

    /// Refuses a blocking copy or fill that the mode of a capture forbids this thread.
    pub fn check_capture_mode(&mut self) -> Result<()> {
        let (thread, own) = (self.thread_number(), self.thread().capture_mode);
        let forbids = |capture: &Capture| {
            capture.mode != RELAXED && (capture.thread == thread || (capture.mode == GLOBAL && own == GLOBAL))
        };
        let is_allowed = own == RELAXED || !self.captures.iter().any(forbids);
        require!(is_allowed, CAPTURE_MODE, "a stream is being captured, and the mode is not relaxed");
        Ok(())
    }
}

/// The steps in an adverse order: of those whose waits are over, always the one that was captured last.
pub fn schedule(steps: Vec<Step>) -> Vec<Step> {
    let mut queues = BTreeMap::<usize, Vec<(usize, Step)>>::new();
    steps.into_iter().enumerate().rev().for_each(|entry| queues.entry(entry.1.stream).or_default().push(entry));
    let (mut done, mut ordered) = (Progress::new(), Vec::new());
    loop {
        let is_ready = |step: &Step| {
            let is_met = |(stream, count): (&usize, &usize)| *stream == step.stream || done.get(stream) >= Some(count);
            step.progress.iter().all(is_met)
        };
        let ready = queues.values_mut().filter(|queue| queue.last().is_some_and(|(_, step)| is_ready(step)));
        let Some((_, step)) = ready.max_by_key(|queue| queue[queue.len() - 1].0).and_then(Vec::pop) else {
            return ordered;
        };
        *done.entry(step.stream).or_default() += 1;
        ordered.push(step);
    }
}
