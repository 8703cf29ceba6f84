//! From the numbers of samples to their batch.

use std::sync::Arc;

use super::collate::{default_collate, default_convert};
use super::dataset::{Beginning, Dataset};
use super::sampler::take_batch;
use super::thread::check_wanted;
use crate::base::{Result, ensure};
use crate::value::{Object, Stream, Value};

/// How much of one batch's unfinished images may wait in memory. They can be whole photos.
const MOST_BEGUN_BYTES: usize = 128 << 20;

/// For the first samples of a batch, what has been done ahead, if anything.
pub(super) type Begun = Vec<Option<Result<Value>>>;

/// All that is needed to make batches, and nothing that chooses them.
#[derive(Clone)]
pub(super) struct Recipe {
    pub dataset: Arc<dyn Dataset>,
    pub collate_fn: Option<Object>,
    /// Without one, samples come one by one.
    pub batch_size: Option<usize>,
    pub drop_last: bool,
}

impl Recipe {
    /// Whether another thread may make whole batches. A script's functions run only on its own.
    pub fn is_portable(&self) -> bool {
        !crate::value::is_running_script() || (self.dataset.is_portable() && self.collate_fn.is_none())
    }

    /// What another thread can do for these samples.
    pub fn begin(&self, chosen: &[usize]) -> Option<impl FnOnce() -> Begun + Send + 'static> {
        let beginnings: Vec<_> = chosen.iter().map(|&index| self.dataset.begin(index)).collect();
        beginnings.iter().any(Option::is_some).then_some(|| run_beginnings(beginnings))
    }

    pub fn batch(&self, chosen: &[usize], begun: Begun) -> Result<Value> {
        if begun.is_empty() && self.batch_size.is_some() && self.collate_fn.is_none() {
            return self.dataset.batch(chosen);
        }
        let mut begun = begun.into_iter();
        let sample = |&index: &usize| {
            check_wanted()?;
            match begun.next().flatten() {
                Some(begun) => self.dataset.finish(index, begun?),
                None => self.dataset.get(index),
            }
        };
        self.collated(chosen.iter().map(sample).collect::<Result<_>>()?)
    }

    /// The next batch of an `IterableDataset`'s samples.
    pub fn batch_from(&self, samples: &mut Stream) -> Result<Option<Value>> {
        let batch = take_batch(samples, self.batch_size.unwrap_or(1), self.drop_last)?;
        batch.map(|samples| self.collated(samples)).transpose()
    }

    /// A new pass over the samples, if the data set is an `IterableDataset`.
    pub fn stream(&self) -> Option<Stream> {
        let Value::Object(object) = self.dataset.original()? else { return None };
        Some(Box::new(object.stream()?.fuse()))
    }

    fn collated(&self, mut samples: Vec<Value>) -> Result<Value> {
        let batch = match (&self.collate_fn, self.batch_size) {
            (Some(collate), Some(_)) => collate.call(&[Value::List(samples)])?,
            (Some(collate), None) => collate.call(&samples[..])?,
            (None, Some(_)) => default_collate(samples)?,
            (None, None) => default_convert(samples.pop().unwrap_or_default()),
        };
        let source = if self.collate_fn.is_some() { "`collate_fn`" } else { "the data set" };
        ensure!(!matches!(batch, Value::None), Argument, "{source} gave None instead of a batch");
        Ok(batch)
    }
}

fn run_beginnings(beginnings: Vec<Option<Beginning>>) -> Begun {
    let (mut begun, mut bytes) = (Vec::new(), 0);
    for beginning in beginnings {
        if bytes > MOST_BEGUN_BYTES || check_wanted().is_err() {
            break;
        }
        begun.push(beginning.map(|begin| begin()));
        if let Some(Some(Ok(Value::Tensor(image)))) = begun.last() {
            // A crop keeps the whole photo alive.
            bytes += image.snapshot().storage.bytes();
        }
    }
    begun
}
