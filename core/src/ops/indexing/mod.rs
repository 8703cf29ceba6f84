//! Reading and writing elements by position or mask.

pub(crate) mod bags;
pub(crate) mod coordinates;
pub(crate) mod embedding;
pub(crate) mod gather;
pub(crate) mod index;
mod scatter_reduce;
pub(crate) mod slices;
pub(crate) mod subscript;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &bags::FAMILY,
    &coordinates::FAMILY,
    &embedding::FAMILY,
    &gather::FAMILY,
    &index::FAMILY,
    &scatter_reduce::FAMILY,
    &slices::FAMILY,
    &subscript::FAMILY,
];

pub(super) mod public {
    pub use super::subscript::{Index, Subscript};
}

pub(super) mod functional {
    pub use super::embedding::{LookupOptions, embedding, one_hot};
}

pub(super) mod structs {
    pub use super::embedding::{Embedding, EmbeddingBackward};
    pub use super::gather::{Combine, Gather, Scatter};
    pub use super::index::{IndexGet, IndexPut, IndexSelect, IndexWrite, Nonzero};
}
