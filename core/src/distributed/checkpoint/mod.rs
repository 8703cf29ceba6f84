//! Training checkpoints that every rank writes its own shards of, and that any number of ranks can read.
//!
//! The calls are those of PyTorch's `torch.distributed.checkpoint`. The files are not: see `docs/distributed.md`.

// A module uses only those above it.
mod folder;

mod stateful;

mod reading;

mod writing;

pub(super) mod rows;

pub use reading::load;
pub use writing::save;
