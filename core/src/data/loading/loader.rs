//! Batches of a data set, epoch by epoch.

use std::sync::Arc;

use super::{Dataset, Indices, RandomSampler, Sampler, SequentialSampler};
use crate::base::{Generator, Result, default_generator, ensure, named, options};
use crate::value::{Object, Value};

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
    pub(super) options: LoaderOptions,
}

impl DataLoader {
    /// A loader of every sample of `dataset`.
    pub fn new(dataset: Arc<dyn Dataset>, options: LoaderOptions) -> Result<Self> {
        ensure!(options.batch_size > 0, Argument, "`batch_size` must be at least 1");
        Ok(Self { dataset, sampler: None, options })
    }

    /// A loader of the samples that `sampler` chooses.
    pub fn with_sampler(dataset: Arc<dyn Dataset>, sampler: Arc<dyn Sampler>, options: LoaderOptions) -> Result<Self> {
        ensure!(!options.shuffle, Argument, "a sampler decides the order, so `shuffle` must be off");
        Ok(Self { sampler: Some(sampler), ..Self::new(dataset, options)? })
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
        Batches { loader: self.clone(), indices: None }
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
    indices: Option<Indices>,
}

impl Batches {
    fn advance(&mut self) -> Result<Option<Value>> {
        let DataLoader { dataset, options, .. } = &self.loader;
        let indices = match &mut self.indices {
            Some(indices) => indices,
            unstarted => unstarted.insert(self.loader.sampler()?.indices()?),
        };
        let chosen = indices.take(options.batch_size).collect::<Result<Vec<_>>>()?;
        if chosen.is_empty() || (options.drop_last && chosen.len() < options.batch_size) {
            return Ok(None);
        }
        let Some(collate) = &options.collate_fn else { return dataset.batch(&chosen).map(Some) };
        let batch =
            collate.call(&[Value::List(chosen.iter().map(|&index| dataset.get(index)).collect::<Result<_>>()?)])?;
        ensure!(!matches!(batch, Value::None), Argument, "`collate_fn` gave None instead of a batch");
        Ok(Some(batch))
    }
}

impl Iterator for Batches {
    type Item = Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        named("DataLoader", || self.advance()).transpose()
    }
}
