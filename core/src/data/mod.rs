//! Data to train on: PyTorch's `torch.utils.data`. Ready-made data is in [`datasets`](crate::datasets).

pub(crate) mod datasets;
#[cfg(feature = "digits")]
mod digits;
mod idx;
#[cfg(feature = "image")]
mod images;
pub(crate) mod loading;
mod rows;
#[cfg(feature = "csv")]
mod table;
#[cfg(feature = "image")]
pub(crate) mod transforms;

pub use loading::*;

use crate::signature::Family;

static DATASETS: &[&Family] = &[
    #[cfg(feature = "digits")]
    &digits::FAMILY,
    &rows::FAMILY,
    #[cfg(feature = "image")]
    &images::rows::FAMILY,
    #[cfg(feature = "image")]
    &transforms::rows::FAMILY,
    #[cfg(feature = "csv")]
    &table::rows::FAMILY,
];

pub(crate) static AREAS: &[&[&Family]] = &[DATASETS, loading::FAMILIES];
