//! Data sets, samplers and loaders in scripts.

use std::sync::Arc;

use parking_lot::Mutex;

use super::dataset::{lengths_of_shares, sample, trace_dataset};
use super::loader::advancing_itself;
use super::sampler::{BatchSampler, Drawn, IndexBatches, listed, permutation, to_indices, trace_sampler};
use super::*;
use crate::base::{DType, Generator, Result, Tracer, bail, ensure, error, wrap_index};
use crate::ops::Subscript;
use crate::ops::creation::nested::tensor_from_value;
use crate::signature::{Callable, FromValue, Many, family, setting};
use crate::tensor::Tensor;
use crate::value::{Object, ObjectType, Stream, Value};

/// One of the library's data sets or samplers, with the name of its class.
struct Classed<T: ?Sized>(&'static str, Arc<T>);

impl ObjectType for Classed<dyn Dataset> {
    fn type_name(&self) -> &'static str {
        "Dataset"
    }

    fn class_name(&self) -> &str {
        self.0
    }

    fn trace(&self, tracer: &mut Tracer) {
        trace_dataset(&self.1, tracer);
    }
}

impl ObjectType for Classed<dyn Sampler> {
    fn type_name(&self) -> &'static str {
        "Sampler"
    }

    fn class_name(&self) -> &str {
        self.0
    }

    fn trace(&self, tracer: &mut Tracer) {
        trace_sampler(&self.1, tracer);
    }
}

impl ObjectType for DataLoader {
    fn type_name(&self) -> &'static str {
        "DataLoader"
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.options.collate_fn.iter().chain(&self.options.worker_init_fn).for_each(|function| function.trace(tracer));
        self.sampler.iter().for_each(|sampler| trace_sampler(sampler, tracer));
        trace_dataset(&self.dataset, tracer);
    }
}

impl ObjectType for Mutex<Batches> {
    fn type_name(&self) -> &'static str {
        "Batches"
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.try_lock().iter().for_each(|batches| batches.loader.trace(tracer));
    }
}

/// One epoch of a sampler.
struct Choices(Mutex<Stream>);

impl ObjectType for Choices {
    fn type_name(&self) -> &'static str {
        "SamplerIterator"
    }
}

impl Choices {
    fn of(sampler: &dyn Sampler) -> Result<Object> {
        Ok(Object::new(Self(Mutex::new(match sampler.batches()? {
            Some(batches) => Box::new(batches.map(|batch| batch.map(Value::from))),
            None => Box::new(sampler.indices()?.map(|index| index.map(Value::from))),
        }))))
    }
}

pub(crate) fn dataset_value(class_name: &'static str, dataset: Arc<dyn Dataset>) -> Value {
    dataset.original().unwrap_or_else(|| Object::new(Classed(class_name, dataset)).into())
}

pub(crate) fn sampler_value(class_name: &'static str, sampler: Arc<dyn Sampler>) -> Value {
    sampler.original().unwrap_or_else(|| Object::new(Classed(class_name, sampler)).into())
}

/// A script's own data set or sampler: a list, a tensor, or an object with the methods of one.
struct Given(Value);

impl Given {
    fn of(value: &Value) -> Option<Self> {
        matches!(value, Value::List(_) | Value::Tuple(_) | Value::Tensor(_) | Value::Object(_))
            .then(|| Self(value.clone()))
    }

    fn lazy_order(&self) -> Option<Stream> {
        if let Value::Object(object) = &self.0 { object.iterate() } else { None }
    }

    fn call<T: FromValue>(&self, method: &str, arguments: &[Value]) -> Result<T> {
        let result =
            if let Value::Object(object) = &self.0 { object.call_own_method(method, arguments)? } else { None };
        let result = result.ok_or_else(|| error!(Argument, "this {} has no method `{method}`", self.0.type_name()))?;
        setting(method, Some(result))
    }
}

impl Dataset for Given {
    fn len(&self) -> Result<usize> {
        match &self.0 {
            Value::List(samples) | Value::Tuple(samples) => Ok(samples.len()),
            Value::Tensor(rows) => rows.size(0),
            _ => self.call("__len__", &[]),
        }
    }

    fn get(&self, index: usize) -> Result<Value> {
        match &self.0 {
            Value::List(samples) | Value::Tuple(samples) => sample(samples, index).cloned(),
            Value::Tensor(rows) => Ok(rows.select(0, index as i64)?.into()),
            _ => self.call("__getitem__", &[index.into()]),
        }
    }

    fn original(&self) -> Option<Value> {
        Some(self.0.clone())
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

impl Sampler for Given {
    fn len(&self) -> Result<usize> {
        Dataset::len(self)
    }

    fn indices(&self) -> Result<Indices> {
        Ok(match self.lazy_order() {
            Some(order) => Box::new(order.map(|index| setting("a sampler's index", Some(index?)))),
            None => listed(setting::<Positions>("the sampler's order", Some(self.0.clone()))?.0),
        })
    }

    fn batches(&self) -> Result<Option<IndexBatches>> {
        let listed = Vec::<Value>::from_value(&self.0)?.map(|batches| Box::new(batches.into_iter().map(Ok)) as Stream);
        let positions = |batch: Result<Value>| match Positions::from_value(&batch?)? {
            Some(Positions(chosen)) => Ok(chosen),
            None => bail!(Argument, "`batch_sampler` must give lists of indices"),
        };
        Ok(self.lazy_order().or(listed).map(|batches| Box::new(batches.map(positions)) as IndexBatches))
    }

    fn original(&self) -> Option<Value> {
        Some(self.0.clone())
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

macro_rules! given_or_classed {
    ($($kind:ident: $expected:literal;)+) => {$(
        impl FromValue for Arc<dyn $kind> {
            fn expected() -> String {
                $expected.into()
            }

            fn from_value(value: &Value) -> Result<Option<Self>> {
                let classed = Arc::<Classed<dyn $kind>>::from_value(value)?.map(|classed| Arc::clone(&classed.1));
                Ok(classed.or_else(|| Some(Arc::new(Given::of(value)?))))
            }
        }
    )+};
}

given_or_classed! {
    Dataset: "a data set, a list or a tensor";
    Sampler: "a sampler or a list of indices";
}

/// Sample numbers, as a list or a tensor.
struct Positions(Vec<usize>);

impl FromValue for Positions {
    fn expected() -> String {
        "a list or tensor of indices".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match value {
            Value::Tensor(tensor) if tensor.dtype() == DType::Int64 => {
                Vec::from_value(&tensor.to_vec::<i64>()?.into())?.map(Self)
            }
            _ => Vec::from_value(value)?.map(Self),
        })
    }
}

/// `None` stays `None`, where a [`Generator`] parameter would take the default one.
fn own_generator(generator: Option<Arc<Generator>>) -> Option<Generator> {
    generator.as_deref().cloned()
}

fn item(dataset: &dyn Dataset, items: Vec<Value>) -> Result<Value> {
    if let Some(Value::List(tensors) | Value::Tuple(tensors)) = dataset.attribute("tensors") {
        let pick = |tensor: Value| {
            tensor.into_tensor().and_then(|all| all.index(Subscript::from_values(&items, all.device())?))
        };
        return tensors.into_iter().map(pick).collect::<Result<Vec<_>>>().map(Value::tuple);
    }
    ensure!(items.len() == 1, Index, "a data set takes one index");
    dataset.get(wrap_index(setting("the index", items.into_iter().next())?, dataset.len()?)?)
}

fn split(dataset: Arc<dyn Dataset>, lengths: &Value, generator: &Generator) -> Result<Vec<Value>> {
    let count = dataset.len()?;
    let lengths = match Vec::<usize>::from_value(lengths)? {
        Some(whole) => whole,
        None => lengths_of_shares(&setting::<Vec<f64>>("lengths", Some(lengths.clone()))?, count)?,
    };
    let parts = random_split(dataset, &lengths, generator)?;
    Ok(parts.into_iter().map(|part| dataset_value("Subset", Arc::new(part))).collect())
}

fn weighted(weights: &Value, count: usize, replacement: bool, generator: Generator) -> Result<Value> {
    let weights = tensor_from_value(weights, &DType::Float64.into())?;
    ensure!(weights.dim() == 1, Shape, "`weights` must have one dimension, and has shape {}", weights.shape());
    let draw = move || to_indices(&generator.multinomial(&weights, count, replacement)?);
    Ok(sampler_value("WeightedRandomSampler", Arc::new(Drawn(count, draw))))
}

family! {
    /// Tensors of one length as a data set: sample `i` is the tuple of their rows `i`.
    /// >>> torch.utils.data.TensorDataset(torch.rand(4, 2), torch.arange(4))[1]
    ["torch.utils.data"] fn TensorDataset(tensors: Many<Vec<Tensor>>)
        => dataset_value("TensorDataset", Arc::new(TensorDataset::new(tensors.0)?));
    /// The samples at `indices`.
    /// >>> len(torch.utils.data.Subset(torch.arange(10), [2, 3, 5]))
    ["torch.utils.data"] fn Subset(dataset: Arc<dyn Dataset>, indices: Positions)
        => dataset_value("Subset", Arc::new(Subset::new(dataset, indices.0)));
    /// Data sets one after another.
    /// >>> len(torch.utils.data.ConcatDataset([torch.arange(2), torch.arange(3)]))
    ["torch.utils.data"] fn ConcatDataset(datasets: Vec<Arc<dyn Dataset>>)
        => dataset_value("ConcatDataset", Arc::new(ConcatDataset::new(datasets)));
    /// Deals the samples at random into parts. `lengths` are counts, or shares that add up to 1.
    /// >>> let (train, test) = torch.utils.data.random_split(torch.arange(10), [0.8, 0.2]); test.indices
    ["torch.utils.data"] fn random_split(dataset: Arc<dyn Dataset>, lengths: Value, generator: Generator = None)
        => split(dataset, &lengths, &generator);
    /// One batch from a list of samples: tensors are stacked, and lists and dicts joined part by part.
    /// >>> torch.utils.data.default_collate([[torch.ones(2), 0], [torch.zeros(2), 1]])
    ["torch.utils.data"] fn default_collate(batch: Vec<Value>) => default_collate(batch);
    /// The number of samples.
    /// >>> len(torch.utils.data.TensorDataset(torch.arange(4)))
    [Dataset] fn __len__(dataset: Arc<dyn Dataset>) => dataset.len();
    /// One sample.
    /// >>> torch.utils.data.TensorDataset(torch.arange(4))[-1]
    [Dataset] fn __getitem__(dataset: Arc<dyn Dataset>, items: Vec<Value>) => item(&*dataset, items);
    /// What the data set was made of, such as `tensors`, `indices` or `classes`.
    /// >>> torch.utils.data.TensorDataset(torch.arange(4)).tensors
    [Dataset] fn __getattr__(dataset: Arc<dyn Dataset>, name: String)
        => dataset.attribute(&name).ok_or_else(|| error!(Argument, "the data set has no attribute `{name}`"));

    /// Every sample in order.
    /// >>> list(torch.utils.data.SequentialSampler(torch.ones(3)))
    ["torch.utils.data"] fn SequentialSampler(data_source: Arc<dyn Dataset>)
        => sampler_value("SequentialSampler", Arc::new(SequentialSampler::new(data_source.len()?)));
    /// Every sample, or `num_samples` of them, in a new order each epoch.
    /// >>> list(torch.utils.data.RandomSampler(torch.ones(3)))
    ["torch.utils.data"] fn RandomSampler(
        data_source: Arc<dyn Dataset>, replacement: bool = false, num_samples: Option<usize> = None,
        generator: Option<Arc<Generator>> = None,
    ) => {
        ensure!(num_samples != Some(0), Argument, "`num_samples` must be positive");
        let count = data_source.len()?;
        let sampler = RandomSampler::new(count, own_generator(generator)).replacement(replacement);
        sampler_value("RandomSampler", Arc::new(sampler.num_samples(num_samples.unwrap_or(count))))
    };
    /// The samples at `indices`, in a new order each epoch.
    /// >>> list(torch.utils.data.SubsetRandomSampler([2, 3, 5]))
    ["torch.utils.data"] fn SubsetRandomSampler(indices: Positions, generator: Generator = None) => {
        let count = indices.0.len();
        let draw = move || Ok(permutation(&generator, count)?.into_iter().map(|place| indices.0[place]).collect());
        sampler_value("SubsetRandomSampler", Arc::new(Drawn(count, draw)))
    };
    /// Samples drawn in proportion to their `weights`.
    /// >>> list(torch.utils.data.WeightedRandomSampler([0.1, 0.9], 5))
    ["torch.utils.data"] fn WeightedRandomSampler(
        weights: Value, num_samples: usize, replacement: bool = true, generator: Generator = None,
    ) => weighted(&weights, num_samples, replacement, generator);
    /// Another sampler's indices in lists of `batch_size`, for a loader's `batch_sampler`.
    /// >>> list(torch.utils.data.BatchSampler([4, 0, 2], batch_size=2, drop_last=False))
    ["torch.utils.data"] fn BatchSampler(sampler: Arc<dyn Sampler>, batch_size: usize, drop_last: bool) => {
        ensure!(batch_size > 0, Argument, "`batch_size` must be at least 1");
        sampler_value("BatchSampler", Arc::new(BatchSampler { sampler, size: batch_size, drop_last }))
    };
    /// The number of samples in an epoch.
    /// >>> len(torch.utils.data.RandomSampler(torch.ones(3)))
    [Sampler] fn __len__(sampler: Arc<dyn Sampler>) => sampler.len();
    /// One epoch's indices.
    /// >>> for index in torch.utils.data.RandomSampler(torch.ones(3)) { print(index); }
    [Sampler] fn __iter__(sampler: Arc<dyn Sampler>) => Choices::of(&*sampler);
    /// The next index or batch of indices, or None after the last.
    /// >>> next(iter(torch.utils.data.RandomSampler(torch.ones(3))))
    [SamplerIterator] fn __next__(choices: Arc<Choices>)
        => choices.0.try_lock().ok_or_else(|| error!(Argument, "the sampler is advancing itself"))?.next().transpose();
    /// Tells a DistributedSampler which epoch comes next, so that each has its own order.
    /// >>> torch.utils.data.SequentialSampler(torch.ones(3)).set_epoch(1)
    [Sampler] fn set_epoch(sampler: Arc<dyn Sampler>, epoch: usize) => sampler.set_epoch(epoch as u64);

    /// Draws batches from a data set. Workers decode and transform images ahead, each with its own random numbers; a
    /// script's functions still run on its own thread. `pin_memory` changes nothing.
    /// >>> let data = torch.utils.data.TensorDataset(torch.rand(6, 2), torch.arange(6));
    /// >>> for x, y in torch.utils.data.DataLoader(data, batch_size=4, shuffle=True) { print(x.shape, y); }
    ["torch.utils.data"] fn DataLoader(
        dataset: Arc<dyn Dataset>, batch_size: Option<usize> = 1, shuffle: Option<bool> = None,
        sampler: Option<Arc<dyn Sampler>> = None, batch_sampler: Option<Arc<dyn Sampler>> = None;
        num_workers: usize = 0, collate_fn: Option<Callable> = None, pin_memory: bool = false, drop_last: bool = false,
        worker_init_fn: Option<Callable> = None, generator: Option<Arc<Generator>> = None,
        prefetch_factor: Option<usize> = None, persistent_workers: bool = false,
    ) => {
        _ = pin_memory;
        let options = LoaderOptions {
            batched: batch_size.is_some(),
            batch_size: batch_size.unwrap_or(1),
            shuffle: shuffle.unwrap_or(false),
            drop_last,
            generator: own_generator(generator),
            collate_fn: collate_fn.map(|function| function.0),
            num_workers,
            prefetch_factor: prefetch_factor.unwrap_or(2),
            persistent_workers,
            worker_init_fn: worker_init_fn.map(|function| function.0),
        };
        Object::new(match (sampler, batch_sampler) {
            (None, None) => DataLoader::new(dataset, options)?,
            (Some(sampler), None) => DataLoader::with_sampler(dataset, sampler, options)?,
            (None, Some(sampler)) => DataLoader::with_batch_sampler(dataset, sampler, options)?,
            (Some(_), Some(_)) => bail!(Argument, "give `sampler` or `batch_sampler`, not both"),
        })
    };
    /// The number of batches in an epoch.
    /// >>> len(torch.utils.data.DataLoader(torch.arange(10), batch_size=4))
    [DataLoader] fn __len__(loader: Arc<DataLoader>) => loader.len();
    /// Starts an epoch.
    /// >>> next(iter(torch.utils.data.DataLoader(torch.arange(10), batch_size=4)))
    [DataLoader] fn __iter__(loader: Arc<DataLoader>) => Object::new(Mutex::new(loader.iter()));
    /// The data set that it draws from.
    /// >>> len(torch.utils.data.DataLoader(torch.arange(10), batch_size=4).dataset)
    [DataLoader] get dataset(loader: Arc<DataLoader>) => dataset_value("Dataset", Arc::clone(&loader.dataset));
    /// What chooses the samples.
    /// >>> len(torch.utils.data.DataLoader(torch.arange(10), batch_size=4).sampler)
    [DataLoader] get sampler(loader: Arc<DataLoader>) => sampler_value("Sampler", match loader.samples_batches {
        true => Arc::new(SequentialSampler::new(loader.dataset.len()?)),
        false => loader.sampler()?,
    });
    /// The samples in a full batch, or None with a `batch_sampler`.
    /// >>> torch.utils.data.DataLoader(torch.arange(10), batch_size=4).batch_size
    [DataLoader] get batch_size(loader: Arc<DataLoader>)
        => (loader.options.batched && !loader.samples_batches).then_some(loader.options.batch_size);
    /// What chooses the batches, or None with `batch_size=None`.
    /// >>> list(torch.utils.data.DataLoader(torch.arange(10), batch_size=4).batch_sampler)
    [DataLoader] get batch_sampler(loader: Arc<DataLoader>)
        => loader.options.batched.then_some(sampler_value("BatchSampler", loader.batch_sampler()?));
    /// How many workers it has.
    /// >>> torch.utils.data.DataLoader(torch.arange(10), num_workers=2).num_workers
    [DataLoader] get num_workers(loader: Arc<DataLoader>) => loader.options.num_workers;
    /// Whether a last, smaller batch is left out.
    /// >>> torch.utils.data.DataLoader(torch.arange(10)).drop_last
    [DataLoader] get drop_last(loader: Arc<DataLoader>) => loader.options.drop_last;
    /// Within a loader's worker, its `id`, `num_workers`, `seed` and `dataset`; elsewhere None.
    /// >>> torch.utils.data.get_worker_info()
    ["torch.utils.data"] fn get_worker_info() => super::worker::current_info();
    /// The next batch, or None after the last.
    /// >>> next(iter(torch.utils.data.DataLoader(torch.arange(10))))
    [Batches] fn __next__(batches: Arc<Mutex<Batches>>)
        => batches.try_lock().ok_or_else(advancing_itself)?.next().transpose();
}
