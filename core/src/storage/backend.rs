//! What core needs from the crate that drives the NPUs.

use std::sync::OnceLock;
use std::time::Duration;

use crate::base::{DType, Device, DeviceType, Result, error};

/// Memory on a card. Dropping it frees it.
pub trait DeviceBuffer: Send + Sync {
    /// The address that kernels are given. The host never dereferences it.
    ///
    /// Asking for it tells the allocator that the thread's current stream is about to use the memory.
    fn address(&self) -> usize;

    /// Copies `bytes` to `offset` bytes into the buffer, in order with the work queued on the card.
    /// With `non_blocking` it may return before the card has them, once it no longer needs `bytes`.
    fn upload(&self, offset: usize, bytes: &[u8], non_blocking: bool) -> Result<()>;

    /// Waits for queued work, then fills `bytes` from `offset` bytes into the buffer.
    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<()>;
}

/// Work that a card has captured, from the start of the capture on. Dropping it abandons a capture in progress.
pub trait DeviceGraph: Send + Sync {
    /// Ends the capture.
    fn end(&mut self) -> Result<()>;

    /// Fails if a replay would not do what the program means.
    fn check(&self) -> Result<()>;

    /// Queues the work on the current stream.
    fn replay(&self) -> Result<()>;
}

/// Waits for the work queued since it was started, and gives its launches and the time that the card took.
pub type Stopwatch = Box<dyn FnOnce() -> Result<(u64, Duration)>>;

/// Devices, memory and dispatch policy for [`DeviceType::Npu`]. Kernels are registered apart, op by op.
pub trait Backend: Send + Sync {
    /// Checks a card's index, or supplies the current card's.
    fn resolve(&self, index: Option<u16>) -> Result<u16>;

    /// Allocates `bytes` on a card. `bytes` may be 0.
    fn allocate(&self, card: u16, bytes: usize) -> Result<Box<dyn DeviceBuffer>>;

    /// Waits for a card's queued work, and reports any fault in it.
    fn synchronize(&self, card: u16) -> Result<()>;

    /// Names the card's chip in errors.
    fn describe(&self, card: u16) -> String;

    /// Whether an op that can neither run nor decompose on the card may make a round trip through the CPU.
    fn falls_back_to_cpu(&self, op: &'static str, card: u16) -> bool;

    /// Whether each kernel's results are to be compared with the CPU's.
    fn checks_against_cpu(&self) -> bool;

    /// The dtype whose rounding a card's result may show: `dtype`, unless the chip computes this op more coarsely.
    fn precision(&self, _op: &'static str, _card: u16, dtype: DType) -> DType {
        dtype
    }

    /// Makes the current stream wait for the others on which a forward pass may have run.
    fn join_streams(&self, card: u16) -> Result<()>;

    /// Whether the library may capture graphs on the card of its own accord.
    fn can_capture(&self, card: u16) -> bool;

    /// Starts to capture this thread's work.
    fn capture(&self, card: u16) -> Result<Box<dyn DeviceGraph>>;

    /// Calls `body`, whose work runs at once although this thread is capturing.
    fn outside_capture(&self, card: u16, body: &mut dyn FnMut());

    /// Starts to measure the current stream.
    fn start_stopwatch(&self, card: u16) -> Result<Stopwatch>;
}

static NPU: OnceLock<&'static dyn Backend> = OnceLock::new();

/// Makes `npu` devices usable. Only the first call has an effect.
pub fn register_npu_backend(backend: &'static dyn Backend) {
    NPU.get_or_init(|| backend);
}

/// The registered backend.
pub(crate) fn npu_backend() -> Result<&'static dyn Backend> {
    let remedy = if cfg!(target_family = "wasm") {
        "the playground is CPU-only"
    } else {
        "this program has no Ascend backend; build with the `ascend` feature, or call `mindtorch_ascend::init()`"
    };
    NPU.get().copied().ok_or_else(|| error!(Device, "no NPU can be used: {remedy}"))
}

/// The backend and card of an NPU tensor's device.
#[inline]
pub(crate) fn card_of(device: Device) -> Option<(&'static dyn Backend, u16)> {
    if device.device_type() == DeviceType::Npu { NPU.get().copied().zip(device.index()) } else { None }
}

/// The device that a tensor asked for on `device` will be on: a bare `npu` becomes the current card.
#[inline]
pub fn resolve_device(device: Device) -> Result<Device> {
    match device.device_type() {
        DeviceType::Npu => Ok(device.with_index(npu_backend()?.resolve(device.index())?)),
        DeviceType::Cpu | DeviceType::Meta => Ok(device),
    }
}
