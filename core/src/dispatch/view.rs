//! Making views, which change the layout and nothing else.

use std::sync::Arc;

use smallvec::smallvec;

use super::op::node_name;
use crate::base::{Layout, Result, Shape, named};
use crate::tensor::{
    Backward, Edge, Function, Grads, Node, NodeInput, SavedValues, Tensor, TensorData, ViewOf, is_grad_enabled,
};

/// Maps the gradient of a result, and the shape of the one input, to the input's gradient.
pub(crate) trait UnaryBackward: Fn(&Tensor, &Shape) -> Result<Tensor> + Send + Sync + 'static {}

impl<F: Fn(&Tensor, &Shape) -> Result<Tensor> + Send + Sync + 'static> UnaryBackward for F {}

struct UnaryFunction<F>(&'static str, F);

impl<F: UnaryBackward> Function for UnaryFunction<F> {
    fn name(&self) -> String {
        node_name(self.0)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        Ok(smallvec![Some(self.1(step.grad()?, &step.inputs()[0].shape)?)])
    }
}

pub(super) fn unary_edge(name: &'static str, input: NodeInput, backward: impl UnaryBackward) -> Edge {
    let node: Arc<Node> = Node::new(UnaryFunction(name, backward), smallvec![input], SavedValues::new());
    Edge { node, output: 0 }
}

/// A tensor of `result`, recorded as a function of `input` that saves nothing.
pub(crate) fn record_unary(
    name: &'static str,
    input: &Tensor,
    result: TensorData,
    backward: impl UnaryBackward,
) -> Tensor {
    Tensor::new(result, input.link().map(|link| unary_edge(name, link, backward)))
}

/// A view of `input` under the layout that `relayout` makes of its own, which must stay inside the storage.
pub(crate) fn view(
    name: &'static str,
    input: &Tensor,
    relayout: impl FnOnce(&Layout) -> Result<Layout>,
    backward: impl UnaryBackward,
) -> Result<Tensor> {
    let (source, view_of, link) = input.view_source();
    let layout = relayout(&source.layout).and_then(|layout| layout.shape.check().map(|()| layout));
    let data = TensorData { layout: layout.map_err(|error| error.in_op(name))?, ..source };
    Ok(Tensor::new_view(data, link.map(|link| unary_edge(name, link, backward)), Some(view_of)))
}

/// A view that shows some elements once each, in their order. `relayout` must serve any layout of the input's shape.
pub(crate) fn window(
    name: &'static str,
    input: &Tensor,
    relayout: impl Fn(&Layout) -> Result<Layout> + Send + Sync + 'static,
) -> Result<Tensor> {
    let (source, view_of, link) = input.view_source();
    let layout = named(name, || relayout(&source.layout).and_then(|layout| layout.shape.check().map(|()| layout)))?;
    let record = |link| Node::new(WindowFunction(name, relayout), smallvec![link], SavedValues::new());
    let history = link.map(|link| Edge { node: record(link), output: 0 });
    Ok(Tensor::new_view(TensorData { layout, ..source }, history, Some(view_of)))
}

struct WindowFunction<F>(&'static str, F);

impl<F: Fn(&Layout) -> Result<Layout> + Send + Sync + 'static> Function for WindowFunction<F> {
    fn name(&self) -> String {
        node_name(self.0)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        Ok(smallvec![Some(step.grad()?.added_to_window(None, &step.inputs()[0].shape, &self.1)?)])
    }

    fn window(&self) -> Option<&(dyn Fn(&Layout) -> Result<Layout> + Send + Sync + 'static)> {
        Some(&self.1)
    }
}

impl Tensor {
    /// `total`, a gradient of `shape` that is zero if absent, with this tensor added to the part that `window` shows.
    ///
    /// Once the total is in memory of its own, this takes time in proportion to the part.
    pub(crate) fn added_to_window(
        &self,
        total: Option<Self>,
        shape: &Shape,
        window: &dyn Fn(&Layout) -> Result<Layout>,
    ) -> Result<Self> {
        let part = |whole: &Self| whole.with_layout(&window(&whole.layout())?);
        let Some(mut total) = total else {
            if self.numel() == shape.numel() {
                return self.reshape(shape);
            }
            let whole = self.new_zeros(shape)?;
            part(&whole)?.copy_(self)?;
            return Ok(whole);
        };
        if !total.owns_its_memory() {
            total = total.copy()?;
        }
        part(&total)?.add_(self)?;
        Ok(total)
    }

    /// This tensor as the input of a new node, if it is to be recorded.
    pub(crate) fn link(&self) -> Option<NodeInput> {
        let state = is_grad_enabled().then(|| self.current_state())?;
        Some(NodeInput::new(&state.data, Some(state.history.clone()?)))
    }

    /// What a new view of this tensor starts from.
    pub(crate) fn view_source(&self) -> (TensorData, ViewOf, Option<NodeInput>) {
        let grad_enabled = is_grad_enabled();
        let state = if grad_enabled { self.current_state() } else { self.state() };
        let tracked = grad_enabled && state.view.as_ref().is_none_or(|view| view.version.is_some());
        let base = state.view.as_ref().map_or(self, |view| &view.base).clone();
        let link =
            state.history.as_ref().filter(|_| tracked).map(|edge| NodeInput::new(&state.data, Some(edge.clone())));
        (state.data.clone(), ViewOf { base, version: tracked.then(|| state.data.version()) }, link)
    }
}
