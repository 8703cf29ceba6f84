//! `torch.npu`. Core has what every build answers: availability, waiting, seeds and `amp`.

use std::fmt;
use std::sync::Arc;

use mindtorch::internal::{ensure, error, family};
use mindtorch::{Device, DeviceType, Object, ObjectType, Result};
use mindtorch_ascend as npu;

/// The index of an NPU device; none means the current card.
pub(super) fn card(device: impl Into<Option<Device>>) -> Result<Option<usize>> {
    let Some(device) = device.into() else { return Ok(None) };
    ensure!(device.device_type() == DeviceType::Npu, Device, "{device} is not an NPU");
    Ok(device.index().map(usize::from))
}

struct Properties(npu::DeviceProperties);

impl ObjectType for Properties {
    fn type_name(&self) -> &'static str {
        "DeviceProperties"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let npu::DeviceProperties { name, total_memory, cube_core_num, vector_core_num, l2_cache_size, .. } = &self.0;
        write!(
            f,
            "DeviceProperties(name='{name}', total_memory={}MB, cube_core_num={cube_core_num}, \
             vector_core_num={vector_core_num}, L2_cache_size={}MB)",
            total_memory >> 20,
            l2_cache_size >> 20
        )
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
    /// Restarts `max_memory_allocated` and `max_memory_reserved` from the present use.
    /// >>> torch.npu.reset_peak_memory_stats()
    ["torch.npu"] fn reset_peak_memory_stats(device: Option<Device> = None) => {
        npu::reset_peak_memory_stats(card(device)?)
    };
    /// The bytes that tensors and the allocator's cache hold on a card.
    /// >>> torch.npu.memory_reserved()
    ["torch.npu"] fn memory_reserved(device: Option<Device> = None) => npu::memory_reserved(card(device)?);
    /// The most bytes that tensors and the allocator's cache have held on a card at once.
    /// >>> torch.npu.max_memory_reserved()
    ["torch.npu"] fn max_memory_reserved(device: Option<Device> = None) => npu::max_memory_reserved(card(device)?);
    /// A table of the allocator's present, peak and total use of a card, as text.
    /// >>> print(torch.npu.memory_summary())
    ["torch.npu"] fn memory_summary(device: Option<Device> = None, abbreviated: bool = false) => {
        npu::memory_summary(card(device)?, abbreviated)
    };
    /// A card's free and total bytes.
    /// >>> torch.npu.mem_get_info()
    ["torch.npu"] fn mem_get_info(device: Option<Device> = None) => npu::mem_get_info(card(device)?);
    /// Hands cached memory back to CANN.
    /// >>> torch.npu.empty_cache()
    ["torch.npu"] fn empty_cache() => npu::empty_cache();
    /// The folder of op models that the single-op engine uses. Raises if none works.
    /// >>> torch.npu.model_dir()
    ["torch.npu"] fn model_dir() => npu::model_dir()?.display().to_string();

    /// Whether float32 matrix products may round their inputs to HF32. It is off at the start.
    /// >>> torch.npu.matmul.allow_hf32
    ["torch.npu.matmul"] get allow_hf32() => npu::matmul_allow_hf32();
    /// Lets float32 matrix products round their inputs to HF32.
    /// >>> torch.npu.matmul.allow_hf32 = True
    ["torch.npu.matmul"] set allow_hf32(value: bool) => npu::set_matmul_allow_hf32(value);
    /// Whether float32 convolutions may round their inputs to HF32. Unlike torch_npu's, it is off at the start.
    /// >>> torch.npu.conv.allow_hf32
    ["torch.npu.conv"] get allow_hf32() => npu::conv_allow_hf32();
    /// Lets float32 convolutions round their inputs to HF32.
    /// >>> torch.npu.conv.allow_hf32 = True
    ["torch.npu.conv"] set allow_hf32(value: bool) => npu::set_conv_allow_hf32(value);

    /// A card's name, memory, cores and cache.
    /// >>> torch.npu.get_device_properties(0)
    ["torch.npu"] fn get_device_properties(device: Option<Device> = None) => {
        Object::new(Properties(npu::get_device_properties(card(device)?)?))
    };
    /// The name of the chip.
    /// >>> torch.npu.get_device_properties(0).name
    [DeviceProperties] get name(card: Arc<Properties>) => card.0.name.clone();
    /// The bytes of the card's memory.
    /// >>> torch.npu.get_device_properties(0).total_memory
    [DeviceProperties] get total_memory(card: Arc<Properties>) => card.0.total_memory;
    /// The cores that multiply matrices.
    /// >>> torch.npu.get_device_properties(0).cube_core_num
    [DeviceProperties] get cube_core_num(card: Arc<Properties>) => card.0.cube_core_num;
    /// The cores for everything else.
    /// >>> torch.npu.get_device_properties(0).vector_core_num
    [DeviceProperties] get vector_core_num(card: Arc<Properties>) => card.0.vector_core_num;
    /// The vector cores, or the cube cores on a chip that has none.
    /// >>> torch.npu.get_device_properties(0).multi_processor_count
    [DeviceProperties] get multi_processor_count(card: Arc<Properties>) => {
        if card.0.vector_core_num > 0 { card.0.vector_core_num } else { card.0.cube_core_num }
    };
    /// The bytes of the L2 cache.
    /// >>> torch.npu.get_device_properties(0).L2_cache_size
    [DeviceProperties] get L2_cache_size(card: Arc<Properties>) => card.0.l2_cache_size;
}
