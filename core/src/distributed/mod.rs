//! Data-parallel and sharded training: PyTorch's `torch.distributed`.
//!
//! The backends live elsewhere: `mindtorch_ascend::init()` adds `hccl`, and `mindtorch_repl::init_mpi()` adds `mpi`. A
//! process that no launcher started is a world of one, and needs neither.
//!
//! ```
//! use mindtorch::distributed::{self, InitOptions, ReduceOp};
//!
//! distributed::init_process_group(&InitOptions::default())?;
//! let count = mindtorch::ones([1], ())?;
//! distributed::all_reduce(&count, ReduceOp::Sum)?;
//! assert_eq!(count.item::<f32>()?, distributed::get_world_size()? as f32);
//! distributed::destroy_process_group()?;
//! # Ok::<(), mindtorch::Error>(())
//! ```

mod backend;
#[cfg(feature = "checkpoints")]
pub mod checkpoint;
mod collective_rows;
mod collectives;
mod data_parallel;
pub mod fsdp;
mod group;
mod habits;
#[cfg(feature = "checkpoints")]
mod objects;
mod placement;
mod reducer;
mod rows;
mod sampler;
mod watchdog;
mod work;
mod world;

pub use backend::ReduceOp;
pub use collectives::{all_gather, all_reduce, barrier, broadcast};
pub use data_parallel::{DataParallelOptions, DistributedDataParallel, NoSync};
pub use group::ProcessGroup;
pub use sampler::{DistributedSampler, DistributedSamplerOptions};
pub use work::Work;
pub use world::{InitOptions, destroy_process_group, init_process_group, is_initialized, new_group, world};
pub use world::{get_backend, get_device, get_local_rank, get_rank, get_world_size};

/// What `mindtorch::internal` exports, for backends.
pub(crate) mod internal {
    pub use super::backend::{Collective, Communicator, Meeting, Pending, register_communicator};
    pub use super::fsdp::shards::shard_parameter;
    pub use super::placement::Placement;
    pub use super::watchdog::Watchdog;
}

pub(crate) static FAMILIES: &[&crate::signature::Family] = &[
    &rows::FAMILY,
    &collective_rows::FAMILY,
    #[cfg(feature = "checkpoints")]
    &objects::FAMILY,
    &fsdp::rows::FAMILY,
    #[cfg(feature = "checkpoints")]
    &checkpoint::rows::FAMILY,
];
