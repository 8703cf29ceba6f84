//! What a library of collectives must supply.

use std::time::Duration;

use parking_lot::Mutex;

use super::placement::Placement;
use crate::base::{Device, Result};
use crate::tensor::Tensor;

/// How [`all_reduce`](super::all_reduce) combines the ranks' values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReduceOp {
    /// Their sum.
    #[default]
    Sum,
    /// Their mean.
    Avg,
    /// Their product.
    Product,
    /// The smallest.
    Min,
    /// The largest.
    Max,
}

/// What is done with an input and an output. Ranks are counted within the group, and no reduction is a mean or of bool.
#[derive(Clone, Copy, Debug)]
pub enum Collective<'a> {
    /// The output, which is the input, becomes the ranks' inputs combined.
    AllReduce(ReduceOp),
    /// The same on one rank. The others' stay as they are.
    Reduce(ReduceOp, usize),
    /// Each rank's output is its slice of the inputs combined.
    ReduceScatter(ReduceOp),
    /// The output, which is the input, becomes that of one rank.
    Broadcast(usize),
    /// The output is the ranks' inputs, one after another.
    AllGather,
    /// Consecutive runs of the input go to the ranks, and those of the output come from them.
    AllToAll {
        /// The elements for each rank.
        sent: &'a [usize],
        /// The elements from each rank.
        received: &'a [usize],
    },
    /// The input goes to one rank.
    Send(usize),
    /// The output comes from one rank.
    Receive(usize),
}

/// A collective that is running beside this rank's other work. It keeps its tensors alive.
pub trait Pending: Send {
    /// Makes the work that is queued from now on wait for it.
    fn wait(&mut self) -> Result<()>;

    /// Whether it has finished.
    fn is_completed(&self) -> Result<bool>;
}

/// One rank's end of a group of processes. Calls come one at a time, and none outlasts the timeout.
pub trait Communicator: Send {
    /// Where this rank is in the group.
    fn placement(&self) -> Placement;

    /// The device whose tensors it sends.
    fn device(&self) -> Device;

    /// Every rank's bytes, in order; `None` for a rank that [assumed](Self::assume) instead. It waits for no device.
    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<Option<Vec<u8>>>>;

    /// Passes over one exchange without waiting for anybody, if it can, and tells whether it has.
    fn assume(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Ends the job, because a rank that assumed has started a collective that the others will never join.
    fn abandon(&mut self, _reason: &str) {}

    /// An exchange with one other rank, which gives that rank's bytes.
    fn exchange_with(&mut self, peer: usize, bytes: &[u8]) -> Result<Vec<u8>>;

    /// Starts a collective that all ranks agree on. What does not finish at once gives a handle.
    ///
    /// The tensors are contiguous vectors of one dtype on [`Self::device`], and overlap only if they are one. Only
    /// those of `AllToAll` can be empty.
    fn start(
        &mut self,
        collective: Collective<'_>,
        input: &Tensor,
        output: &Tensor,
    ) -> Result<Option<Box<dyn Pending>>>;

    /// The group of these ranks, which ascend, if this is one of them. Every rank of the world calls it.
    fn subgroup(&mut self, ranks: &[usize]) -> Result<Option<Box<dyn Communicator>>>;

    /// Waits for the work that this rank has queued.
    fn synchronize(&mut self) -> Result<()> {
        Ok(())
    }

    /// Leaves the group in good order. Dropping the world's instead tells the others that this rank has failed.
    fn close(self: Box<Self>) -> Result<()>;
}

/// Where the ranks first find each other: PyTorch's `init_method`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meeting {
    /// As `MASTER_ADDR` and `MASTER_PORT` say.
    Environment,
    /// At rank 0's host and port.
    Address(String, u16),
    /// At the address that rank 0 writes into this file.
    File(std::path::PathBuf),
}

/// Joins a group, given what is known of this rank, if anything, and a timeout.
pub(super) type Connect = fn(Option<Placement>, &Meeting, Duration) -> Result<Box<dyn Communicator>>;

static BACKENDS: Mutex<Vec<(&str, Connect)>> = Mutex::new(Vec::new());

/// Offers a backend to `init_process_group`.
pub fn register_communicator(name: &'static str, connect: Connect) {
    BACKENDS.lock().push((name, connect));
}

pub(super) fn find(name: &str) -> Option<(&'static str, Connect)> {
    BACKENDS.lock().iter().copied().find(|(known, _)| *known == name)
}
