//! The rows of `ops::activations`.

mod activation;
mod dropout;
mod gated;
mod piecewise;
mod shrink;
mod smooth;
mod softmax;

pub(super) const FAMILIES: &[super::Rows] =
    &[activation::rows, dropout::rows, gated::rows, piecewise::rows, shrink::rows, smooth::rows, softmax::rows];
