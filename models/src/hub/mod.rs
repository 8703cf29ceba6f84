//! A model's files: from a folder, the cache, Hugging Face or a mirror.

mod cache;
#[cfg(feature = "hub")]
mod download;
mod progress;
mod repo;
pub(crate) mod rows;

pub use progress::{Progress, set_progress};
pub use repo::{Repo, RepoOptions};
