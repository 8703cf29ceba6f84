//! Splitting a model's parameters, gradients and optimizer state over the ranks: PyTorch's `fully_shard`.
//!
//! A parameter keeps its identity, and holds only this rank's rows. While its module runs it shows the whole weight,
//! whose gradient is averaged and split again in backward. So optimizers need to know nothing of all this.
//!
//! ```
//! use mindtorch::distributed::fsdp::{ShardOptions, fully_shard};
//! use mindtorch::{distributed, nn};
//!
//! distributed::init_process_group(&Default::default())?;
//! let model: nn::Module = nn::Linear::new(4, 2)?.into();
//! fully_shard(&model, &ShardOptions::default())?;
//! model.forward(&mindtorch::ones([3, 4], distributed::get_device()?)?)?.sum()?.backward()?;
//! assert_eq!(model.tensor("bias")?.grad().unwrap().full_tensor()?.to_vec::<f32>()?, [3.0, 3.0]);
//! distributed::destroy_process_group()?;
//! # Ok::<(), mindtorch::Error>(())
//! ```

// A module uses only those above it.
mod options;

pub(super) mod shards;

mod unit;

mod backward;

mod lending;

mod call;

mod forward;

mod setup;

pub(super) mod rows;

pub use options::{MixedPrecisionPolicy, ShardOptions};
pub use setup::{fully_shard, set_requires_gradient_sync};
