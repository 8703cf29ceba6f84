//! A model of any architecture: how it is made, loaded and saved.

mod auto;
mod initialize;
mod load;
mod model;
mod quantize;
mod save;
pub(crate) mod sharding;

pub use auto::*;
pub use load::{LoadOptions, LoadingInfo};
pub use model::PreTrainedModel;
pub use quantize::Quantization;
