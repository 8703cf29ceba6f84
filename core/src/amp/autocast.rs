//! Switching autocast on and off. The dispatcher holds the lists of what it converts.

use crate::autograd::Mode;
use crate::base::{DType, Device, DeviceType, Result, ensure};
use crate::signature::family;
use crate::tensor::{ModeGuard, Modes};

fn setter(device_type: DeviceType, dtype: Option<DType>) -> Result<impl Fn(&mut Modes) + Send + Sync + 'static> {
    ensure!(dtype.is_none_or(DType::is_half), DType, "autocast's dtype must be float16 or bfloat16");
    Ok(move |modes: &mut Modes| modes.autocast[device_type as usize] = dtype)
}

/// Until the guard is dropped, products and convolutions on this type of device run in `dtype`, and losses in
/// float32. `None` switches that off.
///
/// ```
/// use mindtorch::{DType, DeviceType};
///
/// let x = mindtorch::ones([2, 2], ())?;
/// let _guard = mindtorch::amp::autocast(DeviceType::Cpu, DType::BFloat16)?;
/// assert_eq!(x.matmul(&x)?.dtype(), DType::BFloat16);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn autocast(device_type: DeviceType, dtype: impl Into<Option<DType>>) -> Result<ModeGuard> {
    setter(device_type, dtype.into()).map(Modes::scoped)
}

fn current_dtype(device_type: DeviceType) -> DType {
    let default = if device_type == DeviceType::Npu { DType::Float16 } else { DType::BFloat16 };
    Modes::current().autocast[device_type as usize].unwrap_or(default)
}

family! {
    /// Inside a `with` block, products and convolutions run in a lower precision, and losses in float32.
    /// The default is bfloat16 on the CPU and float16 on an NPU; float32 switches it off. No cast is cached, so
    /// `cache_enabled` changes nothing.
    /// >>> with torch.autocast("cpu") { (torch.ones(2, 2) @ torch.ones(2, 2)).dtype }
    [torch, "torch.amp"] fn autocast(
        device_type: Device, dtype: Option<DType> = None, enabled: bool = true, cache_enabled: Option<bool> = None,
    ) => {
        _ = cache_enabled;
        let device_type = device_type.device_type();
        let dtype = dtype.unwrap_or_else(|| current_dtype(device_type));
        Mode::for_block(setter(device_type, (enabled && dtype != DType::Float32).then_some(dtype))?)
    };
    /// The same as `torch.autocast("npu")`. Converted weights are never cached, whatever `cache_enabled` says.
    /// >>> with torch.npu.amp.autocast() { torch.is_autocast_enabled("npu") }
    ["torch.npu.amp"] fn autocast(enabled: bool = true, dtype: Option<DType> = None, cache_enabled: bool = true) => {
        let (dtype, _) = (dtype.unwrap_or(DType::Float16), cache_enabled);
        Mode::for_block(setter(DeviceType::Npu, (enabled && dtype != DType::Float32).then_some(dtype))?)
    };
    /// Whether autocast is on for a type of device.
    /// >>> torch.is_autocast_enabled("cpu")
    [torch] fn is_autocast_enabled(device_type: Device = "npu")
        => Modes::current().autocast[device_type.device_type() as usize].is_some();
    /// The lower precision that autocast uses for a type of device.
    /// >>> torch.get_autocast_dtype("cpu")
    [torch] fn get_autocast_dtype(device_type: Device) => current_dtype(device_type.device_type());
}
