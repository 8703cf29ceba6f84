//! How a script chooses its default dtype and device.

use std::cell::RefCell;

use crate::base::{DEFAULT_DEVICE, DEFAULT_DTYPE, DType, Device, Result, ensure};
use crate::signature::family;
use crate::storage::resolve_device;

thread_local! {
    /// The default from before each open `with device` block.
    static OUTER_DEVICES: RefCell<Vec<Option<Device>>> = const { RefCell::new(Vec::new()) };
}

fn set_default_dtype(dtype: DType) -> Result<()> {
    ensure!(dtype.is_floating_point(), DType, "the default dtype must be floating point, not {dtype}");
    DEFAULT_DTYPE.set(dtype);
    Ok(())
}

fn set_default_device(device: Option<Device>) -> Result<()> {
    device.map(resolve_device).transpose()?;
    // An open block goes on deciding until it ends.
    OUTER_DEVICES.with_borrow_mut(|outer| match outer.first_mut() {
        Some(outermost) => *outermost = device,
        None => DEFAULT_DEVICE.set(device),
    });
    Ok(())
}

fn enter(device: Device) -> Device {
    OUTER_DEVICES.with_borrow_mut(|outer| outer.push(DEFAULT_DEVICE.replace(Some(device))));
    device
}

fn exit() {
    if let Some(outer) = OUTER_DEVICES.with_borrow_mut(Vec::pop) {
        DEFAULT_DEVICE.set(outer);
    }
}

family! {
    /// Sets the dtype of new floating-point tensors and layers, and of float results of integer tensors.
    /// >>> torch.set_default_dtype(torch.float64); print(torch.ones(1).dtype); torch.set_default_dtype(torch.float32)
    [torch] fn set_default_dtype(d: DType) => set_default_dtype(d);
    /// The default floating-point dtype, which starts as float32.
    /// >>> torch.get_default_dtype()
    [torch] fn get_default_dtype() => DType::default();
    /// Sets where new tensors and layers are, unless they name a device. None undoes it.
    /// >>> torch.set_default_device("meta"); print(torch.ones(1)); torch.set_default_device(None)
    [torch] fn set_default_device(device: Option<Device>) => set_default_device(device);
    /// The default device, which starts as the CPU. `with torch.device(...)` changes it for a block.
    /// >>> with torch.device("meta") { torch.get_default_device() }
    [torch] fn get_default_device() => resolve_device(Device::default());
    /// Makes the device the default inside a `with` block.
    /// >>> with torch.device("meta") { nn.Linear(2, 1).weight }
    [device] fn __enter__(device: Device) => enter(device);
    /// Ends that block.
    /// >>> with torch.device("meta") { 1 }
    [device] fn __exit__(_device: Device) => exit();
    /// The version of PyTorch that mindtorch follows, and after the `+` its own.
    /// >>> torch.__version__
    [torch] get __version__() => concat!("2.14.1+mindtorch.", env!("CARGO_PKG_VERSION"));
}
