//! `torch.npu`. Core has `is_available`, `device_count` and `synchronize`, which every build answers.

use std::sync::Arc;

use mindtorch::internal::{ensure, error, family};
use mindtorch::{Device, DeviceType, Object, ObjectType, Result};
use mindtorch_ascend as npu;

/// The index of an NPU device; none means the current card.
fn card(device: impl Into<Option<Device>>) -> Result<Option<usize>> {
    let Some(device) = device.into() else { return Ok(None) };
    ensure!(device.device_type() == DeviceType::Npu, Device, "{device} is not an NPU");
    Ok(device.index().map(usize::from))
}

struct Event(npu::Event);

impl ObjectType for Event {
    fn type_name(&self) -> &'static str {
        "Event"
    }
}

family! {
    /// The index of the card that a bare `npu` means.
    /// >>> torch.npu.current_device()
    ["torch.npu"] fn current_device() => npu::current_device();
    /// Chooses the card that a bare `npu` means.
    /// >>> torch.npu.set_device(0)
    ["torch.npu"] fn set_device(device: Device) => {
        npu::set_device(card(device)?.ok_or_else(|| error!(Device, "name a card, such as 0 or \"npu:0\""))?)
    };
    /// The name of a card's chip.
    /// >>> torch.npu.get_device_name(0)
    ["torch.npu"] fn get_device_name(device: Option<Device> = None) => npu::get_device_name(card(device)?);
    /// Whether the current card's chip computes in bfloat16.
    /// >>> torch.npu.is_bf16_supported()
    ["torch.npu"] fn is_bf16_supported() => npu::is_bf16_supported();
    /// The bytes that tensors hold on a card.
    /// >>> torch.npu.memory_allocated()
    ["torch.npu"] fn memory_allocated(device: Option<Device> = None) => npu::memory_allocated(card(device)?);
    /// The most bytes that tensors and workspaces have held on a card at once.
    /// >>> torch.npu.max_memory_allocated()
    ["torch.npu"] fn max_memory_allocated(device: Option<Device> = None) => npu::max_memory_allocated(card(device)?);
    /// Restarts `max_memory_allocated` from the present use.
    /// >>> torch.npu.reset_peak_memory_stats()
    ["torch.npu"] fn reset_peak_memory_stats(device: Option<Device> = None) => {
        npu::reset_peak_memory_stats(card(device)?)
    };
    /// The bytes that tensors and the allocator's cache hold on a card.
    /// >>> torch.npu.memory_reserved()
    ["torch.npu"] fn memory_reserved(device: Option<Device> = None) => npu::memory_reserved(card(device)?);
    /// A card's free and total bytes.
    /// >>> torch.npu.mem_get_info()
    ["torch.npu"] fn mem_get_info(device: Option<Device> = None) => npu::mem_get_info(card(device)?);
    /// Hands cached memory back to CANN.
    /// >>> torch.npu.empty_cache()
    ["torch.npu"] fn empty_cache() => npu::empty_cache();
    /// The folder of op models that the single-op engine uses. Raises if none works.
    /// >>> torch.npu.model_dir()
    ["torch.npu"] fn model_dir() => npu::model_dir()?.display().to_string();

    /// A point in a card's stream that can be waited for and timed.
    /// >>> torch.npu.Event(enable_timing=True)
    ["torch.npu"] fn Event(enable_timing: bool = false) => Object::new(Event(npu::Event::new(enable_timing)));
    /// Marks the end of the work queued so far.
    /// >>> torch.npu.Event().record()
    [Event] fn record(event: Arc<Event>) => event.0.record();
    /// Whether the marked work has finished.
    /// >>> torch.npu.Event().query()
    [Event] fn query(event: Arc<Event>) => event.0.query();
    /// Waits for the marked work.
    /// >>> torch.npu.Event().synchronize()
    [Event] fn synchronize(event: Arc<Event>) => event.0.synchronize();
    /// The milliseconds between two recorded events, after waiting for both.
    /// >>> let mark = torch.npu.Event(enable_timing=True); mark.record(); mark.elapsed_time(mark)
    [Event] fn elapsed_time(event: Arc<Event>, end_event: Arc<Event>) => event.0.elapsed_time(&end_event.0);
}
