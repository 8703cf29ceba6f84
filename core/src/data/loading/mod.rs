//! Data sets, and batches drawn from them.

mod collate;
mod crew;
mod dataset;
mod loader;
mod recipe;
mod rows;
mod sampler;
mod thread;
pub(crate) mod worker;

pub use collate::default_collate;
#[cfg(feature = "image")]
pub(crate) use dataset::Beginning;
pub use dataset::{ConcatDataset, Dataset, Subset, TensorDataset, random_split};
pub use loader::{Batches, DataLoader, LoaderOptions};
#[cfg(feature = "image")]
pub(crate) use rows::dataset_value;
pub(crate) use rows::sampler_value;
pub use sampler::{Indices, RandomSampler, Sampler, SequentialSampler};

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[&rows::FAMILY];
