//! Letting parameters show their whole weights for a while.

use std::cell::RefCell;
use std::sync::Arc;

use super::backward::{Scatter, finish_link};
use super::unit::{Content, SET_ASIDE, Unit};
use crate::base::{Result, ensure};
use crate::tensor::{Edge, Node, NodeInput, NodeInputs, SavedValues, Tensor, TensorData};

thread_local! {
    /// The units whose weights are lent, the innermost last.
    static LENDERS: RefCell<Vec<Arc<Unit>>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn innermost() -> Option<Arc<Unit>> {
    LENDERS.with_borrow(|lenders| lenders.last().cloned())
}

fn swap(parameter: &Tensor, (data, history): Content) -> Content {
    let mut state = parameter.state();
    (std::mem::replace(&mut state.data, data), std::mem::replace(&mut state.history, history))
}

/// While it lives, a unit's parameters are its whole weights.
pub(super) struct Loan {
    unit: Arc<Unit>,
    /// What each member held, and whether that was its shard, rather than the loan of an outer unit that has it too.
    before: Vec<(Content, bool)>,
    /// The weights, each with its version.
    whole: Vec<(TensorData, u64)>,
}

impl Loan {
    pub(super) fn new(unit: &Arc<Unit>, whole: Vec<TensorData>, start: u64) -> Result<Self> {
        let (mut inputs, mut trained) = (NodeInputs::from_iter([finish_link()?]), Vec::new());
        for (position, member) in unit.members.iter().enumerate() {
            if let (own, edge @ Some(_)) = member.own() {
                inputs.push(NodeInput::new(&own, edge));
                trained.push(position);
            }
        }
        let scatter = Scatter { unit: Arc::clone(unit), members: trained.clone(), start };
        let (node, mut before) = (Node::new(scatter, inputs, SavedValues::new()), Vec::new());
        for (position, (member, weight)) in unit.members.iter().zip(&whole).enumerate() {
            let history = trained.binary_search(&position).ok().map(|output| Edge { node: node.clone(), output });
            let (held, id) = (swap(&member.parameter, (weight.clone(), history)), member.parameter.id());
            let is_shard = SET_ASIDE.with_borrow(|shards| !shards.contains_key(&id));
            SET_ASIDE.with_borrow_mut(|shards| shards.extend(is_shard.then(|| (id, held.clone()))));
            before.push((held, is_shard));
        }
        LENDERS.with_borrow_mut(|lenders| lenders.push(Arc::clone(unit)));
        let whole = whole.into_iter().map(|weight| (weight.clone(), weight.version())).collect();
        Ok(Self { unit: Arc::clone(unit), before, whole })
    }

    /// Refuses a change to a whole weight, which would be lost with it.
    pub(super) fn check_untouched(&self) -> Result<()> {
        for (member, (lent, version)) in self.unit.members.iter().zip(&self.whole) {
            let is_same = member.parameter.snapshot().shares_storage(lent) && lent.version() == *version;
            ensure!(is_same, Unsupported, "{} is sharded, so its forward cannot change a parameter", self.unit.name);
        }
        Ok(())
    }

    /// A tensor that stays whole, if this one is a parameter that is about to become a shard again.
    pub(super) fn lasting(&self, tensor: &Tensor) -> Tensor {
        if !self.unit.members.iter().any(|member| member.parameter.is_same(tensor)) {
            return tensor.clone();
        }
        let state = tensor.state();
        Tensor::new(state.data.clone(), state.history.clone())
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        for (member, (held, is_shard)) in self.unit.members.iter().zip(self.before.drain(..)) {
            drop(swap(&member.parameter, held));
            if is_shard {
                SET_ASIDE.with_borrow_mut(|shards| shards.remove(&member.parameter.id()));
            }
        }
        LENDERS.with_borrow_mut(Vec::pop);
    }
}
