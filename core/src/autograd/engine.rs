//! Running a graph backward.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::anomaly::check_for_nan;
use super::early::EarlyLeaves;
use super::frontier::Frontier;
use crate::base::{Result, check_interrupt, ensure};
use crate::dispatch::{add_if_short, autocast};
use crate::tensor::{AtEnd, Edge, Grads, Modes, Node, NodeInput, Tensor, WeakTensor, set_grad_enabled};

/// One backward pass.
pub(super) struct Pass<'a> {
    pub(super) retain_graph: bool,
    pub(super) create_graph: bool,
    /// The edges whose gradients are computed; all if absent.
    pub(super) wanted: Option<&'a [Edge]>,
    /// Whether the gradients accumulate in the leaves, rather than being returned.
    pub(super) accumulates: bool,
}

impl Pass<'_> {
    /// Sends each root's gradient down its edge, and returns the gradients of the wanted edges.
    pub(super) fn run(&self, roots: Vec<(NodeInput, Tensor)>) -> Result<Vec<Option<Tensor>>> {
        let _modes = (set_grad_enabled(self.create_graph), autocast::suspend());
        let wanted = self.wanted.unwrap_or_default();
        let relevant = self.wanted.map(|wanted| nodes_leading_to(wanted, &roots));
        let is_relevant = |node: &Node| relevant.as_ref().is_none_or(|nodes| nodes.contains(&node.sequence));
        let mut captured = vec![None; if self.accumulates { 0 } else { wanted.len() }];
        let (mut frontier, mut at_end) = (Frontier::default(), AtEnd::default());
        let mut early = EarlyLeaves::below(&roots);
        let (roots, root_grads): (Vec<_>, Vec<_>) = roots.into_iter().unzip();
        for (root, grad) in roots.iter().zip(root_grads) {
            deliver(&mut frontier, root, grad)?;
        }
        while let Some((node, mut grads)) = early.next(&mut frontier) {
            check_interrupt()?;
            if node.extras().is_some() {
                self.observe(node, &mut grads)?;
            }
            for (edge, slot) in wanted.iter().zip(&mut captured).filter(|(edge, _)| Arc::ptr_eq(&edge.node, node)) {
                *slot = grads.get(edge.output).cloned().flatten();
            }
            if let Some(leaf) = node.function.leaf() {
                if self.accumulates
                    && is_relevant(node)
                    && let (Some(leaf), Some(grad)) = (leaf.upgrade(), grads.pop().flatten())
                    && leaf.state().is_leaf_requiring_grad()
                {
                    accumulate_grad(&leaf, grad, self.create_graph)?;
                    if let Some(extras) = node.extras() {
                        extras.leaf_hooks.current().iter().try_for_each(|hook| hook(&mut at_end))?;
                    }
                }
                continue;
            }
            let needs = |input: &NodeInput| input.edge.as_ref().is_some_and(|edge| is_relevant(&edge.node));
            if !node.inputs.iter().any(needs) {
                continue;
            }
            if self.add_to_window(&mut frontier, node, &grads)? {
                continue;
            }
            let results = node.run(&grads, &needs, self.retain_graph)?;
            drop(grads);
            if Modes::current().anomaly {
                check_for_nan(node, &results)?;
            }
            for (input, grad) in node.inputs.iter().zip(results) {
                if let Some(grad) = grad.filter(|_| needs(input)) {
                    deliver(&mut frontier, input, grad)?;
                }
            }
        }
        at_end.run()?;
        Ok(captured)
    }

    /// Adds a slice's gradient straight into what its input has already received, and tells whether it could.
    ///
    /// Otherwise a loop over the rows of a tensor would cost the whole tensor for each row.
    fn add_to_window(&self, frontier: &mut Frontier<'_>, node: &Node, grads: &Grads) -> Result<bool> {
        let (Some(window), [input], [Some(grad)]) = (node.function.window(), &node.inputs[..], &grads[..]) else {
            return Ok(false);
        };
        let slot = input.edge.as_ref().and_then(|edge| frontier.received_by(&edge.node)?.get_mut(edge.output));
        let Some(slot @ Some(_)) = slot.filter(|_| !self.create_graph && !Modes::current().anomaly) else {
            return Ok(false);
        };
        *slot = Some(grad.added_to_window(slot.take(), &input.shape, window)?);
        Ok(true)
    }

    /// Shows a node's gradients to its hooks, and then leaves them in the tensors that retain theirs.
    fn observe(&self, node: &Arc<Node>, grads: &mut Grads) -> Result<()> {
        for hook in node.hooks().current() {
            for (output, grad) in
                grads.iter_mut().enumerate().filter_map(|(output, grad)| Some((output, grad.as_mut()?)))
            {
                // Other nodes may have been given the same memory, and a hook may write to it.
                if !grad.owns_its_memory() {
                    *grad = grad.copy()?;
                }
                if let Some(replacement) = hook(output, grad)? {
                    grad.check_grad(&replacement)?;
                    *grad = replacement;
                }
            }
        }
        let retainers = node.retainers().lock().clone();
        for tensor in retainers.iter().filter_map(WeakTensor::upgrade) {
            let edge = tensor.current_state().history.clone().filter(|edge| Arc::ptr_eq(&edge.node, node));
            if let Some(Some(grad)) = edge.and_then(|edge| grads.get(edge.output)) {
                accumulate_grad(&tensor, grad.clone(), self.create_graph)?;
            }
        }
        Ok(())
    }
}

/// The sequence numbers of the nodes, below the roots, that are wanted or have a path to a wanted one.
fn nodes_leading_to(wanted: &[Edge], roots: &[(NodeInput, Tensor)]) -> HashSet<u64> {
    fn sources(inputs: &[NodeInput]) -> impl Iterator<Item = &Node> {
        inputs.iter().filter_map(|input| Some(&*input.edge.as_ref()?.node))
    }
    let mut leading: HashSet<u64> = wanted.iter().map(|edge| edge.node.sequence).collect();
    let oldest = leading.iter().copied().min().unwrap_or(0);
    let mut reachable = BTreeMap::new();
    let mut pending: Vec<&Node> = roots.iter().flat_map(|(root, _)| sources(std::slice::from_ref(root))).collect();
    while let Some(node) = pending.pop() {
        if node.sequence > oldest && reachable.insert(node.sequence, node).is_none() {
            pending.extend(sources(&node.inputs));
        }
    }
    for (sequence, node) in reachable {
        if sources(&node.inputs).any(|source| leading.contains(&source.sequence)) {
            leading.insert(sequence);
        }
    }
    leading
}

/// Fits `grad` to the input that it is for, and adds it to what that input's node has received.
fn deliver<'g>(frontier: &mut Frontier<'g>, input: &'g NodeInput, grad: Tensor) -> Result<()> {
    let Some(edge) = &input.edge else { return Ok(()) };
    let grad = conform(grad, input)?;
    let grads = frontier.grads_of(&edge.node);
    while grads.len() <= edge.output {
        grads.push(None);
    }
    let slot = &mut grads[edge.output];
    *slot = Some(match slot.take() {
        Some(earlier) => sum(earlier, grad)?,
        None => grad,
    });
    Ok(())
}

fn conform(mut grad: Tensor, input: &NodeInput) -> Result<Tensor> {
    let (same_shape, dtype, device) = {
        let data = &grad.state().data;
        (*data.shape() == input.shape, data.dtype, data.device())
    };
    let home = input.device;
    ensure!(device.mixes_with(home), Device, "a gradient on {device} cannot flow into a tensor on {home}");
    if !same_shape {
        grad = grad.sum_to(&input.shape)?;
    }
    if dtype == input.dtype { Ok(grad) } else { grad.to_dtype(input.dtype) }
}

/// Adds in place where nobody else can see the memory.
fn sum(mut first: Tensor, mut second: Tensor) -> Result<Tensor> {
    let (total, term) = match first.owns_its_memory() {
        true => (first, second),
        false if second.owns_its_memory() => (second, first),
        false => return first.add(second),
    };
    if add_if_short(&total, &term)? { Ok(total) } else { total.add_(term) }
}

fn accumulate_grad(leaf: &Tensor, mut grad: Tensor, create_graph: bool) -> Result<()> {
    leaf.check_grad(&grad)?;
    // A gradient gets its leaf's strides, so that an optimizer walks both in step.
    let layout = || leaf.layout().compacted();
    let total = match leaf.grad() {
        Some(earlier) if create_graph => earlier.add(grad)?,
        Some(earlier) => return earlier.add_(grad).map(drop),
        None if grad.owns_its_memory() && grad.layout().steps_like(&layout()) => grad,
        None => Tensor::allocate(layout(), grad.dtype(), leaf.device())?.copy_(&grad)?,
    };
    let mut state = leaf.state();
    match state.grad.clone().filter(|_| !create_graph) {
        // Another thread's backward got here first.
        Some(theirs) => {
            drop(state);
            theirs.add_(total).map(drop)
        }
        None => {
            state.grad = Some(total);
            Ok(())
        }
    }
}
