//! The rows of `ops::reduction`.

mod counting;
mod extreme;
mod integral;
mod norm;
mod observations;
mod order;
mod quantile;
mod reduce;
mod scan;
mod search;
mod statistics;
mod truth;

pub(super) const FAMILIES: &[super::Rows] = &[
    counting::rows,
    extreme::rows,
    integral::rows,
    norm::rows,
    observations::rows,
    order::rows,
    quantile::rows,
    reduce::rows,
    scan::rows,
    search::rows,
    statistics::rows,
    truth::rows,
];
