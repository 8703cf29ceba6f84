//! Accumulating a leaf's gradient as soon as it is complete.
//!
//! A leaf is older than all that uses it, so the engine would come to it last. Whoever sends gradients while backward
//! goes on needs them sooner, and pays for that with a walk of the graph.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::frontier::{Entry, Frontier};
use crate::tensor::{Node, NodeInput, Tensor};

static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// From now on, leaves that have a hook for their accumulation are not left for the end.
pub(crate) fn accumulate_early() {
    IS_WANTED.store(true, Relaxed);
}

/// The sequence number of each hooked leaf's oldest consumer, and its own, ascending.
#[derive(Default)]
pub(super) struct EarlyLeaves(Vec<(u64, u64)>);

impl EarlyLeaves {
    pub(super) fn below(roots: &[(NodeInput, Tensor)]) -> Self {
        if !IS_WANTED.load(Relaxed) {
            return Self::default();
        }
        fn source(input: &NodeInput) -> Option<(u64, &Node)> {
            input.edge.as_ref().map(|edge| (edge.node.sequence, &*edge.node))
        }
        let mut pending: BTreeMap<_, _> = roots.iter().filter_map(|(root, _)| source(root)).collect();
        let mut consumers = HashMap::new();
        while let Some((consumer, node)) = pending.pop_last() {
            for (sequence, node) in node.inputs.iter().filter_map(source) {
                if node.function.leaf().is_none() {
                    pending.insert(sequence, node);
                } else if node.extras().is_some_and(|extras| !extras.leaf_hooks.current().is_empty()) {
                    consumers.insert(sequence, consumer);
                }
            }
        }
        let mut leaves: Vec<_> = consumers.into_iter().map(|(leaf, consumer)| (consumer, leaf)).collect();
        leaves.sort_unstable();
        Self(leaves)
    }

    /// Takes from `frontier` a leaf that can receive nothing more, or else the newest node.
    #[inline]
    pub(super) fn next<'g>(&mut self, frontier: &mut Frontier<'g>) -> Option<Entry<'g>> {
        while let Some((_, leaf)) = self.0.pop_if(|(consumer, _)| frontier.is_older_than(*consumer)) {
            if let Some(entry) = frontier.remove(leaf) {
                return Some(entry);
            }
        }
        frontier.pop_newest()
    }
}
