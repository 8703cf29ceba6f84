//! Values kept for the backward pass, and how a formula gets them back.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Edge, Node, NodeInput, Tensor, TensorData, is_grad_enabled};
use crate::base::{Result, ensure, error};

/// Which value of an operation was saved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Input(usize),
    Output(usize),
    /// Anything else that a custom function kept.
    Other(usize),
}

/// A value kept for backward. It holds no tensor handle, so a graph has no reference cycles.
#[derive(Clone)]
pub(crate) struct Saved {
    pub(crate) role: Role,
    pub(crate) version: u64,
    pub(crate) data: TensorData,
}

impl Saved {
    #[inline]
    pub(crate) fn new(role: Role, data: TensorData) -> Self {
        Self { role, version: data.version(), data }
    }
}

pub(crate) type SavedValues = SmallVec<[Saved; 2]>;

/// Takes charge of what nodes save, as activation checkpointing does.
pub(crate) trait SavedStore: Send + Sync {
    /// Takes one node's values, and gives a ticket for them.
    fn put(&self, saved: SavedValues) -> usize;

    /// The values behind a ticket.
    fn take(&self, ticket: usize) -> Result<SavedValues>;

    /// Says that a ticket will not be shown again.
    fn release(&self, _ticket: usize) {}

    /// Has `run` find things as they were while this store took values. It is the second run of a checkpoint inside.
    fn reenter(&self, run: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        run()
    }
}

/// What a backward formula can ask for.
pub struct Backward<'a> {
    pub(super) node: &'a Arc<Node>,
    pub(super) grads: &'a [Option<Tensor>],
    pub(super) needs: &'a dyn Fn(&NodeInput) -> bool,
    pub(super) saved: &'a [Saved],
}

impl Backward<'_> {
    /// The gradient of the first output.
    #[inline]
    pub fn grad(&self) -> Result<&Tensor> {
        self.grad_of(0).ok_or_else(|| error!(Autograd, "{} got no gradient", self.node.function.name()))
    }

    /// The gradient of an output, unless nothing that is being differentiated used it.
    #[inline]
    pub fn grad_of(&self, output: usize) -> Option<&Tensor> {
        self.grads.get(output)?.as_ref()
    }

    /// The same step with other gradients of the outputs.
    pub(crate) fn with_grads<'b>(&'b self, grads: &'b [Option<Tensor>]) -> Backward<'b> {
        Backward { grads, ..*self }
    }

    /// The shape, dtype and device of each input.
    #[inline]
    pub fn inputs(&self) -> &[NodeInput] {
        &self.node.inputs
    }

    /// Whether an input needs a gradient.
    #[inline]
    pub fn needs(&self, input: usize) -> bool {
        self.node.inputs.get(input).is_some_and(self.needs)
    }

    /// Computes an input's gradient only if it is needed.
    #[inline]
    pub fn if_needed(&self, input: usize, grad: impl FnOnce() -> Result<Tensor>) -> Result<Option<Tensor>> {
        self.needs(input).then(grad).transpose()
    }

    /// A saved input.
    pub fn input(&self, input: usize) -> Result<Tensor> {
        self.unpack(Role::Input(input))
    }

    /// The saved inputs from `first` on.
    pub fn inputs_from(&self, first: usize) -> Result<Vec<Tensor>> {
        (first..self.node.inputs.len()).map(|input| self.input(input)).collect()
    }

    /// A saved output. It is attached to this node again, so that second derivatives pass through it.
    pub fn output(&self, output: usize) -> Result<Tensor> {
        self.unpack(Role::Output(output))
    }

    pub(crate) fn unpack(&self, role: Role) -> Result<Tensor> {
        let name = || self.node.function.name();
        let saved = self.saved.iter().find(|saved| saved.role == role);
        let Saved { data, version, .. } = saved.ok_or_else(|| error!(Autograd, "{} saved too little", name()))?;
        ensure!(
            data.version() == *version,
            Autograd,
            "{} needs a {} tensor of shape {} that has since been changed in place; \
             use an out-of-place operation there, or change a clone()",
            name(),
            data.dtype,
            data.shape()
        );
        let history = match role {
            _ if !is_grad_enabled() || !data.dtype.is_inexact() => None,
            Role::Input(input) => self.node.inputs[input].edge.clone(),
            Role::Output(output) => Some(Edge { node: self.node.clone(), output }),
            Role::Other(_) => None,
        };
        Ok(Tensor::new(data.clone(), history))
    }
}
