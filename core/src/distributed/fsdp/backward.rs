//! Averaging and splitting the whole weights' gradients, and freeing the weights that backward has passed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

use super::shards::{empty, padded};
use super::unit::{Packed, Unit};
use crate::autograd::entry::accumulate;
use crate::base::{DType, Device, Layout, Result, Shape, ensure, error, named};
use crate::distributed::backend::{Collective, ReduceOp};
use crate::distributed::work::Work;
use crate::ops::cat;
use crate::storage::Storage;
use crate::tensor::{Backward, Edge, Function, Grads, Node, NodeInput, SavedValues, Tensor, is_grad_enabled};

/// Orders the starts and ends of the units' calls. Backward goes through them in reverse.
pub(super) fn now() -> u64 {
    static CLOCK: AtomicU64 = AtomicU64::new(1);
    CLOCK.fetch_add(1, Relaxed)
}

/// The units that hold their weights for backward, each with the start of the call that needs them.
static HOLDERS: Mutex<Vec<(Weak<Unit>, u64)>> = Mutex::new(Vec::new());

pub(super) fn hold(unit: &Arc<Unit>, start: u64) {
    let mut holders = HOLDERS.lock();
    holders.retain(|(other, _)| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(unit));
    holders.push((Arc::downgrade(unit), start));
}

/// Frees the weights of the calls that started at `moment` or later.
pub(super) fn free_since(moment: u64) {
    let passed: Vec<_> = HOLDERS.lock().extract_if(.., |(_, start)| *start >= moment).collect();
    passed.iter().filter_map(|(unit, _)| unit.upgrade()).for_each(|unit| unit.free());
}

/// A unit's gradients on their way.
struct Reduction {
    unit: Arc<Unit>,
    members: Vec<usize>,
    is_complete: bool,
    /// This rank's row of the result.
    row: Tensor,
    work: Work,
}

impl Reduction {
    fn start(unit: &Arc<Unit>, Packed { members, rows, is_complete }: Packed) -> Result<Self> {
        // Dividing first keeps float16 in range.
        let row = empty([rows.div_(unit.group.size() as i64)?.size(1)?], &rows)?;
        let purpose = format!("the gradients of {}, for its parameters {members:?},", unit.name);
        let work = unit.group.run(&purpose, Collective::ReduceScatter(ReduceOp::Sum), &rows, &row)?;
        Ok(Self { unit: Arc::clone(unit), members, is_complete, row, work })
    }

    /// Each member's rows of its mean gradient. What no rank used has none, so that optimizers pass over it.
    fn finish(self) -> Result<Vec<Option<Tensor>>> {
        self.work.wait()?;
        let members = || self.members.iter().map(|&member| &self.unit.members[member]);
        let lengths: Vec<usize> = members().map(|member| member.length()).chain([self.members.len()]).collect();
        let parts = self.row.split_with_sizes(lengths, 0)?;
        // Only a rank that lacks a gradient waits for its card.
        let marks = if self.is_complete { Vec::new() } else { parts[self.members.len()].to_vec::<f32>()? };
        let own = |(position, member): (usize, &super::unit::Member)| {
            let rows = || parts[position].narrow(0, 0, member.shard.elements().len())?.view(member.shard.own_shape());
            (marks.get(position) != Some(&0.0)).then(rows).transpose()
        };
        members().enumerate().map(own).collect()
    }

    fn accumulate(self) -> Result<()> {
        let (unit, members) = (Arc::clone(&self.unit), self.members.clone());
        let pairs = members.iter().map(|&member| &unit.members[member]).zip(self.finish()?);
        let (members, grads): (Vec<_>, Vec<_>) =
            pairs.filter(|(member, grad)| grad.is_some() && member.parameter.requires_grad()).unzip();
        accumulate(&members.iter().map(|member| &member.parameter).collect::<Vec<_>>(), &grads)?;
        members.iter().for_each(|member| _ = member.parameter.marked_grad());
        Ok(())
    }
}

/// The latest reduction, which runs while backward goes through the next unit.
static LATEST: Mutex<Option<Reduction>> = Mutex::new(None);
/// The memory of the gradient that is on its way to [`Finish`]. A pass that fails drops it.
static TOKEN: Mutex<Weak<Storage>> = Mutex::new(Weak::new());

fn accumulate_latest() -> Result<()> {
    let latest = LATEST.lock().take();
    latest.map_or(Ok(()), Reduction::accumulate)
}

/// The units that have kept gradients back, in an order that all ranks share.
static OWING: Mutex<Vec<Weak<Unit>>> = Mutex::new(Vec::new());

fn keep_back(unit: &Arc<Unit>, packed: Packed) {
    *unit.unsent.lock() = Some(packed);
    let (mut owing, unit) = (OWING.lock(), Arc::downgrade(unit));
    if !owing.iter().any(|other| other.ptr_eq(&unit)) {
        owing.push(unit);
    }
}

/// Sends what was kept back by units that average again, but had no part in this pass.
fn send_owed() -> Result<()> {
    let is_due = |unit: &mut Weak<Unit>| unit.upgrade().is_none_or(|unit| unit.is_synced.load(Relaxed));
    let due: Vec<_> = OWING.lock().extract_if(.., is_due).collect();
    due.iter().filter_map(Weak::upgrade).try_for_each(|unit| {
        let unsent = unit.unsent.lock().take();
        unsent.map_or(Ok(()), |packed| Reduction::start(&unit, packed)?.accumulate())
    })
}

fn token() -> Result<Tensor> {
    Tensor::allocate(Layout::contiguous(Shape::from([1])), DType::Float32, Device::CPU)
}

/// A node that is older than every [`Scatter`], and so runs after them.
struct Finish;

impl Function for Finish {
    fn name(&self) -> String {
        "FullyShardFinish".into()
    }

    fn backward(&self, _: &Backward<'_>) -> Result<Grads> {
        free_since(0);
        named("fully_shard", || accumulate_latest().and_then(|()| send_owed())).map(|()| Grads::new())
    }
}

pub(super) fn finish_link() -> Result<NodeInput> {
    static FINISH: LazyLock<Result<Arc<Node>>> = LazyLock::new(|| {
        // The engine passes over a node that leads nowhere.
        let end = token()?;
        let inputs = [NodeInput::new(&end.snapshot(), Some(end.leaf_edge()))].into_iter().collect();
        Ok(Node::new(Finish, inputs, SavedValues::new()))
    });
    let node = FINISH.as_ref().map_err(|problem| error!(Autograd, "{problem}"))?.clone();
    Ok(NodeInput::new(&token()?.snapshot(), Some(Edge { node, output: 0 })))
}

/// The history of a call's whole weights. Its inputs are [`Finish`] and the shards of `members`.
pub(super) struct Scatter {
    pub unit: Arc<Unit>,
    /// Those that are trained.
    pub members: Vec<usize>,
    pub start: u64,
}

impl Scatter {
    fn pack(&self, step: &Backward<'_>) -> Result<Packed> {
        let (count, ranks) = (self.members.len(), self.unit.group.size());
        let any = (0..count).find_map(|output| step.grad_of(output));
        let any = any.ok_or_else(|| error!(Autograd, "{} got no gradient", self.unit.name))?;
        let (marks, mut pieces) = (any.new_ones([ranks, count])?, Vec::new());
        for (output, &member) in self.members.iter().enumerate() {
            let length = self.unit.members[member].length();
            pieces.push(match step.grad_of(output) {
                Some(grad) => padded(grad, ranks * length)?.view([ranks, length])?,
                None => marks.select(1, output as i64)?.zero_().and_then(|_| any.new_zeros([ranks, length]))?,
            });
        }
        pieces.push(marks);
        let rows = cat(&pieces, 1)?;
        let rows = rows.to_dtype(self.unit.options.mp_policy.reduce_dtype.unwrap_or(rows.dtype()))?.contiguous()?;
        let is_complete = (0..count).all(|output| step.grad_of(output).is_some());
        Ok(Packed { members: self.members.clone(), rows, is_complete })
    }

    fn with_unsent(&self, packed: Packed) -> Result<Packed> {
        let Some(mut earlier) = self.unit.unsent.lock().take() else { return Ok(packed) };
        let is_alike = earlier.members == packed.members;
        ensure!(is_alike, Autograd, "parameters were frozen or unfrozen while their gradients were being accumulated");
        earlier.is_complete |= packed.is_complete;
        earlier.rows.add_(packed.rows).map(|_| earlier)
    }

    fn scatter(&self, step: &Backward<'_>) -> Result<Grads> {
        ensure!(!is_grad_enabled(), Unsupported, "a sharded module has no second derivatives; leave out create_graph");
        free_since(self.start);
        // A pass that asks for particular gradients does not come to `Finish`.
        if !step.needs(0) {
            return Ok([None].into_iter().chain(Reduction::start(&self.unit, self.pack(step)?)?.finish()?).collect());
        }
        let is_first = TOKEN.lock().strong_count() == 0;
        let token = is_first.then(token).transpose()?;
        if let Some(token) = &token {
            *TOKEN.lock() = Arc::downgrade(&token.snapshot().storage);
            LATEST.lock().take();
        }
        accumulate_latest()?;
        let packed = self.with_unsent(self.pack(step)?)?;
        match self.unit.is_synced.load(Relaxed) {
            true => *LATEST.lock() = Some(Reduction::start(&self.unit, packed)?),
            false => keep_back(&self.unit, packed),
        }
        Ok([token].into_iter().collect())
    }
}

impl Function for Scatter {
    fn name(&self) -> String {
        "FullyShardBackward".into()
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        named("fully_shard", || self.scatter(step))
    }
}
