//! The rows of `ops::linalg`.

mod einsum;
mod matmul;
mod products;

pub(super) const FAMILIES: &[super::Rows] = &[einsum::rows, matmul::rows, products::rows];
