//! The rows of `ops::norms`.

mod channels;
mod distance;
mod lengths;
mod residual;
mod trailing;

pub(super) const FAMILIES: &[super::Rows] =
    &[channels::rows, distance::rows, lengths::rows, residual::rows, trailing::rows];
