//! The dtype and the device that a script gets where it names none. Like grad mode, they belong to the thread.

use std::cell::Cell;

use super::{DType, Device};

thread_local! {
    pub(crate) static DEFAULT_DTYPE: Cell<DType> = const { Cell::new(DType::Float32) };
    pub(crate) static DEFAULT_DEVICE: Cell<Option<Device>> = const { Cell::new(None) };
}

/// float32, unless a script on this thread has called `torch.set_default_dtype`.
impl Default for DType {
    #[inline]
    fn default() -> Self {
        DEFAULT_DTYPE.get()
    }
}

/// The CPU, unless a script on this thread has chosen another default device.
impl Default for Device {
    #[inline]
    fn default() -> Self {
        DEFAULT_DEVICE.get().unwrap_or(Self::CPU)
    }
}
