//! Collections of numbered samples.

use std::sync::Arc;

use super::default_collate;
use super::rows::dataset_value;
use super::sampler::permutation;
use super::thread::check_wanted;
use crate::base::{Generator, Result, Tracer, ensure, error};
use crate::tensor::Tensor;
use crate::value::Value;

/// The first part of making a sample.
pub type Beginning = Box<dyn FnOnce() -> Result<Value> + Send>;

/// Samples numbered from 0. A sample is usually a list of an input and a label.
pub trait Dataset: Send + Sync + 'static {
    /// The number of samples.
    fn len(&self) -> Result<usize>;

    /// One sample.
    fn get(&self, index: usize) -> Result<Value>;

    /// Several samples joined as [`default_collate`] joins them. Override it where there is a faster way.
    fn batch(&self, indices: &[usize]) -> Result<Value> {
        default_collate(
            indices.iter().map(|&index| check_wanted().and_then(|()| self.get(index))).collect::<Result<_>>()?,
        )
    }

    /// Whether there are no samples.
    fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Whether a script may have other threads make its samples, which then run none of the script's functions.
    #[doc(hidden)]
    fn is_portable(&self) -> bool {
        false
    }

    /// The part of making a sample that holds nothing of a script's and draws no random numbers, if it is worthwhile.
    #[doc(hidden)]
    fn begin(&self, _index: usize) -> Option<Beginning> {
        None
    }

    /// The sample, from what [`Dataset::begin`] has made.
    #[doc(hidden)]
    fn finish(&self, _index: usize, begun: Value) -> Result<Value> {
        Ok(begun)
    }

    /// What a script gets for `dataset.name`.
    #[doc(hidden)]
    fn attribute(&self, _name: &str) -> Option<Value> {
        None
    }

    /// The script's value that this stands for, if any.
    #[doc(hidden)]
    fn original(&self) -> Option<Value> {
        None
    }

    /// Reports the shared values that it owns, so that a script's cycles through it can be freed.
    #[doc(hidden)]
    fn trace(&self, _tracer: &mut Tracer) {}
}

/// For an owner of one count of `dataset`.
pub(super) fn trace_dataset(dataset: &Arc<dyn Dataset>, tracer: &mut Tracer) {
    tracer.holds(dataset, |dataset, tracer| dataset.trace(tracer));
}

pub(super) fn sample<T>(samples: &[T], index: usize) -> Result<&T> {
    samples.get(index).ok_or_else(|| error!(Index, "there is no sample {index} among {}", samples.len()))
}

/// Tensors of one length. Sample `i` is the list of their rows `i`.
#[derive(Clone, Debug)]
pub struct TensorDataset(Vec<Tensor>);

impl TensorDataset {
    /// Refuses tensors that differ in their first dimension.
    pub fn new(tensors: impl Into<Vec<Tensor>>) -> Result<Self> {
        let tensors = tensors.into();
        let lengths = tensors.iter().map(|tensor| tensor.size(0)).collect::<Result<Vec<_>>>()?;
        let agree = !lengths.is_empty() && lengths.iter().all(|&length| length == lengths[0]);
        ensure!(agree, Shape, "a TensorDataset needs tensors of one length, not of lengths {lengths:?}");
        Ok(Self(tensors))
    }

    fn each(&self, pick: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Vec<Tensor>> {
        self.0.iter().map(pick).collect()
    }
}

impl Dataset for TensorDataset {
    fn len(&self) -> Result<usize> {
        self.0[0].size(0)
    }

    fn get(&self, index: usize) -> Result<Value> {
        self.each(|tensor| tensor.select(0, index.try_into().unwrap_or(i64::MAX))).map(Value::tuple)
    }

    fn batch(&self, indices: &[usize]) -> Result<Value> {
        let rows: Vec<i64> = indices.iter().map(|&index| index.try_into().unwrap_or(i64::MAX)).collect();
        let rows = Tensor::from_slice(&rows, rows.len())?;
        self.each(|tensor| tensor.index_select(0, &rows.to(tensor.device())?)).map(Value::from)
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "tensors").then(|| Value::tuple(&self.0))
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|tensor| tensor.trace_holdings(tracer));
    }
}

/// Some samples of another data set.
#[derive(Clone)]
pub struct Subset {
    dataset: Arc<dyn Dataset>,
    indices: Vec<usize>,
}

impl Subset {
    /// The samples at `indices`, in that order.
    pub fn new(dataset: Arc<dyn Dataset>, indices: Vec<usize>) -> Self {
        Self { dataset, indices }
    }

    /// Its samples' numbers in the whole data set.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }
}

impl Dataset for Subset {
    fn len(&self) -> Result<usize> {
        Ok(self.indices.len())
    }

    fn get(&self, index: usize) -> Result<Value> {
        self.dataset.get(*sample(&self.indices, index)?)
    }

    fn batch(&self, indices: &[usize]) -> Result<Value> {
        let original = indices.iter().map(|&index| sample(&self.indices, index).copied());
        self.dataset.batch(&original.collect::<Result<Vec<_>>>()?)
    }

    fn is_portable(&self) -> bool {
        self.dataset.is_portable()
    }

    fn begin(&self, index: usize) -> Option<Beginning> {
        self.dataset.begin(*self.indices.get(index)?)
    }

    fn finish(&self, index: usize, begun: Value) -> Result<Value> {
        self.dataset.finish(*sample(&self.indices, index)?, begun)
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        match name {
            "dataset" => Some(dataset_value("Dataset", Arc::clone(&self.dataset))),
            "indices" => Some(self.indices.clone().into()),
            _ => None,
        }
    }

    fn trace(&self, tracer: &mut Tracer) {
        trace_dataset(&self.dataset, tracer);
    }
}

/// Data sets one after another.
#[derive(Clone)]
pub struct ConcatDataset(Vec<Arc<dyn Dataset>>);

impl ConcatDataset {
    /// The samples of the first data set, then those of the second, and so on.
    pub fn new(datasets: Vec<Arc<dyn Dataset>>) -> Self {
        Self(datasets)
    }

    /// The data set that has a sample, and its number there.
    fn locate(&self, index: usize) -> Result<(&dyn Dataset, usize)> {
        let mut within = index;
        for dataset in &self.0 {
            match within.checked_sub(dataset.len()?) {
                Some(beyond) => within = beyond,
                None => return Ok((&**dataset, within)),
            }
        }
        Err(error!(Index, "there is no sample {index} among {}", self.len()?))
    }
}

impl Dataset for ConcatDataset {
    fn len(&self) -> Result<usize> {
        self.0.iter().try_fold(0_usize, |total, dataset| Ok(total.saturating_add(dataset.len()?)))
    }

    fn get(&self, index: usize) -> Result<Value> {
        self.locate(index).and_then(|(dataset, within)| dataset.get(within))
    }

    fn is_portable(&self) -> bool {
        self.0.iter().all(|dataset| dataset.is_portable())
    }

    fn begin(&self, index: usize) -> Option<Beginning> {
        self.locate(index).ok().and_then(|(dataset, within)| dataset.begin(within))
    }

    fn finish(&self, index: usize, begun: Value) -> Result<Value> {
        self.locate(index).and_then(|(dataset, within)| dataset.finish(within, begun))
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|dataset| trace_dataset(dataset, tracer));
    }
}

/// Deals the samples at random into parts of these lengths, which must add up to the data set's.
pub fn random_split(dataset: Arc<dyn Dataset>, lengths: &[usize], generator: &Generator) -> Result<Vec<Subset>> {
    let (count, total) = (dataset.len()?, lengths.iter().fold(0_usize, |total, &part| total.saturating_add(part)));
    ensure!(count == total, Argument, "the lengths add up to {total}, but there are {count} samples");
    let mut order = permutation(generator, count)?.into_iter();
    Ok(lengths.iter().map(|&length| Subset::new(Arc::clone(&dataset), order.by_ref().take(length).collect())).collect())
}

/// Whole lengths for shares that add up to 1. What rounding down leaves goes to the first parts, one each.
pub(super) fn lengths_of_shares(shares: &[f64], count: usize) -> Result<Vec<usize>> {
    let are_shares = (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9 && shares.iter().all(|&share| share >= 0.0);
    ensure!(are_shares, Argument, "the lengths must be whole numbers, or shares that add up to 1, and are {shares:?}");
    let mut lengths: Vec<usize> = shares.iter().map(|share| (share * count as f64) as usize).collect();
    let left = count.saturating_sub(lengths.iter().sum());
    lengths.iter_mut().take(left).for_each(|length| *length += 1);
    Ok(lengths)
}
