//! The `hccl` backend of `mindtorch::distributed`. Collectives are queued on the card's one stream.

mod rendezvous;

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use mindtorch::distributed::ReduceOp;
use mindtorch::internal::{Communicator, Placement, Watchdog, data_of};
use mindtorch::{DType, Device, Tensor};

use crate::cann::sys;
use crate::cann::types::{Comm, HcclDataType, HcclReduceOp, RootInfo, Shared, Stream};
use crate::devices::set_device;
use crate::error::{Error, Result};
use crate::runtime::{Card, pool};
use rendezvous::Rendezvous;

const NO_SUCH_REDUCTION: Error = Error::Unsupported("HCCL has no such reduction");

struct Hccl {
    place: Placement,
    card: Arc<Card>,
    comm: Shared<Comm>,
    rendezvous: Rendezvous,
}

pub(crate) fn connect(place: Option<Placement>, timeout: Duration) -> mindtorch::Result<Box<dyn Communicator>> {
    let place = place.unwrap_or(Placement { rank: 0, world_size: 1, local_rank: pool::current() });
    // Opened first, so that the others hear of it if this rank has no card.
    let mut rendezvous = Rendezvous::open(place, timeout)?;
    // A launcher that shows each process only its own card numbers that 0.
    set_device(if pool::count()? == 1 && place.world_size > 1 && is_confined() { 0 } else { place.local_rank })?;
    let card = pool::card(pool::current())?;
    if !card.chip.has_hccl() {
        return Err(card.blame("init_process_group", Error::Unsupported("this chip has no HCCL")).into());
    }
    let bound = card.bind_afresh()?;
    let mut root = RootInfo::default();
    if place.rank == 0 {
        // SAFETY: the pointer is to a buffer of HcclRootInfo's size.
        unsafe { sys::HcclGetRootInfo(&mut root) }.map_err(|cause| card.blame("init_process_group", cause))?;
    }
    let everyones = rendezvous.exchange(&root.0)?;
    let first = everyones.first_chunk().ok_or_else(|| Error::Invalid("rank 0 sent no root info".into()))?;
    let (root, mut comm) = (RootInfo(*first), Comm::NULL);
    let _limit = Watchdog::new(timeout, format!("HCCL did not connect the ranks within {timeout:?}"))?;
    // SAFETY: both pointers are live, and this rank's card is bound.
    unsafe { sys::HcclCommInitRootInfo(place.world_size as u32, &root, place.rank as u32, &mut comm) }
        .map_err(|cause| card.blame("init_process_group", cause))?;
    drop(bound);
    Ok(Box::new(Hccl { place, card, comm: Shared(comm), rendezvous }))
}

fn is_confined() -> bool {
    std::env::var_os("ASCEND_RT_VISIBLE_DEVICES").is_some()
}

/// The first element of a tensor that fills its storage.
fn address(tensor: &Tensor) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(
        data_of(tensor).storage().device_buffer().map_or(0, |buffer| buffer.address()),
    )
}

fn bytes(tensor: &Tensor) -> u64 {
    (tensor.numel() * tensor.dtype().itemsize()) as u64
}

impl Hccl {
    /// Tensors may be dropped once this returns: whatever reuses their memory queues behind the collective.
    fn queue(&self, op: &'static str, call: impl FnOnce(Comm, Stream) -> Result<()>) -> mindtorch::Result<()> {
        let queued = self.card.queue().and_then(|queue| call(self.comm.0, queue.stream));
        Ok(queued.map_err(|cause| self.card.blame(op, cause))?)
    }

    /// A broadcast for a chip that has none: the sum of the source's bytes and everyone else's zeros.
    fn broadcast_by_sum(&self, tensor: Tensor, source: usize) -> mindtorch::Result<Tensor> {
        let (result, count) = (tensor.zeros_like()?, bytes(&tensor));
        let sent = if self.place.rank == source { tensor } else { tensor.zeros_like()? };
        // SAFETY: both tensors hold `count` bytes on the communicator's card.
        let call = |comm, stream| unsafe {
            let (from, to) = (address(&sent), address(&result));
            sys::HcclAllReduce(from, to, count, HcclDataType::INT8, HcclReduceOp::SUM, comm, stream)
        };
        self.queue("broadcast", call)?;
        Ok(result)
    }

    /// For a dtype that the chip's HCCL moves but does not reduce.
    fn reduce_gathered(&mut self, tensor: Tensor, op: ReduceOp) -> mindtorch::Result<Tensor> {
        let combine: fn(Tensor, &Tensor) -> mindtorch::Result<Tensor> = match op {
            ReduceOp::Sum => |total, part| total.add(part),
            ReduceOp::Product => |total, part| total.mul(part),
            ReduceOp::Max => |total, part| total.maximum(part),
            ReduceOp::Min => |total, part| total.minimum(part),
            _ => return Err(NO_SUCH_REDUCTION.into()),
        };
        let length = tensor.numel();
        let parts = self.all_gather(tensor)?.split(length, 0)?;
        parts[1..].iter().try_fold(parts[0].clone(), combine)
    }
}

impl Communicator for Hccl {
    fn placement(&self) -> Placement {
        self.place
    }

    fn device(&self) -> Device {
        Device::NPU.with_index(self.card.index as u16)
    }

    fn exchange(&mut self, bytes: &[u8]) -> mindtorch::Result<Vec<u8>> {
        self.rendezvous.exchange(bytes)
    }

    fn all_reduce(&mut self, tensor: Tensor, op: ReduceOp) -> mindtorch::Result<Tensor> {
        let (carrier, code) = match tensor.dtype() {
            DType::Float16 => (DType::Float16, HcclDataType::FP16),
            DType::BFloat16 if op != ReduceOp::Product => (DType::BFloat16, HcclDataType::BFP16),
            DType::BFloat16 | DType::Float32 => (DType::Float32, HcclDataType::FP32),
            DType::UInt8 | DType::Int8 | DType::Int16 | DType::Int32 => (DType::Int32, HcclDataType::INT32),
            DType::Int64 if !self.card.chip.has_all_collectives() => return self.reduce_gathered(tensor, op),
            DType::Int64 => (DType::Int64, HcclDataType::INT64),
            DType::Float64 => {
                return Err(Error::Unsupported("HCCL does not reduce float64; convert it with float()").into());
            }
            _ => return Err(Error::Unsupported("HCCL does not reduce this dtype").into()),
        };
        let op = match op {
            ReduceOp::Sum => HcclReduceOp::SUM,
            ReduceOp::Product => HcclReduceOp::PROD,
            ReduceOp::Max => HcclReduceOp::MAX,
            ReduceOp::Min => HcclReduceOp::MIN,
            _ => return Err(NO_SUCH_REDUCTION.into()),
        };
        let sent = tensor.to(carrier)?;
        let (result, count) = (sent.zeros_like()?, sent.numel() as u64);
        // SAFETY: both tensors hold `count` elements of this type on the communicator's card.
        let call = |comm, stream| unsafe {
            sys::HcclAllReduce(address(&sent), address(&result), count, code, op, comm, stream)
        };
        self.queue("all_reduce", call)?;
        result.to(tensor.dtype())
    }

    fn broadcast(&mut self, tensor: Tensor, source: usize) -> mindtorch::Result<Tensor> {
        if !self.card.chip.has_all_collectives() {
            return self.broadcast_by_sum(tensor, source);
        }
        let (buffer, count) = (address(&tensor), bytes(&tensor));
        // SAFETY: the tensor holds `count` bytes on the communicator's card, and nothing else can see it.
        let call = |comm, stream| unsafe {
            sys::HcclBroadcast(buffer, count, HcclDataType::INT8, source as u32, comm, stream)
        };
        self.queue("broadcast", call).map(|()| tensor)
    }

    fn all_gather(&mut self, tensor: Tensor) -> mindtorch::Result<Tensor> {
        let result = tensor.new_zeros([tensor.numel() * self.place.world_size])?;
        let (from, to, count) = (address(&tensor), address(&result), bytes(&tensor));
        // SAFETY: the tensor holds `count` bytes on the communicator's card, and the result that many per rank.
        let call = |comm, stream| unsafe { sys::HcclAllGather(from, to, count, HcclDataType::INT8, comm, stream) };
        self.queue("all_gather", call).map(|()| result)
    }

    fn synchronize(&mut self) -> mindtorch::Result<()> {
        Ok(self.card.synchronize()?)
    }

    fn close(self: Box<Self>) -> mindtorch::Result<()> {
        self.card.synchronize()?;
        // SAFETY: the communicator has no work left, and is not used again.
        self.queue("destroy_process_group", |comm, _| unsafe { sys::HcclCommDestroy(comm) })?;
        self.rendezvous.leave();
        Ok(())
    }
}
