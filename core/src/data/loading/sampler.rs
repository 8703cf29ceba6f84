//! The orders in which samples are drawn.

use std::sync::Arc;

use crate::base::{Generator, Result, Tracer, default_generator, ensure};
use crate::tensor::Tensor;
use crate::value::Value;

/// The numbers of one epoch's samples.
pub type Indices = Box<dyn Iterator<Item = Result<usize>> + Send>;

/// Those of each of its batches.
pub type IndexBatches = Box<dyn Iterator<Item = Result<Vec<usize>>> + Send>;

/// Chooses the samples of each epoch.
pub trait Sampler: Send + Sync + 'static {
    /// How many samples an epoch has.
    fn len(&self) -> Result<usize>;

    /// Starts an epoch.
    fn indices(&self) -> Result<Indices>;

    /// Whether an epoch has no samples.
    fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// For a sampler that chooses whole batches: those of one epoch.
    #[doc(hidden)]
    fn batches(&self) -> Result<Option<IndexBatches>> {
        Ok(None)
    }

    /// The script's value that this stands for, if any.
    #[doc(hidden)]
    fn original(&self) -> Option<Value> {
        None
    }

    /// Tells a sampler whose order follows from the epoch's number which epoch comes next.
    fn set_epoch(&self, _epoch: u64) {}

    /// Reports the shared values that it owns, so that a script's cycles through it can be freed.
    #[doc(hidden)]
    fn trace(&self, _tracer: &mut Tracer) {}
}

/// For an owner of one count of `sampler`.
pub(super) fn trace_sampler(sampler: &Arc<dyn Sampler>, tracer: &mut Tracer) {
    tracer.holds(sampler, |sampler, tracer| sampler.trace(tracer));
}

/// Another sampler's choices, in batches.
pub(super) struct BatchSampler {
    pub(super) sampler: Arc<dyn Sampler>,
    /// At least 1.
    pub(super) size: usize,
    pub(super) drop_last: bool,
}

impl Sampler for BatchSampler {
    fn len(&self) -> Result<usize> {
        self.sampler.len().map(|samples| if self.drop_last { samples / self.size } else { samples.div_ceil(self.size) })
    }

    fn indices(&self) -> Result<Indices> {
        crate::base::bail!(Argument, "a BatchSampler chooses whole batches, so give it as `batch_sampler`")
    }

    fn batches(&self) -> Result<Option<IndexBatches>> {
        let (mut order, size, drop_last) = (self.sampler.indices()?.fuse(), self.size, self.drop_last);
        Ok(Some(Box::new(std::iter::from_fn(move || take_batch(&mut order, size, drop_last).transpose()))))
    }

    fn set_epoch(&self, epoch: u64) {
        self.sampler.set_epoch(epoch);
    }

    fn trace(&self, tracer: &mut Tracer) {
        trace_sampler(&self.sampler, tracer);
    }
}

/// The next `size` items, or the last few unless `drop_last`.
pub(super) fn take_batch<T>(
    items: &mut dyn Iterator<Item = Result<T>>,
    size: usize,
    drop_last: bool,
) -> Result<Option<Vec<T>>> {
    let batch = items.take(size).collect::<Result<Vec<_>>>()?;
    Ok((batch.len() == size || (!batch.is_empty() && !drop_last)).then_some(batch))
}

pub(super) fn listed(indices: Vec<usize>) -> Indices {
    Box::new(indices.into_iter().map(Ok))
}

pub(super) fn to_indices(drawn: &Tensor) -> Result<Vec<usize>> {
    Ok(drawn.to_vec::<i64>()?.into_iter().map(|index| index as usize).collect())
}

pub(crate) fn permutation(generator: &Generator, count: usize) -> Result<Vec<usize>> {
    to_indices(&generator.randperm(count, ())?)
}

/// Every sample in order.
#[derive(Clone, Debug)]
pub struct SequentialSampler(usize);

impl SequentialSampler {
    /// For a data set of `count` samples.
    pub fn new(count: usize) -> Self {
        Self(count)
    }
}

impl Sampler for SequentialSampler {
    fn len(&self) -> Result<usize> {
        Ok(self.0)
    }

    fn indices(&self) -> Result<Indices> {
        Ok(Box::new((0..self.0).map(Ok)))
    }
}

/// By default every sample, in a new order each epoch: the one that PyTorch draws from the same seed.
#[derive(Clone, Debug)]
pub struct RandomSampler {
    count: usize,
    generator: Option<Generator>,
    replacement: bool,
    num_samples: usize,
}

/// How many samples PyTorch draws at a time with replacement, which shows in a generator's later state.
const DRAWN_TOGETHER: usize = 32;

impl RandomSampler {
    /// For a data set of `count` samples. Without a generator, each epoch takes a seed from the default one.
    pub fn new(count: usize, generator: Option<Generator>) -> Self {
        Self { count, generator, replacement: false, num_samples: count }
    }

    /// Whether each sample is drawn from all of them, so that some come twice and others never.
    #[must_use]
    pub fn replacement(self, replacement: bool) -> Self {
        Self { replacement, ..self }
    }

    /// How many samples an epoch has. They are drawn as they are needed.
    #[must_use]
    pub fn num_samples(self, num_samples: usize) -> Self {
        Self { num_samples, ..self }
    }
}

impl Sampler for RandomSampler {
    fn len(&self) -> Result<usize> {
        Ok(self.num_samples)
    }

    fn indices(&self) -> Result<Indices> {
        let Self { count, replacement, num_samples, .. } = *self;
        ensure!(
            count > 0 || num_samples == 0,
            Argument,
            "{num_samples} samples cannot be drawn from an empty data set"
        );
        let seeded = || Generator::new().manual_seed(default_generator().lock().next_u64());
        let (is_shared, generator) = (self.generator.is_some(), self.generator.clone().unwrap_or_else(seeded));
        let round = if replacement { DRAWN_TOGETHER } else { count.max(1) };
        let draw = move |number: usize| match (round.min(num_samples - number * round), replacement) {
            // PyTorch draws one more order when the last runs out, which decides those of a generator's later epochs.
            (0, _) if replacement || !is_shared => Ok(Vec::new()),
            (wanted, true) => to_indices(&generator.randint(0, count as i64, wanted, ())?),
            (wanted, false) => Ok(permutation(&generator, count)?[..wanted].to_vec()),
        };
        let first = listed(draw(0)?);
        let later = (1..=num_samples / round).flat_map(move |number| match draw(number) {
            Ok(indices) => listed(indices),
            Err(problem) => Box::new(std::iter::once(Err(problem))),
        });
        Ok(Box::new(first.chain(later)))
    }
}

/// A sampler whose epochs a function lists.
pub(super) struct Drawn<F>(pub(super) usize, pub(super) F);

impl<F: Fn() -> Result<Vec<usize>> + Send + Sync + 'static> Sampler for Drawn<F> {
    fn len(&self) -> Result<usize> {
        Ok(self.0)
    }

    fn indices(&self) -> Result<Indices> {
        self.1().map(listed)
    }
}
