//! The ACLNN operators, at the paths of their families in `core/src/ops`. Each checks what its document demands, and
//! yields a naive kernel.
//!
//! Kernels compute in float64 and round once, so they show no card's rounding errors but those of reduced inputs.

pub mod prelude;

mod activations;
mod arrange;
mod creation;
mod image;
mod indexing;
pub mod linalg;
mod losses;
mod norms;
mod optim;
pub mod pointwise;
pub mod reduction;
mod sequence;

use crate::base::abi::Export;

pub const EXPORTS: &[&[&[Export]]] = &[
    activations::EXPORTS,
    arrange::EXPORTS,
    creation::EXPORTS,
    image::EXPORTS,
    indexing::EXPORTS,
    linalg::EXPORTS,
    losses::EXPORTS,
    norms::EXPORTS,
    optim::EXPORTS,
    pointwise::EXPORTS,
    reduction::EXPORTS,
    sequence::EXPORTS,
];
