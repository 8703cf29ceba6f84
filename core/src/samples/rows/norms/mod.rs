//! The rows of `ops::norms`.

mod channels;
mod distance;
mod trailing;

pub(super) const FAMILIES: &[super::Rows] = &[channels::rows, distance::rows, trailing::rows];
