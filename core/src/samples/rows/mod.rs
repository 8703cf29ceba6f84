//! The rows: a folder per area, a file per family of ops and one line per row.
//!
//! A row that names a `Tensor` method also tests the method's in-place twin.

mod activations;
mod arrange;
mod complex;
mod creation;
mod image;
mod indexing;
mod linalg;
mod losses;
mod norms;
mod optim;
mod pointwise;
mod reduction;
mod sequence;
mod signal;

use super::Sample;
use crate::signature::Family;

/// The functions that only rows call.
pub(super) static CALLS: &[&Family] =
    &[&linalg::int8::FAMILY, &optim::adam::FAMILY, &optim::foreach::FAMILY, &optim::sgd::FAMILY];

type Rows = fn() -> Vec<Sample>;

/// Every row.
pub fn rows() -> Vec<Sample> {
    let areas = [
        activations::FAMILIES,
        arrange::FAMILIES,
        complex::FAMILIES,
        creation::FAMILIES,
        image::FAMILIES,
        indexing::FAMILIES,
        linalg::FAMILIES,
        losses::FAMILIES,
        norms::FAMILIES,
        optim::FAMILIES,
        pointwise::FAMILIES,
        reduction::FAMILIES,
        sequence::FAMILIES,
        signal::FAMILIES,
    ];
    areas.into_iter().flatten().flat_map(|rows| rows()).collect()
}
