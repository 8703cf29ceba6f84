//! What tools show of a tensor's graph.

use std::collections::HashMap;
use std::sync::Arc;

use super::entry::link_of;
use crate::base::{Result, Shape, ensure};
use crate::tensor::{Node, Tensor};

/// A step of a graph.
pub struct GraphNode {
    /// As `grad_fn` prints it.
    pub name: String,
    /// The shape of its result.
    pub shape: Shape,
    /// The tensor whose gradient it accumulates, if it is a leaf.
    pub leaf: Option<Tensor>,
    /// The positions of the nodes that it passes gradients to.
    pub inputs: Vec<usize>,
}

/// The graph behind a tensor. Every node comes before its inputs, so the first is the tensor's own.
pub fn graph_of(tensor: &Tensor, most_nodes: usize) -> Result<Vec<GraphNode>> {
    let mut found: HashMap<u64, (Arc<Node>, Shape)> = HashMap::new();
    let mut pending: Vec<_> =
        link_of(tensor, "the tensor")?.edge.map(|edge| (edge.node, tensor.shape())).into_iter().collect();
    while let Some((node, shape)) = pending.pop() {
        if found.insert(node.sequence, (Arc::clone(&node), shape)).is_none() {
            ensure!(
                found.len() <= most_nodes,
                Argument,
                "the graph has more than {most_nodes} nodes; show a part of it"
            );
            pending
                .extend(node.inputs.iter().filter_map(|input| Some((input.edge.clone()?.node, input.shape.clone()))));
        }
    }
    let mut nodes: Vec<_> = found.into_values().collect();
    nodes.sort_by_key(|(node, _)| std::cmp::Reverse(node.sequence));
    let position = |wanted: &Arc<Node>| nodes.iter().position(|(node, _)| Arc::ptr_eq(node, wanted));
    let describe = |(node, shape): &(Arc<Node>, Shape)| GraphNode {
        name: node.function.name(),
        shape: shape.clone(),
        leaf: node.function.leaf().and_then(|leaf| leaf.upgrade()),
        inputs: node.inputs.iter().filter_map(|input| position(&input.edge.as_ref()?.node)).collect(),
    };
    Ok(nodes.iter().map(describe).collect())
}
