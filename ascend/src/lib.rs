//! The Huawei Ascend backend of [`mindtorch`]. It builds without CANN and finds the toolkit at run time.
//!
//! It is checked against CANN's headers and a simulator, and has not yet run on a card.
//!
//! ```
//! use mindtorch::{Device, Tensor};
//!
//! mindtorch_ascend::init();
//! let device = if mindtorch_ascend::is_available() { Device::NPU } else { Device::CPU };
//! let x = Tensor::from_slice(&[1.0_f32, 2.0], [2])?.to(device)?;
//! assert_eq!(x.mul(&x)?.to_vec::<f32>()?, [1.0, 4.0]);
//! mindtorch_ascend::shutdown()?;
//! # Ok::<(), mindtorch::Error>(())
//! ```

// Each module uses only those above it.
mod codes;

mod error;

mod settings;

mod hf32;

mod chip;

mod cann;

mod runtime;

mod launch;

mod aclnn;

mod copies;

mod substitutes;

mod single_op;

mod kernels;

mod devices;

mod graph;

mod hccl;

mod backend;

mod doctor;

#[cfg(feature = "samples")]
mod agreement;

#[cfg(feature = "samples")]
mod questions;

pub use backend::{init, set_check_against_cpu, shutdown};
pub use devices::{
    DeviceProperties, current_device, device_count, empty_cache, get_device_name, get_device_properties, is_available,
    is_bf16_supported, max_memory_allocated, max_memory_reserved, mem_get_info, memory_allocated, memory_reserved,
    memory_summary, model_dir, reset_peak_memory_stats, set_device, synchronize,
};
pub use graph::NPUGraph;
pub use hf32::{conv_allow_hf32, matmul_allow_hf32, set_conv_allow_hf32, set_matmul_allow_hf32};
pub use runtime::{
    Event, GraphPool, Stream, StreamGuard, current_stream, default_stream, graph_pool_handle,
    is_current_stream_capturing, record_stream, set_stream, stream,
};

/// What sibling crates and tools need. It is outside the compatibility promise.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "samples")]
    pub use crate::agreement::{Agreement, agreement, rounds_products, saturates_float16};
    pub use crate::backend::precision;
    pub use crate::cann::function::Prototype;
    pub use crate::devices::{describe_setup, is_in_use};
    pub use crate::doctor::{Finding, Verdict, examine};
    pub use crate::kernels::{kernel_names, observe_kernels};
    #[cfg(feature = "samples")]
    pub use crate::questions::{Answer, Question, questions};
    pub use crate::runtime::pool::card_holders;

    /// The C prototype of every function that the backend can call.
    pub fn prototypes() -> Vec<Prototype> {
        crate::cann::sys::BINDINGS.iter().chain(crate::aclnn::BINDINGS).map(|binding| binding.prototype()).collect()
    }
}
