//! The collectives. They record no gradients, and write their results in place.

use super::backend::{Collective, Communicator, ReduceOp};
use super::group::ProcessGroup;
use super::work::Work;
use super::world::world_for;
use crate::base::{DType, Layout, Result, ensure, named};
use crate::tensor::{Tensor, no_grad};

/// A new vector with the tensor's elements.
fn flat_copy(tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    let copy = Tensor::allocate(Layout::contiguous(tensor.shape()), dtype, tensor.device())?;
    copy.copy_(tensor)?.view([tensor.numel()])
}

/// Brings the tensors into the form that a backend takes, and starts the collective.
fn start(link: &mut dyn Communicator, collective: Collective<'_>, input: &Tensor, output: &Tensor) -> Result<Work> {
    let (_unrecorded, is_in_place) = (no_grad(), input.is_same(output));
    let (own, dtype) = (link.device(), input.dtype());
    for given in [input.device(), output.device()] {
        ensure!(own.mixes_with(given), Device, "this rank sends tensors on {own}, not on {given}; move it with to()");
    }
    if input.numel() == 0 && !matches!(collective, Collective::AllToAll { .. }) {
        return Ok(Work::default());
    }
    let summing = |op| if op == ReduceOp::Avg { ReduceOp::Sum } else { op };
    let (collective, op) = match collective {
        Collective::AllReduce(op) => (Collective::AllReduce(summing(op)), Some(op)),
        Collective::Reduce(op, root) => (Collective::Reduce(summing(op), root), Some(op)),
        Collective::ReduceScatter(op) => (Collective::ReduceScatter(summing(op)), Some(op)),
        other => (other, None),
    };
    let (is_mean, rank) = (op == Some(ReduceOp::Avg), link.placement().rank);
    let carrier = if op.is_some() && dtype == DType::Bool { DType::Int32 } else { dtype };
    let only_reads = match collective {
        Collective::Send(_) => true,
        Collective::Reduce(_, root) => root != rank,
        Collective::Broadcast(root) => root == rank,
        _ => false,
    };
    let vector = |tensor: &Tensor, may_share: bool| match may_share && tensor.is_contiguous() && carrier == dtype {
        true => tensor.detach().view([tensor.numel()]).map(|flat| (flat, true)),
        false => flat_copy(&tensor.detach(), carrier).map(|flat| (flat, false)),
    };
    let overlaps = !is_in_place && input.snapshot().shares_storage(&output.snapshot());
    let sent = vector(input, !overlaps && !(is_mean && (only_reads || !is_in_place)))?;
    let (received, is_direct) = if is_in_place { sent.clone() } else { vector(output, true)? };
    if is_mean {
        // Dividing first keeps float16 in range.
        sent.0.div_(link.placement().world_size as i64)?;
    }
    let work = Work(link.start(collective, &sent.0, &received)?);
    if only_reads {
        return Ok(work);
    }
    if is_direct {
        output.snapshot().bump_version();
        return Ok(work);
    }
    work.wait()?;
    output.detach().copy_(&received.view(output.shape())?).map(|_| Work::default())
}

impl ProcessGroup {
    /// Starts a collective once the ranks agree on it. `purpose` tells it from others, in errors too.
    pub(super) fn run(
        &self,
        purpose: &str,
        collective: Collective<'_>,
        input: &Tensor,
        output: &Tensor,
    ) -> Result<Work> {
        let (dtype, given) = (input.dtype(), input.device());
        ensure!(output.dtype() == dtype, DType, "the output is {}, but the input {dtype}", output.dtype());
        if let Collective::AllReduce(op) | Collective::Reduce(op, _) | Collective::ReduceScatter(op) = collective {
            let can_divide = op != ReduceOp::Avg || dtype.is_floating_point();
            ensure!(can_divide, DType, "a mean needs floating point, not {dtype}");
        }
        let place = if self.device().mixes_with(given) { String::new() } else { format!(" on {given}") };
        let shape = match collective {
            Collective::AllToAll { .. } => String::new(),
            _ => format!(" {}", input.shape()),
        };
        let call = format!("{purpose} of {dtype}{shape}{place}");
        let work = self.agreed(&call, false, |link| start(link, collective, input, output))?;
        if work.is_none() && self.rank().is_some() && !input.is_same(output) {
            output.detach().copy_(&input.detach().reshape(output.shape())?)?;
        }
        Ok(work.unwrap_or_default())
    }

    /// Refuses a `whole` that is not one `part` for each rank, stacked or joined along the first dimension.
    fn check_parts(&self, whole: &Tensor, part: &Tensor) -> Result<()> {
        let (whole, part, ranks) = (whole.shape(), part.shape(), self.size());
        let is_stacked = whole.split_first() == Some((&ranks, &part[..]));
        let is_joined = whole.len() == part.len() && whole.get(1..) == part.get(1..) || whole.len() == 1;
        let fits = whole.numel() == ranks * part.numel() && (is_stacked || is_joined);
        ensure!(fits || self.rank().is_none(), Shape, "shape {whole} is not {ranks} parts of shape {part}");
        Ok(())
    }

    /// Replaces each rank's tensor with all of theirs combined.
    pub fn all_reduce(&self, tensor: &Tensor, op: ReduceOp) -> Result<Work> {
        named("all_reduce", || self.run(&format!("all_reduce ({op:?})"), Collective::AllReduce(op), tensor, tensor))
    }

    /// Replaces the tensor of rank `destination` with all the ranks' combined.
    pub fn reduce(&self, tensor: &Tensor, destination: usize, op: ReduceOp) -> Result<Work> {
        named("reduce", || {
            let collective = Collective::Reduce(op, self.position_of(destination)?);
            self.run(&format!("reduce ({op:?}) to {destination}"), collective, tensor, tensor)
        })
    }

    /// Replaces each rank's tensor with that of rank `source`.
    pub fn broadcast(&self, tensor: &Tensor, source: usize) -> Result<Work> {
        named("broadcast", || {
            let collective = Collective::Broadcast(self.position_of(source)?);
            self.run(&format!("broadcast from {source}"), collective, tensor, tensor)
        })
    }

    /// Fills `output` with the ranks' inputs, stacked or joined along the first dimension.
    pub fn all_gather_into_tensor(&self, output: &Tensor, input: &Tensor) -> Result<Work> {
        named("all_gather_into_tensor", || {
            self.check_parts(output, input)?;
            self.run("all_gather", Collective::AllGather, input, output)
        })
    }

    /// Every rank's tensor, in the order of the ranks.
    pub fn all_gather(&self, tensor: &Tensor) -> Result<Vec<Tensor>> {
        named("all_gather", || {
            if self.rank().is_none() {
                return Ok(Vec::new());
            }
            let shape = crate::Shape([self.size()].iter().chain(tensor.shape().iter()).copied().collect());
            let stacked = Tensor::allocate(Layout::contiguous(shape), tensor.dtype(), tensor.device())?;
            self.run("all_gather", Collective::AllGather, tensor, &stacked)?.wait()?;
            stacked.unbind(0)
        })
    }

    /// Combines the ranks' inputs, and gives each rank its part of the result, split along the first dimension.
    pub fn reduce_scatter_tensor(&self, output: &Tensor, input: &Tensor, op: ReduceOp) -> Result<Work> {
        named("reduce_scatter_tensor", || {
            self.check_parts(input, output)?;
            self.run(&format!("reduce_scatter ({op:?})"), Collective::ReduceScatter(op), input, output)
        })
    }

    /// The number of elements in each rank's rows of `tensor`.
    fn split_counts(&self, tensor: &Tensor, sizes: Option<&[usize]>) -> Result<Vec<usize>> {
        let (rows, ranks) = (tensor.size(0)?, self.size());
        ensure!(sizes.is_some() || rows % ranks == 0, Shape, "{rows} rows cannot be split evenly over {ranks} ranks");
        let sizes = sizes.map_or_else(|| vec![rows / ranks; ranks], <[usize]>::to_vec);
        let total = sizes.iter().try_fold(0_usize, |total, &size| total.checked_add(size));
        let fits = sizes.len() == ranks && total == Some(rows);
        ensure!(fits, Shape, "the sizes {sizes:?} do not split {rows} rows over {ranks} ranks");
        Ok(sizes.iter().map(|size| size * (tensor.numel() / rows.max(1))).collect())
    }

    /// Refuses sizes by which one rank would send what another does not expect.
    fn check_counts(&self, sent: &[usize], received: &[usize]) -> Result<()> {
        let own: Vec<u8> = sent.iter().chain(received).flat_map(|&count| (count as u64).to_le_bytes()).collect();
        let (all, ranks) = (self.exchange("the sizes of all_to_all_single", &own)?, self.ranks());
        let count = |rank: usize, at: usize| all[rank].as_chunks().0.get(at).map_or(0, |&raw| u64::from_le_bytes(raw));
        for (from, to) in (0..ranks.len()).flat_map(|from| (0..ranks.len()).map(move |to| (from, to))) {
            let (sent, wanted, from, to) = (count(from, to), count(to, ranks.len() + from), ranks[from], ranks[to]);
            ensure!(sent == wanted, Shape, "rank {from} sends {sent} elements to rank {to}, which expects {wanted}");
        }
        Ok(())
    }

    /// Sends some rows of `input` to each rank, and fills `output` with those that come. By default all get as many.
    pub fn all_to_all_single(
        &self,
        output: &Tensor,
        input: &Tensor,
        output_split_sizes: Option<&[usize]>,
        input_split_sizes: Option<&[usize]>,
    ) -> Result<Work> {
        named("all_to_all_single", || {
            if self.rank().is_none() {
                return Ok(Work::default());
            }
            let sent = &self.split_counts(input, input_split_sizes)?;
            let received = &self.split_counts(output, output_split_sizes)?;
            self.check_counts(sent, received)?;
            // Another handle, since this cannot be done in place.
            self.run("all_to_all_single", Collective::AllToAll { sent, received }, &input.detach(), output)
        })
    }

    fn transfer(&self, tensor: &Tensor, peer: usize, is_sender: bool) -> Result<()> {
        let (Some(own), other) = (self.rank(), self.position_of(peer)?) else { return Ok(()) };
        ensure!(own != other, Argument, "rank {peer} cannot be both the sender and the receiver");
        let collective = if is_sender { Collective::Send(other) } else { Collective::Receive(other) };
        let note = |sends| format!("{} of {} {}", if sends { "send" } else { "recv" }, tensor.dtype(), tensor.shape());
        let transfer = |link: &mut dyn Communicator, _: &mut _| {
            let (ours, rank) = (note(is_sender), self.ranks()[own]);
            let theirs = String::from_utf8_lossy(&link.exchange_with(other, ours.as_bytes())?).into_owned();
            let fits = theirs == note(!is_sender);
            ensure!(fits, Backend, "the ranks disagree: rank {rank} is at {ours}, but rank {peer} is at {theirs}");
            start(link, collective, tensor, tensor)?.wait()
        };
        self.with_link(transfer).map(drop)
    }

    /// Sends a tensor to rank `destination`, once that has called [`Self::recv`].
    pub fn send(&self, tensor: &Tensor, destination: usize) -> Result<()> {
        named("send", || self.transfer(tensor, destination, true))
    }

    /// Fills a tensor with the one that rank `source` sends.
    pub fn recv(&self, tensor: &Tensor, source: usize) -> Result<()> {
        named("recv", || self.transfer(tensor, source, false))
    }

    /// Waits until every rank has got here and finished its queued work.
    pub fn barrier(&self) -> Result<()> {
        named("barrier", || {
            self.with_link(|link, _| link.synchronize())?;
            self.agreed("barrier", true, |_| Ok(())).map(drop)
        })
    }
}

/// Replaces each rank's tensor with all of theirs combined.
pub fn all_reduce(tensor: &Tensor, op: ReduceOp) -> Result<()> {
    world_for("all_reduce")?.all_reduce(tensor, op)?.wait()
}

/// Replaces each rank's tensor with that of rank `source`.
pub fn broadcast(tensor: &Tensor, source: usize) -> Result<()> {
    world_for("broadcast")?.broadcast(tensor, source)?.wait()
}

/// Every rank's tensor, in the order of the ranks.
pub fn all_gather(tensor: &Tensor) -> Result<Vec<Tensor>> {
    world_for("all_gather")?.all_gather(tensor)
}

/// Waits until every rank has got here and finished its queued work.
pub fn barrier() -> Result<()> {
    world_for("barrier")?.barrier()
}
