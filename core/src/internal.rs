//! What sibling crates need and users do not. Nothing here is covered by the compatibility promise.

pub use crate::autograd::custom_rows::apply_script_function;
pub use crate::autograd::entry::observe_backward;
pub use crate::autograd::inspect::{GraphNode, graph_of};
pub use crate::base::{Collection, Tracer, WeakLink, set_interrupt_check};
pub use crate::base::{Dims, Layout, MAX_RANK, bail, ensure, error, named, set_warning_handler, warn_once};
pub use crate::base::{Tolerance, Twister, formatted_error, warn, wrap_dim, wrap_dims, wrap_index};
pub use crate::data::loading::worker::{RandomSwap, set_worker_random};
#[cfg(feature = "image")]
pub use crate::data::transforms::resize_picture;
pub use crate::dispatch::capture::{Capture, Graph, can_capture, is_capturing, outside_capture, refuse_in_capture};
pub use crate::dispatch::profile::{Cost, finish_profile, start_profile};
pub use crate::dispatch::{
    Autocast, Call, Derivative, Inferred, Kernels, Needs, Op, OpEntry, Outcome, Output, Registered,
};
pub use crate::dispatch::{Saves, Tensors, View, ViewMut, call, call_in_place, call_many, call_updating, register};
pub use crate::distributed::internal::*;
pub use crate::io::internal::*;
pub use crate::nn::chunked_loss::chunked_cross_entropy;
pub use crate::nn::subclass::{inherit, inherited_call, inherited_extra_repr, inherited_forward};
pub use crate::ops::apply_operator;
pub use crate::ops::complex::support::complex_functions;
pub use crate::ops::creation::nested::tensor_from_value;
pub use crate::ops::linalg::grouped::grouped_mm_unchecked;
pub use crate::ops::linalg::int8::{BLOCK as INT8_BLOCK, dequantize_int8, int8_linear, quantize_int8};
pub use crate::signature::*;
pub use crate::storage::{
    Backend, DeviceBuffer, DeviceGraph, Stopwatch, Storage, register_npu_backend, resolve_device,
};
pub use crate::storage::{release_cached_memory, set_reclaimer, spend_memory, take_spent_memory, tensor_bytes};
pub use crate::table::{Overloads, Table, families, op_entries};
pub use crate::tensor::{Backward, BriefLock, Grads, TensorData, set_location_source, tensors_are_traced};
pub use crate::value::{Copier, DictWatch, KeyIdentity, Shallow, Stream, keeping_tuples};

/// A tensor's storage, layout and dtype as they are now. The caller must know that nothing else writes to it.
pub fn data_of(tensor: &crate::Tensor) -> TensorData {
    tensor.snapshot()
}

/// A number that no other tensor has while this one, or a [link](link_to) to it, lives.
#[inline]
pub fn address_of(tensor: &crate::Tensor) -> usize {
    tensor.id()
}

/// A tuple whose items have names.
pub fn named_tuple(type_name: &'static str, fields: Vec<(&'static str, crate::Value)>) -> crate::Value {
    crate::Named { type_name, fields }.into()
}

/// A link that tells whether the tensor lives.
pub fn link_to(tensor: &crate::Tensor) -> WeakLink {
    WeakLink::new(tensor.shared_state(), |_, _| ())
}

/// Calls a method that a script has defined for `object`, if there is one of this name.
pub fn call_own_method(
    object: &crate::Object,
    name: &str,
    arguments: &[crate::Value],
) -> crate::Result<Option<crate::Value>> {
    object.call_own_method(name, arguments)
}

/// The op test table.
#[cfg(feature = "samples")]
pub mod samples {
    pub use crate::samples::*;
}

/// The op structs, for backends to register kernels on.
pub mod ops {
    pub use crate::dispatch::Assign;
    pub use crate::ops::structs::*;
}
