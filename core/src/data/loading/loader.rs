//! Batches of a data set, epoch by epoch.

use std::sync::Arc;

use super::{Dataset, Indices, RandomSampler, Sampler, SequentialSampler, default_collate};
use crate::base::{Generator, Result, default_generator, ensure, error, named, options};
use crate::value::{Object, Stream, Value};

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
    }
}

/// Draws batches from a data set, on the calling thread.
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
}

impl DataLoader {
    /// A loader of every sample of `dataset`.
    pub fn new(dataset: Arc<dyn Dataset>, options: LoaderOptions) -> Result<Self> {
        ensure!(options.batch_size > 0, Argument, "`batch_size` must be at least 1");
        let loader = Self { dataset, sampler: None, samples_batches: false, options };
        ensure!(
            !loader.options.shuffle || loader.stream().is_none(),
            Argument,
            "an IterableDataset cannot be shuffled"
        );
        Ok(loader)
    }

    /// A loader of the samples that `sampler` chooses.
    pub fn with_sampler(dataset: Arc<dyn Dataset>, sampler: Arc<dyn Sampler>, options: LoaderOptions) -> Result<Self> {
        ensure!(!options.shuffle, Argument, "a sampler decides the order, so `shuffle` must be off");
        let loader = Self { sampler: Some(sampler), ..Self::new(dataset, options)? };
        ensure!(loader.stream().is_none(), Argument, "an IterableDataset takes no sampler");
        Ok(loader)
    }

    /// A loader of the batches that `sampler` chooses.
    pub(super) fn with_batch_sampler(
        dataset: Arc<dyn Dataset>,
        sampler: Arc<dyn Sampler>,
        options: LoaderOptions,
    ) -> Result<Self> {
        let is_plain = options.batch_size == 1 && !options.drop_last;
        ensure!(is_plain, Argument, "`batch_sampler` decides the batches, so leave out `batch_size` and `drop_last`");
        Ok(Self { samples_batches: true, ..Self::with_sampler(dataset, sampler, options)? })
    }

    fn stream(&self) -> Option<Stream> {
        if let Value::Object(object) = self.dataset.original()? { object.stream() } else { None }
    }

    /// Starts what an epoch draws from.
    fn order(&self) -> Result<Order> {
        if let Some(samples) = self.stream() {
            return Ok(Order::Samples(Box::new(samples.fuse())));
        }
        let sampler = self.sampler()?;
        if !self.samples_batches {
            return sampler.indices().map(Order::Indices);
        }
        let batches =
            sampler.batches()?.ok_or_else(|| error!(Argument, "`batch_sampler` must give lists of indices"))?;
        Ok(Order::Batches(batches.into_iter()))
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
        let (samples, size) = (self.sampler()?.len()?, self.options.batch_size);
        Ok(if self.options.drop_last { samples / size } else { samples.div_ceil(size) })
    }

    /// Whether an epoch has no batches.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Starts an epoch.
    pub fn iter(&self) -> Batches {
        // PyTorch draws its workers' seed here, even when it has none.
        self.options.generator.as_ref().unwrap_or_else(|| default_generator()).lock().next_u64();
        Batches { loader: self.clone(), order: None }
    }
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
    /// Drawn with the first batch, as PyTorch does.
    order: Option<Order>,
}

enum Order {
    Indices(Indices),
    Batches(std::vec::IntoIter<Vec<usize>>),
    Samples(Stream),
}

impl Batches {
    fn advance(&mut self) -> Result<Option<Value>> {
        let DataLoader { dataset, options, .. } = &self.loader;
        let order = match &mut self.order {
            Some(order) => order,
            unstarted => unstarted.insert(self.loader.order()?),
        };
        let is_batch = |count: usize| count > 0 && (count == options.batch_size || !options.drop_last);
        let chosen = match order {
            Order::Indices(indices) => {
                Some(indices.take(options.batch_size).collect::<Result<Vec<_>>>()?).filter(|all| is_batch(all.len()))
            }
            Order::Batches(batches) => batches.next(),
            Order::Samples(stream) => {
                let samples = stream.take(options.batch_size).collect::<Result<Vec<_>>>()?;
                return is_batch(samples.len()).then(|| collated(options, samples)).transpose();
            }
        };
        let batch = |chosen: Vec<usize>| match options.collate_fn {
            None => dataset.batch(&chosen),
            Some(_) => collated(options, chosen.iter().map(|&index| dataset.get(index)).collect::<Result<_>>()?),
        };
        chosen.map(batch).transpose()
    }
}

fn collated(options: &LoaderOptions, samples: Vec<Value>) -> Result<Value> {
    let Some(collate) = &options.collate_fn else { return default_collate(samples) };
    let batch = collate.call(&[Value::List(samples)])?;
    ensure!(!matches!(batch, Value::None), Argument, "`collate_fn` gave None instead of a batch");
    Ok(batch)
}

impl Iterator for Batches {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        named("DataLoader", || self.advance()).transpose()
    }
}
