//! Memory on the host and on cards.

mod backend;
pub(crate) mod host;
mod memory;
mod pressure;

pub(crate) use backend::card_of;
pub use backend::{Backend, DeviceBuffer, DeviceGraph, Stopwatch, register_npu_backend, resolve_device};
pub use host::release_cached_memory;
pub use memory::Storage;
pub(crate) use memory::allocate_host;
pub use pressure::{set_reclaimer, spend_memory, take_spent_memory, tensor_bytes};
