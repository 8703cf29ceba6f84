//! The rows of `ops::indexing`.

mod bags;
mod coordinates;
mod embedding;
mod gather;
mod index;
mod scatter_reduce;
mod slices;
mod subscript;

pub(super) const FAMILIES: &[super::Rows] = &[
    bags::rows,
    coordinates::rows,
    embedding::rows,
    gather::rows,
    index::rows,
    scatter_reduce::rows,
    slices::rows,
    subscript::rows,
];
