//! The rows of `ops::linalg`.

mod compound;
mod einsum;
mod matmul;
mod products;

pub(super) const FAMILIES: &[super::Rows] = &[compound::rows, einsum::rows, matmul::rows, products::rows];
