//! The tensor, the graph it hangs in, and the modes that decide what is recorded.

mod data;
mod graph;
mod handle;
mod lock;
mod mode;
mod saved;
mod shard;
mod trace;

pub use data::TensorData;
pub(crate) use graph::AtEnd;
pub(crate) use graph::NodeInputs;
pub use graph::{Edge, Function, GradFn, Grads, Node, NodeInput};
pub(crate) use handle::{State, ViewOf};
pub use handle::{Tensor, WeakTensor};
pub(crate) use lock::BriefGuard;
pub use lock::BriefLock;
pub use mode::{
    ModeGuard, enable_grad, inference_mode, is_grad_enabled, no_grad, set_grad_enabled, set_location_source,
};
pub(crate) use mode::{Modes, saved_store, with_saved_store};
pub use saved::Backward;
pub(crate) use saved::{Role, Saved, SavedStore, SavedValues};
pub use shard::Shard;
pub(crate) use shard::shards_exist;
pub use trace::tensors_are_traced;
