//! The parameters that are gathered together, and the gathering.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::options::ShardOptions;
use super::shards::{empty, padded};
use crate::base::{DType, Device, Layout, Result, ensure};
use crate::distributed::backend::Collective;
use crate::distributed::group::ProcessGroup;
use crate::distributed::work::Work;
use crate::ops::cat;
use crate::storage::Storage;
use crate::tensor::{Edge, Shard, Tensor, TensorData, no_grad};

/// What a parameter's cell holds.
pub(super) type Content = (TensorData, Option<Edge>);

thread_local! {
    /// The shards of the parameters that show their whole weights just now, by id.
    pub(super) static SET_ASIDE: RefCell<HashMap<usize, Content>> = RefCell::default();
}

pub(super) struct Member {
    pub parameter: Tensor,
    pub shard: Shard,
    /// Takes the place of the whole weight's memory in values that are saved for backward.
    pub stand_in: Arc<Storage>,
}

impl Member {
    pub(super) fn new(parameter: Tensor, shard: Shard) -> Result<Self> {
        Ok(Self { parameter, shard, stand_in: Storage::allocate(Device::META, 0)? })
    }

    /// This rank's rows, and where their gradient goes.
    pub(super) fn own(&self) -> Content {
        SET_ASIDE.with_borrow(|shards| shards.get(&self.parameter.id()).cloned()).unwrap_or_else(|| {
            let state = self.parameter.state();
            (state.data.clone(), state.history.clone())
        })
    }

    /// The elements that each rank sends.
    pub(super) fn length(&self) -> usize {
        self.shard.most_rows() * self.shard.row_length()
    }
}

/// The members of one dtype on their way.
struct Batch {
    members: Vec<usize>,
    /// A row from each rank.
    all: Tensor,
    work: Work,
}

#[derive(Default)]
enum Weights {
    #[default]
    Sharded,
    Coming(Vec<Batch>),
    Whole(Vec<TensorData>),
}

/// Gradients laid out for a reduce-scatter.
pub(super) struct Packed {
    /// Whose they are.
    pub members: Vec<usize>,
    /// A row for each rank: its part of each gradient, and then a number for each that is 0 if this rank has none.
    pub rows: Tensor,
    /// Whether this rank has every gradient.
    pub is_complete: bool,
}

pub(super) struct Unit {
    /// The same on every rank, and no other unit's.
    pub name: String,
    pub group: ProcessGroup,
    pub members: Vec<Member>,
    pub options: ShardOptions,
    /// With the number of the forward pass that gathered them; 0 for backward.
    weights: Mutex<(Weights, u64)>,
    /// Whether backward averages the gradients, or only adds them to `unsent`.
    pub is_synced: AtomicBool,
    pub unsent: Mutex<Option<Packed>>,
    /// The units that ran in the last pass of which this was the outermost.
    pub order: Mutex<Option<Vec<Weak<Unit>>>>,
}

impl Unit {
    pub(super) fn new(name: String, group: ProcessGroup, members: Vec<Member>, options: ShardOptions) -> Self {
        let (weights, unsent, order) = Default::default();
        Self { name, group, members, options, weights, is_synced: true.into(), unsent, order }
    }

    pub(super) fn is_sharded(&self) -> bool {
        matches!(self.weights.lock().0, Weights::Sharded)
    }

    pub(super) fn free(&self) {
        let weights = std::mem::take(&mut *self.weights.lock());
        drop(weights);
    }

    /// Starts gathering unless that has been done, and tells whether it did.
    ///
    /// A forward `pass` takes nothing that was gathered before it, since an optimizer may have stepped.
    pub(super) fn fetch(&self, pass: Option<u64>) -> Result<bool> {
        let mut weights = self.weights.lock();
        if !matches!(weights.0, Weights::Sharded) && pass.is_none_or(|pass| pass == weights.1) {
            return Ok(false);
        }
        weights.0 = Weights::Sharded;
        *weights = (Weights::Coming(self.start(pass.map_or("backward", |_| "forward"))?), pass.unwrap_or(0));
        Ok(true)
    }

    fn start(&self, phase: &str) -> Result<Vec<Batch>> {
        let _unrecorded = no_grad();
        let mut kinds: Vec<(DType, Vec<usize>, Vec<Tensor>)> = Vec::new();
        for (position, member) in self.members.iter().enumerate() {
            let own = Tensor::new(member.own().0, None);
            let (found, wanted) = (own.shape(), member.shard.own_shape());
            ensure!(found == wanted, Shape, "a shard of shape {wanted} has been given data of shape {found}");
            let dtype = self.options.mp_policy.param_dtype.filter(|_| own.dtype().is_floating_point());
            let (dtype, piece) = (dtype.unwrap_or(own.dtype()), padded(&own, member.length())?);
            match kinds.iter_mut().find(|kind| kind.0 == dtype) {
                Some((_, members, pieces)) => _ = (members.push(position), pieces.push(piece)),
                None => kinds.push((dtype, vec![position], vec![piece])),
            }
        }
        let send = |(dtype, members, pieces): (DType, Vec<usize>, Vec<Tensor>)| {
            let own = cat(&pieces, 0)?.to_dtype(dtype)?;
            let all = empty([self.group.size(), own.numel()], &own)?;
            let purpose = format!("the weights for the {phase} of {}, as shards", self.name);
            Ok(Batch { members, work: self.group.run(&purpose, Collective::AllGather, &own, &all)?, all })
        };
        kinds.into_iter().map(send).collect()
    }

    /// Each member's whole weight, in memory of its own.
    pub(super) fn whole(&self, pass: Option<u64>) -> Result<Vec<TensorData>> {
        self.fetch(pass)?;
        let (_unrecorded, mut weights) = (no_grad(), self.weights.lock());
        let whole = match std::mem::take(&mut weights.0) {
            Weights::Coming(batches) => self.unpack(batches)?,
            Weights::Whole(whole) => whole,
            Weights::Sharded => Vec::new(),
        };
        weights.0 = Weights::Whole(whole.clone());
        Ok(whole)
    }

    fn unpack(&self, batches: Vec<Batch>) -> Result<Vec<TensorData>> {
        let mut whole = Vec::new();
        for Batch { members, all, work } in batches {
            work.wait()?;
            let lengths: Vec<usize> = members.iter().map(|&member| self.members[member].length()).collect();
            for (member, columns) in members.into_iter().zip(all.split_with_sizes(lengths, 1)?) {
                let data = empty(columns.shape(), &columns)?.copy_(&columns)?.snapshot();
                whole.push((member, data.with_layout(Layout::contiguous(self.members[member].shard.shape.clone()))));
            }
        }
        whole.sort_by_key(|(member, _)| *member);
        Ok(whole.into_iter().map(|(_, data)| data).collect())
    }
}
