//! What the architectures share: their arguments and results, attention, its cache, and the losses.

mod attention;
pub(crate) mod blank;
mod cache;
mod context;
pub(crate) mod fused;
mod inputs;
pub(crate) mod int8;
pub(crate) mod linear;
pub(crate) mod loss;
mod output;
mod rotary;

pub(crate) use attention::{Attend, split_heads};
pub use cache::Cache;
pub(crate) use cache::Fixed;
pub(crate) use context::{Context, Stack, positions_from};
pub use inputs::Inputs;
pub use output::ModelOutput;
pub(crate) use rotary::{Rotary, rotate};
