//! The path from a public method to a kernel.
//!
//! A call passes three keys in order, and each redispatches with itself removed. Autocast, if it is on, converts
//! the operands. Autograd ([`call`], [`call_in_place`]) checks them and records a node. The backend (`launch`) gets
//! plain data, and runs a kernel or a decomposition.

pub(crate) mod autocast;
mod call;
pub(crate) mod capture;
pub(crate) mod complex;
mod copy;
mod history;
mod in_place;
mod launch;
mod locked;
mod mixed_devices;
mod op;
pub(crate) mod profile;
mod registry;
mod round_trip;
mod short_sum;
mod transfer;
mod view;

pub use autocast::Autocast;
pub use call::{call, call_many};
pub use copy::{Assign, ToOptions};
pub use in_place::{call_in_place, call_updating, overwrite_with};
pub use locked::{Call, View, ViewMut};
pub(crate) use op::node_name;
pub use op::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, decomposed, first_grad};
pub use registry::{Kernels, OpEntry, Outcome, Registered, register};
pub(crate) use short_sum::add_if_short;
pub(crate) use view::{record_unary, view, window};
