//! A loader's workers, which take its batches in turn.
//!
//! As in PyTorch, each draws from its own generator, so a batch does not depend on when or where it is made.

use std::collections::VecDeque;

use super::recipe::Recipe;
use super::sampler::IndexBatches;
use super::thread::Promise;
use super::worker::{Ahead, Worker};
use crate::base::{Error, ErrorKind, Result};
use crate::value::{Object, Value};

/// A batch that has been ordered.
struct Pending {
    worker: usize,
    chosen: Vec<usize>,
    ahead: Option<Promise<Ahead>>,
}

pub(super) struct Crew {
    workers: Vec<Worker>,
    order: IndexBatches,
    /// The sampler's error waits for its turn too.
    pending: VecDeque<Result<Pending>>,
    /// The worker that is asked next.
    turn: usize,
}

impl Crew {
    pub fn new(recipe: &Recipe, count: usize, base_seed: u64, worker_init_fn: Option<&Object>) -> Result<Self> {
        let hire = |id: usize| {
            let mut worker = Worker::new(id, count, base_seed + id as u64, recipe.clone())?;
            worker_init_fn.map_or(Ok(()), |function| worker.initialize(function)).map(|()| worker)
        };
        let workers = (0..count).map(hire).collect::<Result<_>>()?;
        Ok(Self { workers, order: Box::new(std::iter::empty()), pending: VecDeque::new(), turn: 0 })
    }

    /// Makes and drops what an abandoned epoch had ordered, which leaves the generators where PyTorch's would be.
    pub fn end_epoch(&mut self) -> Result<()> {
        self.order = Box::new(std::iter::empty());
        while !self.pending.is_empty() {
            // Ctrl-C is a script's error, but a file that the epoch never came to is no reason to fail the next.
            self.take_next().map(drop).or_else(|problem: Error| match problem.kind() {
                ErrorKind::Foreign => Err(problem),
                _ => Ok(()),
            })?;
        }
        Ok(())
    }

    pub fn begin_epoch(&mut self, order: IndexBatches, prefetch_factor: usize) {
        (self.order, self.turn) = (Box::new(order.fuse()), 0);
        self.workers.iter_mut().for_each(Worker::begin_epoch);
        (0..prefetch_factor * self.workers.len()).for_each(|_| self.order_next());
    }

    fn order_next(&mut self) {
        let count = self.workers.len();
        let mut in_turn = (self.turn..self.turn + count).map(|turn| turn % count);
        let Some(worker) = in_turn.find(|&worker| !self.workers[worker].has_ended) else { return };
        let Some(chosen) = self.order.next() else { return };
        self.turn = worker + 1;
        self.pending.push_back(chosen.map(|chosen| Pending {
            worker,
            ahead: self.workers[worker].start(&chosen),
            chosen,
        }));
    }

    fn take_next(&mut self) -> Result<Option<Value>> {
        // It stays in the queue while it is awaited, so that Ctrl-C loses nothing.
        let promise = self.pending.front().and_then(|first| first.as_ref().ok()?.ahead.as_ref());
        let ahead = promise.map(Promise::wait).transpose()?;
        let Some(Pending { worker, chosen, .. }) = self.pending.pop_front().transpose()? else { return Ok(None) };
        self.order_next();
        self.workers[worker].finish(&chosen, ahead)
    }

    pub fn next_batch(&mut self) -> Result<Option<Value>> {
        while !self.pending.is_empty() {
            if let Some(batch) = self.take_next()? {
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        // All stop at once, before each is waited for.
        self.workers.iter().for_each(Worker::dismiss);
    }
}
