//! Streams hold their work until someone waits for it, so that a missing synchronisation shows.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::capture::Repeatable;
use super::memory::{Memory, overlap};
use super::objects::Object;
use super::state::Sim;
use crate::base::faults::Effect;
use crate::base::settings::{Order, SETTINGS};
use crate::base::status::{Failure, Result, code, require};

/// A card's queue is finite too: beyond this, the oldest task runs.
const DEPTH: usize = 4096;

/// The work of one operator. An error is a fault on the card.
pub type Kernel = Arc<dyn Fn(&mut Memory) -> Result<()> + Send + Sync>;

pub fn kernel(work: impl Fn(&mut Memory) -> Result<()> + Send + Sync + 'static) -> Result<Kernel> {
    Ok(Arc::new(work))
}

/// Memory that a task touches.
#[derive(Clone)]
pub struct Access {
    pub span: Range<usize>,
    pub writes: bool,
}

type Work = Box<dyn FnOnce(&mut Sim) -> Result<()> + Send>;

struct Task {
    function: &'static str,
    /// Its place among the tasks of all streams.
    number: u64,
    accesses: Vec<Access>,
    work: Work,
}

/// The work that a stream had been given at some moment.
#[derive(Clone, Copy)]
pub struct Mark {
    stream: usize,
    tasks: u64,
}

#[derive(Default)]
pub struct Queue {
    tasks: VecDeque<Task>,
    started: u64,
    /// The first fault that no synchronisation has reported yet.
    fault: Option<Failure>,
    /// Whether a fault ends the stream: later work is dropped, and every wait reports the fault.
    pub stops_on_failure: bool,
    pub polled: bool,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }
}

pub struct Stream {
    pub context: usize,
}

impl Object for Stream {
    const KIND: &'static str = "stream";
}

impl Sim {
    /// The queue of a stream in the current context. Null is the default stream, which goes by its context's handle.
    pub fn stream(&mut self, handle: usize) -> Result<usize> {
        let context = self.context()?;
        if handle == 0 {
            return Ok(context);
        }
        let owner = self.objects.get::<Stream>(handle)?.context;
        require!(owner == context, FOREIGN_STREAM, "the stream belongs to another context");
        Ok(handle)
    }

    pub fn queue(&mut self, stream: usize) -> &mut Queue {
        self.queues.entry(stream).or_default()
    }

    /// Queues work that can run only once, and so spoils a capture.
    pub fn submit(&mut self, stream: usize, accesses: Vec<Access>, work: Work) {
        if let Some(capture) = self.capture_of(stream) {
            capture.is_invalidated = true;
            return;
        }
        self.submitted += 1;
        let task = Task { function: self.function, number: self.submitted, accesses, work };
        let queue = self.queue(stream);
        queue.tasks.push_back(task);
        if queue.tasks.len() > DEPTH {
            let tasks = queue.started + 1;
            self.run_to(Mark { stream, tasks });
        }
    }

    /// Queues work, or keeps it if the stream is being captured.
    pub fn submit_or_keep(&mut self, stream: usize, accesses: Vec<Access>, work: Repeatable) {
        match self.capture_of(stream) {
            Some(_) => self.keep(stream, accesses, work),
            None => self.submit(stream, accesses, Box::new(move |sim| work(sim))),
        }
    }

    /// What starts a kernel: the defect that this call was told to give it.
    fn defect(&mut self) -> impl Fn(&mut Memory) -> Result<()> + Send + Sync + use<> {
        let (effect, function) = (self.injected.take(), self.function);
        move |memory| {
            if effect == Some(Effect::Crash) {
                eprintln!("cann-sim: injected crash in {function}");
                std::process::abort();
            }
            require!(effect != Some(Effect::Fault), "injected fault");
            memory.corrupt_writes = effect == Some(Effect::Wrong);
            Ok(())
        }
    }

    /// Queues a kernel that cannot be captured.
    pub fn launch(
        &mut self,
        stream: usize,
        accesses: Vec<Access>,
        kernel: impl FnOnce(&mut Memory) -> Result<()> + Send + 'static,
    ) {
        let defect = self.defect();
        self.submit(
            stream,
            accesses,
            Box::new(move |sim| defect(&mut sim.memory).and_then(|()| kernel(&mut sim.memory))),
        );
    }

    /// Queues or captures a kernel.
    pub fn launch_or_keep(&mut self, stream: usize, accesses: Vec<Access>, kernel: Kernel) {
        let defect = self.defect();
        let work = move |sim: &mut Sim| defect(&mut sim.memory).and_then(|()| kernel(&mut sim.memory));
        self.submit_or_keep(stream, accesses, Arc::new(work));
    }

    pub fn mark(&mut self, stream: usize) -> Mark {
        let queue = self.queue(stream);
        Mark { stream, tasks: queue.started + queue.tasks.len() as u64 }
    }

    pub fn has_reached(&self, mark: Mark) -> bool {
        self.queues.get(&mark.stream).is_none_or(|queue| queue.started >= mark.tasks)
    }

    pub fn run_to(&mut self, mark: Mark) {
        while !self.has_reached(mark) {
            let queue = self.queue(mark.stream);
            let task = queue.tasks.pop_front().expect("a mark counts tasks that were queued");
            queue.started += 1;
            if queue.stops_on_failure && queue.fault.is_some() {
                continue;
            }
            if let Err(fault) = (task.work)(self) {
                let message = format!("the kernel of {} faulted: {}", task.function, fault.message);
                self.spread(mark.stream, &Failure::new(code::KERNEL_FAULT, message));
            }
        }
    }

    /// A stream that stops on failure stops the others of its context that do.
    fn spread(&mut self, stream: usize, fault: &Failure) {
        let context = self.objects.find::<Stream>(stream).map(|stream| stream.context);
        let context = context.filter(|_| self.queue(stream).stops_on_failure);
        let siblings = self.objects.all::<Stream>().filter(|(_, other)| Some(other.context) == context);
        for other in siblings.map(|(handle, _)| handle).chain([stream]).collect::<Vec<_>>() {
            let queue = self.queue(other);
            if other == stream || queue.stops_on_failure {
                queue.fault.get_or_insert_with(|| fault.clone());
            }
        }
    }

    /// Runs every stream to its end, starting with the one that was given work last.
    fn run_newest_first(&mut self) {
        let newest = |(&stream, queue): (&usize, &Queue)| Some((queue.tasks.back()?.number, stream));
        while let Some((_, stream)) = self.queues.iter().filter_map(newest).max() {
            let mark = self.mark(stream);
            self.run_to(mark);
        }
    }

    /// Runs the work up to the mark, and reports a fault in it.
    pub fn wait_for(&mut self, mark: Mark) -> Result<()> {
        if SETTINGS.order == Order::Newest {
            self.run_newest_first();
        }
        self.run_to(mark);
        let report = |queue: &mut Queue| if queue.stops_on_failure { queue.fault.clone() } else { queue.fault.take() };
        self.queues.get_mut(&mark.stream).and_then(report).map_or(Ok(()), Err)
    }

    /// Answers a query: the first finds the work unfinished, and by the second it has run.
    pub fn poll(&mut self, mark: Mark, polled_before: bool) -> bool {
        if polled_before {
            self.run_to(mark);
        }
        self.has_reached(mark)
    }

    /// Refuses an immediate access that would overtake queued work.
    pub fn check_race(&self, span: &Range<usize>, writes: bool) -> Result<()> {
        for task in self.queues.values().flat_map(|queue| &queue.tasks) {
            let clash = task.accesses.iter().any(|other| (writes || other.writes) && overlap(span, &other.span));
            require!(!clash, misuse RT_BAD_PARAMETER, "queued work of {} still uses this memory", task.function);
        }
        Ok(())
    }
}
