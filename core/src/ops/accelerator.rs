//! What scripts may ask about NPUs in every build, with or without the Ascend backend.

use crate::base::{Device, DeviceType, Generator, Result, default_generator, ensure, manual_seed};
use crate::dispatch::ToOptions;
use crate::signature::family;
use crate::storage::{card_of, resolve_device};
use crate::tensor::Tensor;

/// `device`, if it is an NPU.
pub(crate) fn require_npu(device: Device) -> Result<Device> {
    ensure!(device.device_type() == DeviceType::Npu, Device, "{device} is not an NPU");
    Ok(device)
}

fn card_count() -> usize {
    (0..=u16::MAX).take_while(|&index| resolve_device(Device::NPU.with_index(index)).is_ok()).count()
}

fn synchronize(device: Option<Device>) -> Result<()> {
    let device = resolve_device(require_npu(device.unwrap_or(Device::NPU))?)?;
    card_of(device).map_or(Ok(()), |(backend, card)| backend.synchronize(card))
}

/// Every card draws from the host's default generator.
fn generator_of(device: Device) -> Result<&'static Generator> {
    resolve_device(require_npu(device)?).map(|_| default_generator())
}

family! {
    /// This tensor on a card: the current one, unless `device` names another.
    /// >>> if torch.npu.is_available() { torch.ones(2).npu() }
    [Tensor] fn npu(input: Tensor, device: Device = "npu", non_blocking: bool = false) => {
        input.to(ToOptions::from(require_npu(device)?).non_blocking(non_blocking))
    };
    /// Whether there is a card to run on.
    /// >>> torch.npu.is_available()
    ["torch.npu", "torch.accelerator"] fn is_available() => card_count() > 0;
    /// The number of visible cards; 0 without CANN, or in a program without the Ascend backend.
    /// >>> torch.npu.device_count()
    ["torch.npu", "torch.accelerator"] fn device_count() => card_count();
    /// Waits for a card's queued work, and reports any fault in it.
    /// >>> if torch.npu.is_available() { torch.npu.synchronize() }
    ["torch.npu", "torch.accelerator"] fn synchronize(device: Option<Device> = None) => synchronize(device);
    /// Seeds the cards' generator, which is the default one that the CPU uses too. Without a card it does nothing.
    /// >>> torch.npu.manual_seed_all(0)
    ["torch.npu"] fn manual_seed | manual_seed_all(seed: i64) => {
        if card_count() > 0 {
            manual_seed(seed.cast_unsigned());
        }
    };
    /// The seed that the cards' generator started from.
    /// >>> if torch.npu.is_available() { torch.npu.initial_seed() }
    ["torch.npu"] fn initial_seed() => generator_of(Device::NPU)?.initial_seed().cast_signed();
    /// The state of a card's generator, which is the default one, as a uint8 tensor.
    /// >>> if torch.npu.is_available() { torch.npu.get_rng_state().shape }
    ["torch.npu"] fn get_rng_state(device: Device = "npu") => generator_of(device)?.get_state();
    /// Makes a card's generator, which is the default one, resume from a state.
    /// >>> if torch.npu.is_available() { torch.npu.set_rng_state(torch.npu.get_rng_state()) }
    ["torch.npu"] fn set_rng_state(new_state: Tensor, device: Device = "npu") => {
        generator_of(device)?.set_state(&new_state).map(drop)
    };
    /// The `npu` device, or `None` if there is no card. Availability is always checked.
    /// >>> torch.accelerator.current_accelerator()
    ["torch.accelerator"] fn current_accelerator(check_available: bool = false) => {
        let _ = check_available;
        (card_count() > 0).then_some(Device::NPU)
    };
}
