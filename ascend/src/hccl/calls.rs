//! The calls into HCCL, and what stands in for those that a chip lacks.

use std::ffi::c_void;
use std::sync::Arc;

use mindtorch::distributed::ReduceOp;
use mindtorch::internal::{Collective, Pending, Placement, data_of};
use mindtorch::{DType, Tensor};

use super::running::Running;
use crate::cann::sys;
use crate::cann::types::{Comm, HcclDataType, HcclReduceOp, Shared, Stream as RawStream};
use crate::error::{Error, Result};
use crate::runtime::{Card, Stream};

const NO_SUCH_REDUCTION: Error = Error::Unsupported("HCCL has no such reduction");
/// What is only moved goes as bytes, whatever its dtype.
const BYTES: HcclDataType = HcclDataType::INT8;

type Started = mindtorch::Result<Option<Box<dyn Pending>>>;

/// One rank's communicator.
pub(super) struct Channel {
    pub card: Arc<Card>,
    comm: Shared<Comm>,
    place: Placement,
    /// Its own, so that the card computes while the collectives run.
    stream: Stream,
}

fn address(tensor: &Tensor) -> *mut c_void {
    let start = data_of(tensor).storage().device_buffer().map_or(0, |buffer| buffer.address());
    std::ptr::with_exposed_provenance_mut(start + tensor.storage_offset() * tensor.dtype().itemsize())
}

/// HCCL takes no null pointer, even for no elements.
fn with_memory(tensor: &Tensor) -> mindtorch::Result<Tensor> {
    if tensor.numel() == 0 { tensor.new_zeros([1]) } else { Ok(tensor.clone()) }
}

fn finish(started: Started) -> mindtorch::Result<()> {
    started?.map_or(Ok(()), |mut pending| pending.wait())
}

/// The dtype in which HCCL reduces another, and its code.
fn carrier(dtype: DType, op: ReduceOp) -> Result<(DType, HcclDataType)> {
    Ok(match dtype {
        DType::Float16 => (DType::Float16, HcclDataType::FP16),
        DType::BFloat16 if op != ReduceOp::Product => (DType::BFloat16, HcclDataType::BFP16),
        DType::BFloat16 | DType::Float32 => (DType::Float32, HcclDataType::FP32),
        DType::Int64 => (DType::Int64, HcclDataType::INT64),
        DType::Float64 => return Err(Error::Unsupported("HCCL does not reduce float64; convert it with float()")),
        DType::UInt8 | DType::Int8 | DType::Int16 | DType::Int32 => (DType::Int32, HcclDataType::INT32),
        _ => return Err(Error::Unsupported("HCCL does not reduce this dtype")),
    })
}

fn code_of(op: ReduceOp) -> Result<HcclReduceOp> {
    Ok(match op {
        ReduceOp::Sum => HcclReduceOp::SUM,
        ReduceOp::Product => HcclReduceOp::PROD,
        ReduceOp::Max => HcclReduceOp::MAX,
        ReduceOp::Min => HcclReduceOp::MIN,
        _ => return Err(NO_SUCH_REDUCTION),
    })
}

impl Channel {
    pub(super) fn new(card: &Arc<Card>, comm: Comm, place: Placement) -> mindtorch::Result<Self> {
        Ok(Self { card: Arc::clone(card), comm: Shared(comm), place, stream: Stream::new(card.index)? })
    }

    fn queue(
        &self,
        op: &'static str,
        tensors: [&Tensor; 2],
        call: impl FnOnce([*mut c_void; 2], Comm, RawStream) -> Result<()>,
    ) -> Started {
        let blame = |cause| self.card.blame(op, cause);
        self.card.refuse_in_capture("a collective").map_err(blame)?;
        let (origin, addresses) = (Stream::current(&self.card), tensors.map(address));
        self.stream.wait_stream(&origin)?;
        let queued = self.card.queue_on(self.stream.lane());
        queued.and_then(|queue| call(addresses, self.comm.0, queue.stream)).map_err(blame)?;
        Ok(Some(Box::new(Running::new(self.stream.record_event()?, origin, tensors))))
    }

    pub(super) fn start(&self, collective: Collective<'_>, input: &Tensor, output: &Tensor) -> Started {
        let (tensors, itemsize) = ([input, output], input.dtype().itemsize());
        let (bytes, has_all) = ((input.numel() * itemsize) as u64, self.card.chip.has_all_collectives());
        match collective {
            Collective::AllReduce(op) | Collective::Reduce(op, _) | Collective::ReduceScatter(op) => {
                self.reduce(collective, op, input, output)
            }
            Collective::Broadcast(source) if !has_all => self.broadcast_by_sum(input, source),
            Collective::Send(_) | Collective::Receive(_) if !has_all => {
                Err(Error::Unsupported("this chip's HCCL has no send or recv").into())
            }
            // SAFETY: the tensor holds so many bytes on the communicator's card.
            Collective::Broadcast(source) => self.queue("broadcast", tensors, |[buffer, _], comm, stream| unsafe {
                sys::HcclBroadcast(buffer, bytes, BYTES, source as u32, comm, stream)
            }),
            // SAFETY: as for a broadcast, and the output holds as many for each rank.
            Collective::AllGather => self.queue("all_gather", tensors, |[from, to], comm, stream| unsafe {
                sys::HcclAllGather(from, to, bytes, BYTES, comm, stream)
            }),
            // SAFETY: as for a broadcast.
            Collective::Send(peer) => self.queue("send", tensors, |[buffer, _], comm, stream| unsafe {
                sys::HcclSend(buffer, bytes, BYTES, peer as u32, comm, stream)
            }),
            // SAFETY: as for a broadcast.
            Collective::Receive(peer) => self.queue("recv", tensors, |[buffer, _], comm, stream| unsafe {
                sys::HcclRecv(buffer, bytes, BYTES, peer as u32, comm, stream)
            }),
            Collective::AllToAll { sent, received } => {
                let runs = |counts: &[usize]| -> (Vec<u64>, Vec<u64>) {
                    let sizes = counts.iter().map(|count| (count * itemsize) as u64);
                    sizes.scan(0, |end, size| Some((size, std::mem::replace(end, *end + size)))).unzip()
                };
                let (sent, received) = (runs(sent), runs(received));
                let [a, b, c, d] = [&sent.0, &sent.1, &received.0, &received.1].map(|list| list.as_ptr().cast());
                // SAFETY: the lists have an entry for each rank, and their runs make up the two tensors.
                self.queue("all_to_all", [&with_memory(input)?, &with_memory(output)?], |[from, to], comm, on| unsafe {
                    sys::HcclAlltoAllV(from, a, b, BYTES, to, c, d, BYTES, comm, on)
                })
            }
        }
    }

    fn reduce(&self, collective: Collective<'_>, op: ReduceOp, input: &Tensor, output: &Tensor) -> Started {
        let ((carrier, dtype), code) = (carrier(input.dtype(), op)?, code_of(op)?);
        let (has_all, count) = (self.card.chip.has_all_collectives(), output.numel() as u64);
        let is_bystander = matches!(collective, Collective::Reduce(_, root) if root != self.place.rank);
        let result = match collective {
            _ if carrier == DType::Int64 && !has_all => {
                let (all, length) = (self.reduce_gathered(input, op)?, output.numel());
                all.narrow(0, if length < all.numel() { (self.place.rank * length) as i64 } else { 0 }, length)?
            }
            _ if carrier != input.dtype() => {
                let result = output.to(carrier)?;
                finish(self.reduce(collective, op, &input.to(carrier)?, &result)).map(|()| result)?
            }
            Collective::Reduce(..) if !has_all => {
                let result = output.zeros_like()?;
                finish(self.reduce(Collective::AllReduce(op), op, input, &result)).map(|()| result)?
            }
            _ => {
                // SAFETY: the output holds `count` elements of this type on the communicator's card, and the input as
                // many, or for a reduce-scatter as many for each rank.
                return self.queue("reduce", [input, output], |[from, to], comm, on| unsafe {
                    match collective {
                        Collective::Reduce(_, root) => {
                            sys::HcclReduce(from, to, count, dtype, code, root as u32, comm, on)
                        }
                        Collective::ReduceScatter(_) => sys::HcclReduceScatter(from, to, count, dtype, code, comm, on),
                        _ => sys::HcclAllReduce(from, to, count, dtype, code, comm, on),
                    }
                });
            }
        };
        if is_bystander { Ok(None) } else { output.copy_(&result).map(|_| None) }
    }

    /// A broadcast for a chip that has none: the sum of the source's bytes and everyone else's zeros.
    fn broadcast_by_sum(&self, tensor: &Tensor, source: usize) -> Started {
        if self.place.rank != source {
            tensor.zero_()?;
        }
        let count = (tensor.numel() * tensor.dtype().itemsize()) as u64;
        // SAFETY: the tensor holds `count` bytes on the communicator's card.
        self.queue("broadcast", [tensor; 2], |[from, to], comm, stream| unsafe {
            sys::HcclAllReduce(from, to, count, BYTES, HcclReduceOp::SUM, comm, stream)
        })
    }

    /// For a dtype that the chip's HCCL moves but does not reduce.
    fn reduce_gathered(&self, tensor: &Tensor, op: ReduceOp) -> mindtorch::Result<Tensor> {
        let combine: fn(Tensor, &Tensor) -> mindtorch::Result<Tensor> = match op {
            ReduceOp::Sum => |total, part| total.add(part),
            ReduceOp::Product => |total, part| total.mul(part),
            ReduceOp::Max => |total, part| total.maximum(part),
            ReduceOp::Min => |total, part| total.minimum(part),
            _ => return Err(NO_SUCH_REDUCTION.into()),
        };
        let all = tensor.new_zeros([tensor.numel() * self.place.world_size])?;
        finish(self.start(Collective::AllGather, tensor, &all))?;
        let parts = all.split(tensor.numel(), 0)?;
        parts[1..].iter().try_fold(parts[0].clone(), combine)
    }

    pub(super) fn synchronize(&self) -> mindtorch::Result<()> {
        Ok(self.card.synchronize()?)
    }

    /// The communicator must have no work left, and is not used again.
    pub(super) fn close(&self) -> mindtorch::Result<()> {
        let _bound = self.card.bind_afresh()?;
        // SAFETY: the communicator is alive and idle.
        Ok(unsafe { sys::HcclCommDestroy(self.comm.0) }
            .map_err(|cause| self.card.blame("destroy_process_group", cause))?)
    }
}
