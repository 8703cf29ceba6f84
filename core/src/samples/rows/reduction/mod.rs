//! The rows of `ops::reduction`.

mod counting;
mod extreme;
mod norm;
mod order;
mod reduce;
mod scan;
mod search;
mod statistics;
mod truth;

pub(super) const FAMILIES: &[super::Rows] = &[
    counting::rows,
    extreme::rows,
    norm::rows,
    order::rows,
    reduce::rows,
    scan::rows,
    search::rows,
    statistics::rows,
    truth::rows,
];
