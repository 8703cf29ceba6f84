//! The autograd graph, as plain data.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::lock::BriefLock;
use super::mode::{Modes, current_location, saved_store};
use super::{Backward, SavedStore, SavedValues, Tensor, TensorData, WeakTensor};
use crate::base::{DType, Device, Hooks, Layout, Result, Shape, ensure};

/// One gradient per input or output of a node. `None` is a gradient that nobody needs, or that is zero.
pub type Grads = SmallVec<[Option<Tensor>; 3]>;

/// The backward step of one recorded operation.
pub trait Function: Send + Sync + 'static {
    /// The name that PyTorch prints as `grad_fn`.
    fn name(&self) -> String;

    /// The inputs' gradients. The engine sums each to its input's shape and casts it.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads>;

    /// The leaf whose `grad` receives what reaches this node.
    fn leaf(&self) -> Option<&WeakTensor> {
        None
    }

    /// For a view of a part of its input: which part, so that the engine can add the gradient to that part alone.
    fn window(&self) -> Option<&Window> {
        None
    }
}

/// Maps any layout of a tensor to that of some of its elements, each shown once.
pub type Window = dyn Fn(&Layout) -> Result<Layout> + Send + Sync;

/// Where a tensor's gradient goes: one output of a node.
#[derive(Clone)]
pub struct Edge {
    /// The node that made the tensor, or that accumulates a leaf's gradient.
    pub node: Arc<Node>,
    /// Which of the node's outputs the tensor is.
    pub output: usize,
}

/// What a node remembers of an input.
pub struct NodeInput {
    /// Absent if the input needs no gradient.
    pub edge: Option<Edge>,
    /// The shape its gradient must have.
    pub shape: Shape,
    /// The dtype its gradient must have.
    pub dtype: DType,
    /// The device its gradient must be on.
    pub device: Device,
}

impl NodeInput {
    #[inline]
    pub(crate) fn new(data: &TensorData, edge: Option<Edge>) -> Self {
        Self { edge, shape: data.shape().clone(), dtype: data.dtype, device: data.device() }
    }
}

pub(crate) type NodeInputs = SmallVec<[NodeInput; 2]>;

/// One recorded operation.
pub struct Node<F: ?Sized = dyn Function> {
    /// Grows with each node made, so a node's inputs always have smaller numbers than it has.
    pub(crate) sequence: u64,
    pub(crate) inputs: NodeInputs,
    saved: BriefLock<SavedValues>,
    saved_count: usize,
    extras: OnceLock<Box<Extras>>,
    pub(crate) function: F,
}

/// Sees the gradient of each of a node's outputs, with its position, and may replace it.
pub(crate) type GradHook = dyn Fn(usize, &Tensor) -> Result<Option<Tensor>> + Send + Sync;

/// Runs once a leaf's gradient has been accumulated.
pub(crate) type LeafHook = dyn Fn(&mut AtEnd) -> Result<()> + Send + Sync;

type Errand = Box<dyn FnOnce() -> Result<()>>;

/// What is to be done when a backward pass has succeeded.
#[derive(Default)]
pub(crate) struct AtEnd(Vec<(usize, Errand)>);

impl AtEnd {
    /// Adds `errand`, unless this owner has added one. Tells whether it did.
    pub(crate) fn claim(&mut self, owner: usize, errand: impl FnOnce() -> Result<()> + 'static) -> bool {
        let is_new = self.0.iter().all(|(earlier, _)| *earlier != owner);
        if is_new {
            self.0.push((owner, Box::new(errand)));
        }
        is_new
    }

    pub(crate) fn run(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(_, errand)| errand())
    }
}

/// What few nodes have, kept apart so that the rest stay small.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) hooks: Hooks<GradHook>,
    pub(crate) leaf_hooks: Hooks<LeafHook>,
    /// Computed tensors that asked to keep their gradients.
    pub(crate) retainers: Mutex<Vec<WeakTensor>>,
    /// Where in a script the operation was, if anomaly mode was on.
    pub(crate) location: Option<String>,
    /// Holds the saved values instead of the node.
    store: Option<(Arc<dyn SavedStore>, usize)>,
}

impl Node {
    #[inline]
    pub(crate) fn new(function: impl Function, inputs: NodeInputs, mut saved: SavedValues) -> Arc<Self> {
        let saved_count = saved.len();
        let (sequence, extras) = Self::begin(&mut saved);
        Arc::new(Node { sequence, inputs, saved_count, saved: BriefLock::new(saved), extras, function })
    }

    /// The part of [`Node::new`] that need not be compiled for each op.
    fn begin(saved: &mut SavedValues) -> (u64, OnceLock<Box<Extras>>) {
        static SEQUENCE: AtomicU64 = AtomicU64::new(0);
        // With the headers of the tensors that it saves.
        crate::storage::spend_memory(1024);
        let sequence = SEQUENCE.fetch_add(1, Ordering::Relaxed);
        let (extras, modes) = (OnceLock::new(), Modes::current());
        if modes.anomaly || modes.has_saved_store {
            let store = saved_store().filter(|_| !saved.is_empty());
            let store = store.map(|store| (store.clone(), store.put(std::mem::take(saved))));
            let location = modes.anomaly.then(current_location).flatten();
            extras.get_or_init(|| Box::new(Extras { location, store, ..Extras::default() }));
        }
        (sequence, extras)
    }

    #[inline]
    pub(crate) fn extras(&self) -> Option<&Extras> {
        self.extras.get().map(|extras| &**extras)
    }

    pub(crate) fn hooks(&self) -> &Hooks<GradHook> {
        &self.extras.get_or_init(Box::default).hooks
    }

    pub(crate) fn leaf_hooks(&self) -> &Hooks<LeafHook> {
        &self.extras.get_or_init(Box::default).leaf_hooks
    }

    pub(crate) fn retainers(&self) -> &Mutex<Vec<WeakTensor>> {
        &self.extras.get_or_init(Box::default).retainers
    }

    /// Runs the backward step, and frees the saved values unless `retain` is set.
    pub(crate) fn run(
        self: &Arc<Self>,
        grads: &[Option<Tensor>],
        needs: &dyn Fn(&NodeInput) -> bool,
        retain: bool,
    ) -> Result<Grads> {
        let saved = match self.extras().and_then(|extras| extras.store.as_ref()) {
            Some((store, ticket)) => store.take(*ticket).inspect(|_| _ = (!retain).then(|| store.release(*ticket)))?,
            None if self.saved_count == 0 => SavedValues::new(),
            None if retain => self.saved.lock().clone(),
            None => std::mem::take(&mut *self.saved.lock()),
        };
        ensure!(
            saved.len() == self.saved_count,
            Autograd,
            "an earlier backward freed the values that {} saved; give that call retain_graph=True, or detach() \
             what is carried over from the previous step",
            self.function.name()
        );
        self.function.backward(&Backward { node: self, grads, needs, saved: &saved })
    }
}

// A long chain would overflow the stack if each node dropped the next.
impl<F: ?Sized> Drop for Node<F> {
    fn drop(&mut self) {
        fn detach_inputs(inputs: &mut NodeInputs, pending: &mut SmallVec<[Arc<Node>; 8]>) {
            pending.extend(inputs.iter_mut().filter_map(|input| Some(input.edge.take()?.node)));
        }
        let mut pending = SmallVec::new();
        detach_inputs(&mut self.inputs, &mut pending);
        while let Some(mut node) = pending.pop() {
            if Arc::strong_count(&node) == 1
                && let Some(last_owner) = Arc::get_mut(&mut node)
            {
                detach_inputs(&mut last_owner.inputs, &mut pending);
            }
        }
    }
}

/// Ends the graph at a leaf. The engine does the accumulating.
pub(super) struct AccumulateGrad(pub(super) WeakTensor);

impl Function for AccumulateGrad {
    fn name(&self) -> String {
        "AccumulateGrad".into()
    }

    fn backward(&self, _: &Backward<'_>) -> Result<Grads> {
        Ok(Grads::new())
    }

    fn leaf(&self) -> Option<&WeakTensor> {
        Some(&self.0)
    }
}

/// The operation that made a tensor, as [`Tensor::grad_fn`] gives it.
#[derive(Clone)]
pub struct GradFn(pub(crate) Arc<Node>);

impl GradFn {
    /// PyTorch's name for it, such as `MulBackward0`.
    pub fn name(&self) -> String {
        self.0.function.name()
    }
}

impl std::fmt::Debug for GradFn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<{}>", self.name())
    }
}
