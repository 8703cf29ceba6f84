//! The tensor handle and the cell behind it.

use std::sync::{Arc, Weak};

use super::graph::AccumulateGrad;
use super::lock::{BriefGuard, BriefLock};
use super::{Edge, Node, NodeInputs, SavedValues, TensorData};
use crate::base::{DType, Device, Layout, Result, Shape, ensure, wrap_dim};

/// A multi-dimensional array on a device, with an optional gradient history.
///
/// A `Tensor` is a handle: [`Clone`] gives another handle to the same tensor, and [`Tensor::copy`] copies the
/// elements. Methods that end in `_` write in place, and every view of the same memory sees the write.
///
/// ```
/// let x = mindtorch::tensor([[1.0_f32, 2.0], [3.0, 4.0]])?.requires_grad_(true)?;
/// let loss = (&x * &x)?.sum()?;
/// loss.backward()?;
/// assert_eq!(x.grad().unwrap().to_vec::<f32>()?, [2.0, 4.0, 6.0, 8.0]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor(Arc<BriefLock<State>>);

/// Everything about a tensor can be swapped, so that a parameter keeps its identity when it moves.
pub(crate) struct State {
    pub(crate) data: TensorData,
    /// Present exactly when the tensor requires grad. A view's may be out of date: see `view`.
    pub(crate) history: Option<Edge>,
    pub(crate) grad: Option<Tensor>,
    pub(crate) view: Option<ViewOf>,
    pub(crate) is_parameter: bool,
    /// If `nn.Buffer` made it: whether it belongs in a state dict.
    pub(crate) buffer_persists: Option<bool>,
    /// Whether a computed tensor keeps its gradient too.
    pub(crate) retains_grad: bool,
    /// The edge of a leaf that has stopped requiring grad, kept for its hooks.
    pub(crate) dormant: Option<Edge>,
}

/// Ties a view's history to that of the tensor whose memory it shows.
#[derive(Clone)]
pub(crate) struct ViewOf {
    /// Never a view itself.
    pub(crate) base: Tensor,
    /// The version for which the view's history holds, or `None` for a view made without recording.
    pub(crate) version: Option<u64>,
}

/// A handle that does not keep its tensor alive.
#[derive(Clone)]
pub struct WeakTensor(Weak<BriefLock<State>>);

impl WeakTensor {
    pub(crate) fn upgrade(&self) -> Option<Tensor> {
        self.0.upgrade().map(Tensor)
    }
}

impl State {
    pub(crate) fn is_leaf_requiring_grad(&self) -> bool {
        self.history.as_ref().is_some_and(|edge| edge.node.function.leaf().is_some())
    }
}

impl Tensor {
    pub(crate) fn shared_state(&self) -> &Arc<BriefLock<State>> {
        &self.0
    }

    #[inline]
    pub(crate) fn new(data: TensorData, history: Option<Edge>) -> Self {
        Self::new_view(data, history, None)
    }

    #[inline]
    pub(crate) fn new_view(data: TensorData, history: Option<Edge>, view: Option<ViewOf>) -> Self {
        let state = State {
            data,
            history,
            grad: None,
            view,
            is_parameter: false,
            buffer_persists: None,
            retains_grad: false,
            dormant: None,
        };
        Self(Arc::new(BriefLock::new(state)))
    }

    /// A tensor with unspecified contents.
    #[inline]
    pub(crate) fn allocate(layout: Layout, dtype: DType, device: Device) -> Result<Self> {
        Ok(Self::new(TensorData::allocate(layout, dtype, device)?, None))
    }

    /// Locks the cell. Hold it briefly, and never while locking another tensor's.
    #[inline]
    pub(crate) fn state(&self) -> BriefGuard<'_, State> {
        self.0.lock()
    }

    #[inline]
    pub(crate) fn snapshot(&self) -> TensorData {
        self.state().data.clone()
    }

    pub(crate) fn layout(&self) -> Layout {
        self.state().data.layout.clone()
    }

    pub(crate) fn downgrade(&self) -> WeakTensor {
        WeakTensor(Arc::downgrade(&self.0))
    }

    /// An edge that ends the graph at this tensor.
    pub(crate) fn leaf_edge(&self) -> Edge {
        let sink = AccumulateGrad(self.downgrade());
        Edge { node: Node::new(sink, NodeInputs::new(), SavedValues::new()), output: 0 }
    }

    /// Whether nothing else can see these elements, so that they may be overwritten or given away.
    pub(crate) fn owns_its_memory(&mut self) -> bool {
        let Some(state) = Arc::get_mut(&mut self.0).map(BriefLock::get_mut) else { return false };
        if state.history.is_some() {
            return false;
        }
        // A temporary view may be all that keeps its base alive.
        state.view = None;
        let data = &state.data;
        let fills_storage = data.layout.numel() * data.dtype.itemsize() == data.storage.bytes();
        Arc::strong_count(&data.storage) == 1 && fills_storage && data.layout.is_dense()
    }

    /// A number that tells live tensors apart.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether both handles are the same tensor, as Python's `is`.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The size of each dimension.
    pub fn shape(&self) -> Shape {
        self.state().data.shape().clone()
    }

    /// The size of one dimension; a negative `dim` counts from the end.
    pub fn size(&self, dim: i64) -> Result<usize> {
        self.size_and_stride(dim).map(|(size, _)| size)
    }

    /// The step in storage, in elements, along one dimension.
    pub fn stride(&self, dim: i64) -> Result<usize> {
        self.size_and_stride(dim).map(|(_, stride)| stride)
    }

    fn size_and_stride(&self, dim: i64) -> Result<(usize, usize)> {
        let layout = &self.state().data.layout;
        ensure!(layout.rank() > 0, Index, "a 0-dim tensor has no dimension {dim}");
        let dim = wrap_dim(dim, layout.rank())?;
        Ok((layout.shape[dim], layout.strides[dim]))
    }

    /// The step in storage, in elements, along each dimension.
    pub fn strides(&self) -> Vec<usize> {
        self.state().data.layout.strides.to_vec()
    }

    /// Where in its storage the first element is.
    pub fn storage_offset(&self) -> usize {
        self.state().data.layout.offset
    }

    /// The number of dimensions.
    pub fn dim(&self) -> usize {
        self.state().data.layout.rank()
    }

    /// The number of elements.
    pub fn numel(&self) -> usize {
        self.state().data.layout.numel()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.state().data.dtype
    }

    /// Where the elements are.
    pub fn device(&self) -> Device {
        self.state().data.device()
    }

    /// Whether the elements lie in row-major order without gaps.
    pub fn is_contiguous(&self) -> bool {
        self.state().data.layout.is_contiguous()
    }

    /// The same elements, without a history. Saved values still notice writes to it.
    pub fn detach(&self) -> Self {
        Self::new(self.snapshot(), None)
    }

    /// As [`Tensor::detach`], but autograd does not notice writes to it.
    pub fn data(&self) -> Self {
        Self::new(TensorData { own_version: Some(Arc::default()), ..self.snapshot() }, None)
    }

    /// Makes this tensor show `source`'s elements, shape, dtype and device, and keeps its identity.
    pub fn set_data(&self, source: &Self) -> Result<()> {
        source.mark_as(self.shard());
        let data = source.snapshot();
        let mut state = self.state();
        let allowed = state.history.is_none() || data.dtype.is_inexact();
        ensure!(allowed, DType, "a tensor that requires grad cannot take {} data", data.dtype);
        // Values saved from this tensor must go on noticing writes to it, as after `p.data -= step`.
        let own_version = state.data.own_version.clone().filter(|_| state.data.shares_storage(&data));
        state.data = TensorData { own_version, ..data };
        Ok(())
    }

    /// The gradient accumulated in this leaf.
    pub fn grad(&self) -> Option<Self> {
        self.state().grad.clone()
    }

    /// Replaces or clears the accumulated gradient.
    pub fn set_grad(&self, grad: Option<&Self>) -> Result<()> {
        if let Some(grad) = grad {
            ensure!(!grad.is_same(self), Argument, "a tensor cannot be its own grad");
            self.check_grad(grad)?;
        }
        let previous = std::mem::replace(&mut self.state().grad, grad.cloned());
        drop(previous);
        Ok(())
    }

    /// Refuses a gradient whose shape, dtype or device is not this tensor's.
    pub(crate) fn check_grad(&self, grad: &Self) -> Result<()> {
        let describe = |tensor: &Self| {
            let data = &tensor.state().data;
            (data.shape().clone(), data.dtype, data.device())
        };
        let ((shape, dtype, device), (grad_shape, grad_dtype, grad_device)) = (describe(self), describe(grad));
        ensure!(
            shape == grad_shape && dtype == grad_dtype && device.mixes_with(grad_device),
            Autograd,
            "a {grad_dtype} gradient of shape {grad_shape} on {grad_device} does not fit \
             a {dtype} tensor of shape {shape} on {device}"
        );
        Ok(())
    }
}

impl From<&Tensor> for Tensor {
    fn from(tensor: &Tensor) -> Self {
        tensor.clone()
    }
}
