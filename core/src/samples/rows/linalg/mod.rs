//! The rows of `ops::linalg`.

mod compound;
mod einsum;
mod grouped;
pub(super) mod int8;
mod matmul;
mod powers;
mod products;
mod rank;
mod spectral;
mod systems;
mod triangular;

pub(super) const FAMILIES: &[super::Rows] = &[
    compound::rows,
    einsum::rows,
    grouped::rows,
    int8::rows,
    matmul::rows,
    powers::rows,
    products::rows,
    rank::rows,
    spectral::rows,
    systems::rows,
    triangular::rows,
];
