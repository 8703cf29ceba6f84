//! The module that keeps its copies on all ranks alike.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::group::ProcessGroup;
use super::reducer::{Reducer, copy_from_first};
use super::world::world_for;
use crate::base::{Result, ensure, error, named, options};
use crate::nn::{Layer, Module};
use crate::tensor::is_grad_enabled;
use crate::value::{Arguments, Value};

const NAME: &str = "DistributedDataParallel";

options! {
    /// The options of [`DistributedDataParallel`].
    pub struct DataParallelOptions {
        /// Whether every rank takes rank 0's buffers, such as running statistics, after each backward.
        broadcast_buffers: bool = true,
        /// The mebibytes of gradients that are sent at a time.
        bucket_cap_mb: f64 = 25.0,
        /// The ranks that train together; by default all.
        process_group: Option<ProcessGroup> = None,
    }
}

/// Gives every rank's module rank 0's state, and from then on averages its gradients during backward.
///
/// The wrapped module is the child `module`. Parameters that a rank does not use need no option.
#[derive(Clone)]
pub struct DistributedDataParallel(Module);

struct Wrapper {
    /// Absent in a world of one.
    reducer: Option<Arc<Reducer>>,
    pauses: Arc<AtomicUsize>,
    /// Tells the wrapped module from a deep copy, whose gradients nothing would average.
    original: Module,
}

impl Layer for Wrapper {
    fn class_name(&self) -> &str {
        NAME
    }

    fn forward(&self, module: &Module, arguments: Arguments<'_>) -> Result<Value> {
        let inner = module.child("module")?;
        if let Some(reducer) = self.reducer.as_ref().filter(|_| is_grad_enabled()) {
            ensure!(inner.is_same(&self.original), Unsupported, "a copy of a {NAME} cannot train; copy its `module`");
            reducer.forget_failed_pass();
            reducer.is_active.store(self.pauses.load(Relaxed) == 0, Relaxed);
        }
        inner.call(arguments)
    }
}

/// While it lives, the gradients of forward passes accumulate without being averaged.
#[must_use = "averaging resumes when this is dropped"]
pub struct NoSync(Arc<AtomicUsize>);

impl Drop for NoSync {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

pub(super) fn pause(module: &Module) -> Result<NoSync> {
    let wrapper = module.layer::<Wrapper>().ok_or_else(|| error!(Argument, "only a {NAME} has no_sync()"))?;
    wrapper.pauses.fetch_add(1, Relaxed);
    Ok(NoSync(Arc::clone(&wrapper.pauses)))
}

impl DistributedDataParallel {
    /// Every rank must call this, with modules of the same shapes.
    pub fn new(module: impl Into<Module>, options: &DataParallelOptions) -> Result<Self> {
        let module: Module = module.into();
        ensure!(options.bucket_cap_mb >= 0.0, Argument, "bucket_cap_mb cannot be {}", options.bucket_cap_mb);
        let capacity = (options.bucket_cap_mb * f64::from(1 << 20)) as usize;
        let state = [module.parameters(), module.buffers()].concat();
        let is_whole = state.iter().all(|tensor| tensor.shard().is_none());
        ensure!(is_whole, Argument, "a sharded module averages its own gradients; leave out {NAME}");
        let shapes: Vec<String> = state
            .iter()
            .map(|tensor| format!("{}{}", tensor.shape(), if tensor.requires_grad() { "" } else { " frozen" }))
            .collect();
        let group = options.process_group.clone().map_or_else(|| world_for(NAME), Ok)?;
        ensure!(group.rank().is_some(), Argument, "this rank is not in `process_group`");
        let model = format!("a model of {} tensors, shaped {}", shapes.len(), shapes.join(" "));
        let has_peers = named(NAME, || group.agreed(&model, true, |_| Ok(())))?.is_some();
        let reducer = has_peers.then(|| {
            copy_from_first(&group, "initial state", state, capacity)?;
            Reducer::attach(group, &module, capacity, options.broadcast_buffers)
        });
        let wrapper = Wrapper { reducer: reducer.transpose()?, pauses: Arc::default(), original: module.clone() };
        let wrapper = Module::with_layer(wrapper);
        wrapper.add_module("module", module)?;
        Ok(Self(wrapper))
    }

    /// For accumulating gradients over several batches: run all but the last forward pass under the guard.
    pub fn no_sync(&self) -> Result<NoSync> {
        pause(&self.0)
    }
}

impl Deref for DistributedDataParallel {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.0
    }
}

impl From<DistributedDataParallel> for Module {
    fn from(wrapper: DistributedDataParallel) -> Self {
        wrapper.0
    }
}
