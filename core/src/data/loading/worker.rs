//! One worker of a loader: its own random numbers, and if it can use one, its thread.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use super::Dataset;
use super::recipe::{Begun, Recipe};
use super::rows::dataset_value;
use super::thread::{Promise, Thread};
use crate::base::{Generator, Result, drawing_from};
use crate::signature::setting;
use crate::value::{Copier, Named, Object, Stream, Value};

/// Exchanges the state of a script's `random` module with one of its own.
pub type RandomSwap = Box<dyn FnMut() + Send>;

static NEW_SWAP: OnceLock<fn(u64) -> RandomSwap> = OnceLock::new();

/// Tells workers how to get their own state of a script's `random` module from a seed. Only the first call counts.
pub fn set_worker_random(new_swap: fn(u64) -> RandomSwap) {
    NEW_SWAP.get_or_init(|| new_swap);
}

thread_local! {
    static INFO: RefCell<Value> = const { RefCell::new(Value::None) };
}

/// About the worker whose part this thread is playing, or `None`.
pub(super) fn current_info() -> Value {
    INFO.with_borrow(Clone::clone)
}

/// What a worker's thread has done for a batch.
pub(super) enum Ahead {
    Whole(Result<Value>),
    Begun(Begun),
}

pub(super) struct Worker {
    id: usize,
    recipe: Recipe,
    generator: Generator,
    swap_random: Option<RandomSwap>,
    info: Value,
    /// Started by the first task, since a script's data set has none.
    thread: OnceLock<Option<Thread>>,
    /// Its own pass over an `IterableDataset`.
    samples: Option<Stream>,
    pub has_ended: bool,
}

impl Worker {
    pub fn new(id: usize, count: usize, seed: u64, mut recipe: Recipe) -> Result<Self> {
        // Such a data set often keeps its position in itself.
        if let Some(original) = recipe.stream().and(recipe.dataset.original()) {
            recipe.dataset = setting::<Arc<dyn Dataset>>("dataset", Some(Copier::for_worker().copy(&original)?))?;
        }
        let dataset = dataset_value("Dataset", Arc::clone(&recipe.dataset));
        let fields = vec![
            ("id", id.into()),
            ("num_workers", count.into()),
            ("seed", seed.cast_signed().into()),
            ("dataset", dataset),
        ];
        Ok(Self {
            id,
            recipe,
            generator: Generator::new().manual_seed(seed),
            swap_random: NEW_SWAP.get().map(|new_swap| new_swap(seed)),
            info: Named { type_name: "WorkerInfo", fields }.into(),
            thread: OnceLock::new(),
            samples: None,
            has_ended: false,
        })
    }

    /// Runs `body` on this thread with the worker's random numbers.
    fn acting<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.swap_random.iter_mut().for_each(|swap| swap());
        let outer = INFO.replace(self.info.clone());
        let result = drawing_from(&self.generator.clone(), || body(self));
        drop(INFO.replace(outer));
        self.swap_random.iter_mut().for_each(|swap| swap());
        result
    }

    pub fn initialize(&mut self, worker_init_fn: &Object) -> Result<()> {
        self.acting(|worker| worker_init_fn.call(&[worker.id.into()]).map(drop))
    }

    pub fn begin_epoch(&mut self) {
        (self.samples, self.has_ended) = (self.recipe.stream(), false);
    }

    fn thread(&self) -> Option<&Thread> {
        self.thread.get_or_init(|| Thread::start(self.id)).as_ref()
    }

    /// Starts all of a batch that can be done ahead.
    pub fn start(&self, chosen: &[usize]) -> Option<Promise<Ahead>> {
        if self.samples.is_some() {
            return None;
        }
        if !self.recipe.is_portable() {
            let begin = self.recipe.begin(chosen)?;
            return Some(self.thread()?.submit(|| Ahead::Begun(begin())));
        }
        let (recipe, generator, chosen) = (self.recipe.clone(), self.generator.clone(), chosen.to_vec());
        let make = move || Ahead::Whole(drawing_from(&generator, || recipe.batch(&chosen, Begun::new())));
        Some(self.thread()?.submit(make))
    }

    /// Does the rest. It gives `None` if the worker's samples have run out.
    pub fn finish(&mut self, chosen: &[usize], ahead: Option<Ahead>) -> Result<Option<Value>> {
        let begun = match ahead {
            Some(Ahead::Whole(batch)) => return batch.map(Some),
            Some(Ahead::Begun(begun)) => begun,
            None => Begun::new(),
        };
        let batch = self.acting(|Self { recipe, samples, .. }| match samples {
            Some(samples) => recipe.batch_from(samples),
            None => recipe.batch(chosen, begun).map(Some),
        })?;
        self.has_ended = batch.is_none();
        Ok(batch)
    }

    pub fn dismiss(&self) {
        self.thread.get().into_iter().flatten().for_each(Thread::dismiss);
    }
}
