//! What tensors and their graphs hold, for finding cycles through a script's gradient hooks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Node, Tensor};
use crate::base::{Tracer, WeakLink};

/// Until a script has given a tensor a hook, no cycle leads through one.
static HOOKS_HOLD_VALUES: AtomicBool = AtomicBool::new(false);

/// Whether tracing a tensor does anything.
pub fn tensors_are_traced() -> bool {
    HOOKS_HOLD_VALUES.load(Relaxed)
}

impl Tensor {
    pub(crate) fn trace_holdings(&self, tracer: &mut Tracer) {
        if !tensors_are_traced() {
            return;
        }
        tracer.holds(self.shared_state(), |state, tracer| {
            let Some(state) = state.try_lock() else { return };
            state.history.iter().chain(&state.dormant).for_each(|edge| trace_node(&edge.node, tracer));
            state
                .grad
                .iter()
                .chain(state.view.iter().map(|view| &view.base))
                .for_each(|tensor| tensor.trace_holdings(tracer));
        });
    }

    /// Says what the hook that was last registered holds.
    pub(crate) fn last_hook_holds(&self, held: WeakLink) {
        HOOKS_HOLD_VALUES.store(true, Relaxed);
        let edge = self.current_state().history.clone();
        edge.into_iter().for_each(|edge| edge.node.hooks().last_holds(held.clone()));
    }
}

fn trace_node(node: &Arc<Node>, tracer: &mut Tracer) {
    let trace = |node: &Node, tracer: &mut Tracer| {
        node.inputs.iter().flat_map(|input| &input.edge).for_each(|edge| trace_node(&edge.node, tracer));
        node.extras().into_iter().for_each(|extras| extras.hooks.trace(tracer));
    };
    tracer.holds_changeable(node, trace, |node| node.extras().into_iter().for_each(|extras| extras.hooks.clear()));
}
