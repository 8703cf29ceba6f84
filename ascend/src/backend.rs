//! The backend as core sees it: devices, memory, and when an op may leave the card.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use mindtorch::DType;
use mindtorch::internal::{
    Backend, DeviceBuffer, DeviceGraph, Stopwatch, register_communicator, register_npu_backend, warn_once,
};

use crate::error::Error;
use crate::launch::staged;
use crate::runtime::{Block, Card, Event, Stream, graph_pool_handle, launches, pool};
use crate::settings::Engine;
use crate::{aclnn, devices, graph, kernels};

static CHECK_AGAINST_CPU: AtomicBool = AtomicBool::new(false);

/// Makes `npu` devices and the `hccl` backend usable. CANN itself is not loaded until one is asked for. Later calls do nothing.
pub fn init() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        kernels::register_all();
        register_npu_backend(&Ascend);
        register_communicator("hccl", crate::hccl::connect);
    });
}

/// Waits for every card, then releases the cards and CANN for the rest of the process.
///
/// Call it before the program ends: CANN may otherwise fail during the exit, and cannot be released from a destructor.
/// It may take two seconds. Tensors and events may outlive it, but using them is an error.
///
/// # Errors
/// If queued work had failed and nothing has reported it yet.
pub fn shutdown() -> mindtorch::Result<()> {
    Ok(pool::close()?)
}

/// While on, every NPU op is run again on the CPU, and fails if the results differ.
pub fn set_check_against_cpu(enabled: bool) {
    CHECK_AGAINST_CPU.store(enabled, Ordering::Relaxed);
}

/// The dtype whose rounding an op's result shows on a card: older chips multiply float32 matrices in float16, and
/// HF32 is as coarse.
pub fn precision(op: &str, card: u16, dtype: DType) -> DType {
    let is_coarse = || pool::opened(card.into()).is_some_and(|card| kernels::rounds_float32(op, card.chip));
    if dtype == DType::Float32 && is_coarse() { DType::Float16 } else { dtype }
}

struct Ascend;

impl Backend for Ascend {
    fn resolve(&self, index: Option<u16>) -> mindtorch::Result<u16> {
        let (index, count) = (index.map_or_else(pool::current, usize::from), pool::count()?);
        if index >= count {
            return Err(Error::NoSuchCard { index, count }.into());
        }
        Ok(index as u16)
    }

    fn allocate(&self, card: u16, bytes: usize) -> mindtorch::Result<Box<dyn DeviceBuffer>> {
        kernels::check_disabled_names()?;
        let card = pool::card(card.into())?;
        if bytes == 0 {
            return Ok(Box::new(NoMemory));
        }
        Ok(Box::new(card.allocate(bytes).map_err(|cause| card.blame("allocate", cause))?))
    }

    fn synchronize(&self, card: u16) -> mindtorch::Result<()> {
        devices::synchronize(usize::from(card))
    }

    fn describe(&self, card: u16) -> String {
        let chip = pool::opened(card.into()).map(|card| card.name.clone());
        chip.into_iter().chain(kernels::take_last_decline()).collect::<Vec<_>>().join("; ")
    }

    fn falls_back_to_cpu(&self, op: &'static str, card: u16) -> bool {
        let Some(card) = pool::opened(card.into()) else { return false };
        if card.settings.disables(op) {
            warn_once(format!("{op} runs on the CPU, because MINDTORCH_NPU_DISABLE names it"));
        } else if aclnn::engine(&card) == Engine::SingleOp {
            staged::warn();
        } else if card.settings.cpu_fallback {
            warn_once(format!("{op} runs on the CPU, because the card ({}) has no kernel for it", card.name));
        } else {
            return false;
        }
        true
    }

    fn checks_against_cpu(&self) -> bool {
        CHECK_AGAINST_CPU.load(Ordering::Relaxed)
    }

    fn precision(&self, op: &'static str, card: u16, dtype: DType) -> DType {
        precision(op, card, dtype)
    }

    fn join_streams(&self, card: u16) -> mindtorch::Result<()> {
        pool::card(card.into())?.join_streams()
    }

    fn can_capture(&self, card: u16) -> bool {
        let is_able = |card: Arc<Card>| card.can_capture() && aclnn::engine(&card) == Engine::Aclnn;
        !self.checks_against_cpu() && pool::card(card.into()).is_ok_and(is_able)
    }

    fn capture(&self, card: u16) -> mindtorch::Result<Box<dyn DeviceGraph>> {
        Ok(Box::new(graph::begin(card.into(), None, graph_pool_handle())?))
    }

    fn outside_capture(&self, card: u16, body: &mut dyn FnMut()) {
        pool::opened(card.into()).into_iter().for_each(|card| card.outside_capture(body));
    }

    fn start_stopwatch(&self, card: u16) -> mindtorch::Result<Stopwatch> {
        let (stream, [start, end]) = (Stream::current(&pool::card(card.into())?), [true; 2].map(Event::new));
        start.record_on(&stream)?;
        let before = launches();
        Ok(Box::new(move || {
            end.record_on(&stream)?;
            stream.synchronize()?;
            Ok((launches() - before, Duration::from_secs_f64(start.elapsed_time(&end)?.max(0.0) / 1e3)))
        }))
    }
}

impl DeviceBuffer for Block {
    fn address(&self) -> usize {
        self.note_use();
        Block::address(self).expose_provenance()
    }

    fn upload(&self, offset: usize, bytes: &[u8], non_blocking: bool) -> mindtorch::Result<()> {
        self.note_use();
        let upload = |to| {
            let mut queue = self.card().queue()?;
            // SAFETY: the range lies inside this block.
            unsafe { queue.upload(to, bytes, non_blocking) }?;
            if self.card().settings.launch_blocking { queue.synchronize() } else { Ok(()) }
        };
        Ok(self.range(offset, bytes.len()).and_then(upload).map_err(|cause| self.card().blame("upload", cause))?)
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> mindtorch::Result<()> {
        let range = self.range(offset, bytes.len());
        // SAFETY: the range lies inside this block.
        let outcome = range.and_then(|from| unsafe { self.card().queue()?.download(bytes, from) });
        Ok(outcome.map_err(|cause| self.card().blame("download", cause))?)
    }
}

/// The buffer of an empty tensor: CANN refuses to allocate nothing.
struct NoMemory;

impl DeviceBuffer for NoMemory {
    fn address(&self) -> usize {
        0
    }

    fn upload(&self, _: usize, _: &[u8], _: bool) -> mindtorch::Result<()> {
        Ok(())
    }

    fn download(&self, _: usize, _: &mut [u8]) -> mindtorch::Result<()> {
        Ok(())
    }
}
