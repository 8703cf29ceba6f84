//! Keeping histories right when views and their bases are written in place.

use smallvec::smallvec;

use super::complex::real_layout;
use super::view::unary_edge;
use crate::base::{Layout, Result, ensure};
use crate::tensor::{
    Backward, BriefGuard, Edge, Function, GradFn, Grads, Node, NodeInput, SavedValues, State, Tensor, ViewOf,
};

impl Tensor {
    /// Locks the cell, having first rebuilt a view's history if its memory was written since it was made.
    #[inline]
    pub(crate) fn current_state(&self) -> BriefGuard<'_, State> {
        let state = self.state();
        match &state.view {
            Some(ViewOf { base, version: Some(seen) }) if *seen != state.data.version() => {
                let base = base.clone();
                drop(state);
                self.follow(&base)
            }
            _ => state,
        }
    }

    #[cold]
    fn follow(&self, base: &Self) -> BriefGuard<'_, State> {
        let (base_data, base_history) = {
            let base = base.state();
            (base.data.clone(), base.history.clone())
        };
        let mut state = self.state();
        if !state.data.shares_storage(&base_data) {
            // One of the two has had its data replaced, so they have nothing more to do with each other.
            state.view = None;
            return state;
        }
        let version = Some(state.data.version());
        state.view = Some(ViewOf { base: base.clone(), version });
        let (link, window) = (NodeInput::new(&base_data, base_history), real_layout(&state.data));
        let backward = move |grad: &Self, _: &_| {
            grad.as_reals()?.through_storage(&real_layout(&base_data), &window)?.reals_as(base_data.dtype)
        };
        state.history = link.edge.is_some().then(|| unary_edge("as_strided", link, backward));
        self.keep_retaining(&state);
        state
    }

    /// Refuses an in-place write that would make gradients wrong. Returns the base, if this is a view.
    pub(super) fn check_writable(&self, recording: bool) -> Result<Option<Self>> {
        const REMEDY: &str = "do it under no_grad, or use an out-of-place operation";
        let (data, view) = {
            let state = self.state();
            let is_leaf = state.is_leaf_requiring_grad();
            ensure!(!is_leaf, Autograd, "a leaf that requires grad cannot be changed in place; {REMEDY}");
            let Some(view) = state.view.clone() else { return Ok(None) };
            (state.data.clone(), view)
        };
        let base = view.base.state();
        if !base.data.shares_storage(&data) {
            return Ok(None);
        }
        let is_leaf = base.is_leaf_requiring_grad();
        ensure!(!is_leaf, Autograd, "a view of a leaf that requires grad cannot be changed in place; {REMEDY}");
        ensure!(
            view.version.is_some() || !(recording || base.history.is_some()),
            Autograd,
            "a view made under no_grad cannot be changed in place outside it; do both inside, or both outside"
        );
        drop(base);
        Ok(Some(view.base))
    }

    /// Makes `written`, the result of an in-place op, the history of these elements.
    pub(super) fn rewrite_history(&self, written: Edge, base: Option<Self>) {
        let Some(base) = base else {
            let mut state = self.state();
            (state.history, state.view) = (Some(written), None);
            return self.keep_retaining(&state);
        };
        // This view, like all others, rebuilds its own history from the base's when it next needs it.
        let window = self.snapshot();
        let mut state = base.state();
        let before = state.history.take();
        let inputs = smallvec![NodeInput::new(&state.data, before), NodeInput::new(&window, Some(written))];
        let function = CopySlices { base: real_layout(&state.data), window: real_layout(&window) };
        state.history = Some(Edge { node: Node::new(function, inputs, SavedValues::new()), output: 0 });
        base.keep_retaining(&state);
    }

    /// Tells this tensor's present node to leave the gradient in it, if it retains its gradient.
    pub(crate) fn keep_retaining(&self, state: &State) {
        if let Some(edge) = state.history.as_ref().filter(|_| state.retains_grad) {
            edge.node.retainers().lock().push(self.downgrade());
        }
    }

    /// Whether gradients are computed for this tensor.
    pub fn requires_grad(&self) -> bool {
        self.current_state().history.is_some()
    }

    /// Whether no recorded operation made this tensor. Only leaves accumulate a [`grad`](Tensor::grad).
    pub fn is_leaf(&self) -> bool {
        self.grad_fn().is_none()
    }

    /// The recorded operation that made this tensor.
    pub fn grad_fn(&self) -> Option<GradFn> {
        let state = self.current_state();
        state.history.as_ref().filter(|_| !state.is_leaf_requiring_grad()).map(|edge| GradFn(edge.node.clone()))
    }

    /// Sets whether gradients are computed for this leaf, and returns it.
    pub fn requires_grad_(&self, requires_grad: bool) -> Result<Self> {
        let mut state = self.current_state();
        match (requires_grad, state.history.is_some()) {
            (true, false) => {
                let dtype = state.data.dtype;
                ensure!(dtype.is_inexact(), DType, "only floating-point tensors can require grad, not {dtype}");
                // A leaf's history starts with itself, whatever it was a view of.
                let edge = state.dormant.take().unwrap_or_else(|| self.leaf_edge());
                (state.history, state.view) = (Some(edge), None);
            }
            (false, true) => {
                let is_leaf = state.is_leaf_requiring_grad();
                ensure!(is_leaf, Autograd, "only a leaf can stop requiring grad; use detach() on a computed tensor");
                state.dormant = state.history.take();
            }
            _ => {}
        }
        Ok(self.clone())
    }
}

/// A base after a write through one of its views. Its inputs are the old base and the view's new values.
///
/// The layouts are of real numbers, since one of the two may be complex and the other not.
struct CopySlices {
    base: Layout,
    window: Layout,
}

impl Function for CopySlices {
    fn name(&self) -> String {
        "CopySlices".into()
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, [base, view]) = (&step.grad()?.as_reals()?, [0, 1].map(|input| step.inputs()[input].dtype));
        if self.window.numel() == 0 {
            return Ok(smallvec![
                Some(step.grad()?.clone()),
                Some(grad.new_zeros(&self.window.shape)?.reals_as(view)?)
            ]);
        }
        let outside = grad.new_zeros(self.base.span().end.max(self.window.span().end))?;
        outside.with_layout(&self.base)?.copy_(grad)?;
        let window = outside.with_layout(&self.window)?;
        let inside = window.copy()?.reals_as(view)?;
        let outside =
            step.if_needed(0, || window.zero_().and_then(|_| outside.with_layout(&self.base)?.reals_as(base)))?;
        Ok(smallvec![outside, Some(inside)])
    }
}
