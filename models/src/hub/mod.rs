//! A model's files: from a folder, the cache, Hugging Face, a mirror or ModelScope.

mod options;

mod cache;

mod progress;

#[cfg(feature = "hub")]
mod remote;
#[cfg(not(feature = "hub"))]
#[path = "without_network.rs"]
mod remote;

mod repo;

mod snapshot;

pub(crate) mod rows;

pub(crate) use options::setters;
pub use options::{RepoOptions, Source};
pub use progress::{Progress, set_progress};
pub use repo::Repo;
pub use snapshot::SnapshotOptions;
