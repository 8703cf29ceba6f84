//! Operations along dimensions: sums, extremes, orders and scans.

mod counting;
pub(crate) mod extreme;
mod integral;
pub(crate) mod norm;
mod observations;
mod order;
mod parts;
mod quantile;
pub(crate) mod reduce;
mod scan;
mod search;
mod statistics;
mod truth;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &counting::FAMILY,
    &extreme::FAMILY,
    &integral::FAMILY,
    &norm::FAMILY,
    &observations::FAMILY,
    &order::FAMILY,
    &quantile::FAMILY,
    &reduce::FAMILY,
    &scan::FAMILY,
    &search::FAMILY,
    &statistics::FAMILY,
    &truth::FAMILY,
];

pub(super) mod public {
    pub use super::counting::Unique;
}

pub(super) mod structs {
    pub use super::extreme::{Extreme, IndexedExtreme};
    pub use super::norm::{SquareSum, VectorNorm};
    pub use super::order::{Sort, TopK};
    pub use super::reduce::{Axes, Mean, Sum};
    pub use super::scan::{Prod, Scan, ScanFold};
    pub use super::search::SearchSorted;
    pub use super::statistics::LogSumExp;
}
