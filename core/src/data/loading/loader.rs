//! Batches of a data set, epoch by epoch.

use std::sync::Arc;

use parking_lot::Mutex;

use super::crew::Crew;
use super::recipe::{Begun, Recipe};
use super::sampler::{BatchSampler, IndexBatches};
use super::{Dataset, RandomSampler, Sampler, SequentialSampler};
use crate::base::{Error, Generator, Result, default_generator, ensure, error, named, options};
use crate::value::{Object, Stream, Value};

/// The limit of `num_workers` and of `prefetch_factor`.
const MOST_AHEAD: usize = 1024;

options! {
    /// How a [`DataLoader`] makes its batches.
    pub struct LoaderOptions {
        /// The samples in a batch.
        batch_size: usize = 1,
        /// Whether each epoch has a new order.
        shuffle: bool = false,
        /// Whether a last, smaller batch is left out.
        drop_last: bool = false,
        /// Where the orders come from, if not from the default generator.
        generator: Option<Generator> = None,
        /// Makes a batch of a list of samples, in place of [`default_collate`](super::default_collate).
        collate_fn: Option<Object> = None,
        /// If off, samples come one by one, as with PyTorch's `batch_size=None`.
        batched: bool = true,
        /// The threads that make batches ahead. Each has its own default generator, seeded as PyTorch's workers are.
        num_workers: usize = 0,
        /// How many batches each of them may be ahead.
        prefetch_factor: usize = 2,
        /// Whether the workers and their generators go on from one epoch to the next, until the loader is dropped.
        persistent_workers: bool = false,
        /// Is called with each worker's number, on the calling thread but with that worker's generator.
        worker_init_fn: Option<Object> = None,
    }
}

/// Draws batches from a data set. Their order and content do not depend on the workers' timing.
///
/// ```
/// use std::sync::Arc;
/// use mindtorch::data::{DataLoader, LoaderOptions, TensorDataset};
/// let (images, labels) = mindtorch::datasets::digits()?;
/// let digits = Arc::new(TensorDataset::new([images, labels])?);
/// let loader = DataLoader::new(digits, LoaderOptions::default().batch_size(1000_usize).shuffle(true))?;
/// for batch in loader.iter() {
///     let [images, labels] = batch?.into_tensors()?;
///     assert_eq!(images.size(0)?, labels.size(0)?);
/// }
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Clone)]
pub struct DataLoader {
    pub(super) dataset: Arc<dyn Dataset>,
    pub(super) sampler: Option<Arc<dyn Sampler>>,
    /// Whether the sampler chooses whole batches.
    pub(super) samples_batches: bool,
    pub(super) options: LoaderOptions,
    /// The persistent workers, once there has been an epoch.
    kept: Arc<Mutex<Option<Crew>>>,
}

impl DataLoader {
    /// A loader of every sample of `dataset`.
    pub fn new(dataset: Arc<dyn Dataset>, options: LoaderOptions) -> Result<Self> {
        ensure!(options.batch_size > 0, Argument, "`batch_size` must be at least 1");
        let is_modest = options.num_workers.max(options.prefetch_factor) <= MOST_AHEAD;
        ensure!(is_modest, Argument, "`num_workers` and `prefetch_factor` can be at most {MOST_AHEAD}");
        ensure!(options.batched || !options.drop_last, Argument, "`drop_last` needs a `batch_size`");
        let loader = Self { dataset, sampler: None, samples_batches: false, options, kept: Arc::default() };
        ensure!(
            !loader.options.shuffle || loader.recipe().stream().is_none(),
            Argument,
            "an IterableDataset cannot be shuffled"
        );
        Ok(loader)
    }

    /// A loader of the samples that `sampler` chooses.
    pub fn with_sampler(dataset: Arc<dyn Dataset>, sampler: Arc<dyn Sampler>, options: LoaderOptions) -> Result<Self> {
        ensure!(!options.shuffle, Argument, "a sampler decides the order, so `shuffle` must be off");
        let loader = Self { sampler: Some(sampler), ..Self::new(dataset, options)? };
        ensure!(loader.recipe().stream().is_none(), Argument, "an IterableDataset takes no sampler");
        Ok(loader)
    }

    /// A loader of the batches that `sampler` chooses.
    pub(super) fn with_batch_sampler(
        dataset: Arc<dyn Dataset>,
        sampler: Arc<dyn Sampler>,
        options: LoaderOptions,
    ) -> Result<Self> {
        let is_plain = options.batched && options.batch_size == 1 && !options.drop_last;
        ensure!(is_plain, Argument, "`batch_sampler` decides the batches, so leave out `batch_size` and `drop_last`");
        Ok(Self { samples_batches: true, ..Self::with_sampler(dataset, sampler, options)? })
    }

    fn recipe(&self) -> Recipe {
        let LoaderOptions { batched, batch_size, drop_last, .. } = self.options;
        let (dataset, collate_fn) = (Arc::clone(&self.dataset), self.options.collate_fn.clone());
        Recipe { dataset, collate_fn, batch_size: batched.then_some(batch_size), drop_last }
    }

    /// What chooses the batches.
    pub(super) fn batch_sampler(&self) -> Result<Arc<dyn Sampler>> {
        let (sampler, Recipe { batch_size, drop_last, .. }) = (self.sampler()?, self.recipe());
        let size = batch_size.unwrap_or(1);
        Ok(if self.samples_batches { sampler } else { Arc::new(BatchSampler { sampler, size, drop_last }) })
    }

    /// Starts to choose an epoch's batches.
    fn order(&self) -> Result<IndexBatches> {
        self.batch_sampler()?.batches()?.ok_or_else(|| error!(Argument, "`batch_sampler` must give lists of indices"))
    }

    /// What chooses the samples. It is made anew each time, since a data set may have grown.
    pub(super) fn sampler(&self) -> Result<Arc<dyn Sampler>> {
        Ok(match &self.sampler {
            Some(given) => Arc::clone(given),
            None if self.options.shuffle => {
                Arc::new(RandomSampler::new(self.dataset.len()?, self.options.generator.clone()))
            }
            None => Arc::new(SequentialSampler::new(self.dataset.len()?)),
        })
    }

    /// The number of batches in an epoch.
    pub fn len(&self) -> Result<usize> {
        self.batch_sampler()?.len()
    }

    /// Whether an epoch has no batches.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Starts an epoch. Any workers begin at once, and end with the epoch or when it is dropped.
    pub fn iter(&self) -> Batches {
        let epoch = if self.options.num_workers == 0 {
            // PyTorch draws its workers' seed even when it has none.
            self.draw_seed();
            Epoch::Unstarted
        } else {
            let crew = if self.options.persistent_workers { Arc::clone(&self.kept) } else { Arc::default() };
            self.set_to_work(&crew).map_or_else(Epoch::Failed, |()| Epoch::Workers(crew))
        };
        Batches { loader: self.clone(), epoch }
    }

    fn draw_seed(&self) -> u64 {
        self.options.generator.as_ref().unwrap_or_else(|| default_generator()).lock().next_u64() & (u64::MAX >> 1)
    }

    fn set_to_work(&self, crew: &Mutex<Option<Crew>>) -> Result<()> {
        let (LoaderOptions { num_workers, prefetch_factor, worker_init_fn, .. }, recipe) =
            (&self.options, self.recipe());
        let mut crew = crew.try_lock().ok_or_else(advancing_itself)?;
        let crew = match &mut *crew {
            Some(kept) => kept,
            none => none.insert(Crew::new(&recipe, *num_workers, self.draw_seed(), worker_init_fn.as_ref())?),
        };
        crew.end_epoch()?;
        // Each worker reads an `IterableDataset` until its own samples run out.
        let order = if recipe.stream().is_some() { Box::new(std::iter::repeat(Ok(Vec::new()))) } else { self.order()? };
        crew.begin_epoch(order, (*prefetch_factor).max(1));
        Ok(())
    }
}

pub(super) fn advancing_itself() -> Error {
    error!(Argument, "the loader is advancing itself")
}

impl IntoIterator for &DataLoader {
    type Item = Result<Value>;
    type IntoIter = Batches;

    fn into_iter(self) -> Batches {
        self.iter()
    }
}

/// One epoch of a [`DataLoader`].
pub struct Batches {
    pub(super) loader: DataLoader,
    epoch: Epoch,
}

enum Epoch {
    /// Without workers the order is drawn with the first batch, as PyTorch does.
    Unstarted,
    Chosen(IndexBatches),
    Streamed(Stream),
    Workers(Arc<Mutex<Option<Crew>>>),
    Failed(Error),
    Ended,
}

impl Batches {
    fn advance(&mut self) -> Result<Option<Value>> {
        let recipe = self.loader.recipe();
        let batch = match &mut self.epoch {
            Epoch::Unstarted => {
                self.epoch = match recipe.stream() {
                    Some(samples) => Epoch::Streamed(samples),
                    None => self.loader.order().map_or_else(Epoch::Failed, Epoch::Chosen),
                };
                return self.advance();
            }
            Epoch::Chosen(order) => order.next().map(|chosen| recipe.batch(&chosen?, Begun::new())).transpose()?,
            Epoch::Streamed(samples) => recipe.batch_from(samples)?,
            Epoch::Workers(crew) => {
                crew.try_lock().ok_or_else(advancing_itself)?.as_mut().map_or(Ok(None), Crew::next_batch)?
            }
            Epoch::Failed(problem) => {
                let problem = problem.clone();
                self.epoch = Epoch::Ended;
                return Err(problem);
            }
            Epoch::Ended => None,
        };
        if batch.is_none() {
            self.epoch = Epoch::Ended;
        }
        Ok(batch)
    }
}

impl Iterator for Batches {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        named("DataLoader", || self.advance()).transpose()
    }
}
