//! The rows of `ops::indexing`.

mod embedding;
mod gather;
mod index;
mod slices;
mod subscript;

pub(super) const FAMILIES: &[super::Rows] =
    &[embedding::rows, gather::rows, index::rows, slices::rows, subscript::rows];
