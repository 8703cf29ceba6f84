//! Products of vectors and matrices, and factorisations.

pub(crate) mod compound;
mod contract;
pub(crate) mod dots;
mod einsum;
pub(crate) mod grouped;
pub(crate) mod int8;
pub(crate) mod matmul;
mod matrices;
mod powers;
mod products;
mod rank;
mod spectral;
mod systems;
mod triangular;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &compound::FAMILY,
    &einsum::FAMILY,
    &grouped::FAMILY,
    &int8::FAMILY,
    &matmul::FAMILY,
    &powers::FAMILY,
    &products::FAMILY,
    &rank::FAMILY,
    &spectral::FAMILY,
    &systems::FAMILY,
    &triangular::FAMILY,
];

pub(super) mod public {
    pub use super::einsum::einsum;
    pub use super::products::tensordot;
}

/// What the crate's `linalg` module exports.
pub(crate) mod namespace {
    pub use super::powers::{matrix_exp, matrix_power, multi_dot};
    pub use super::rank::{lstsq, matrix_rank, pinv};
    pub use super::spectral::{eigh, eigvalsh, qr, svd, svdvals};
    pub use super::systems::{det, inv, slogdet, solve};
    pub use super::triangular::{cholesky, cholesky_inverse, cholesky_solve, solve_triangular};
}

pub(super) mod functional {
    pub use super::matmul::linear;
}

pub(super) mod structs {
    pub use super::grouped::GroupedMm;
    pub use super::int8::Int8Mm;
    pub use super::matmul::{AddProduct, Addmm, Baddbmm, Bmm, BroadcastBmm, Matmul, Mm, Product};
    pub use super::spectral::{Eigh, Qr, Svd, Vectors};
    pub use super::systems::Lu;
    pub use super::triangular::{Cholesky, SolveTriangular};
}
