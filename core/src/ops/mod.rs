//! The operations: a folder per area, and in it a file per family.

pub(crate) mod accelerator;
pub(crate) mod activations;
pub(crate) mod arrange;
pub(crate) mod complex;
mod composite;
pub(crate) mod creation;
pub(crate) mod image;
pub(crate) mod indexing;
pub(crate) mod linalg;
pub(crate) mod losses;
pub(crate) mod norms;
pub(crate) mod operand;
pub(crate) mod optim;
pub(crate) mod pointwise;
pub(crate) mod reduction;
pub(crate) mod sequence;
pub(crate) mod signal;

pub(crate) use creation::attributes::target_of;
pub(crate) use creation::distribution::{Distribution, NORMAL_BLOCK};
pub use functional::*;
pub(crate) use losses::loss::legacy;
pub use pointwise::operators::apply_operator;
pub use public::*;

use crate::signature::Family;

/// Overloads are tried in this order: `max(input, other)` must come before `max(input, dim)`.
pub(crate) static AREAS: &[&[&Family]] = &[
    creation::FAMILIES,
    pointwise::FAMILIES,
    reduction::FAMILIES,
    arrange::FAMILIES,
    indexing::FAMILIES,
    linalg::FAMILIES,
    activations::FAMILIES,
    losses::FAMILIES,
    image::FAMILIES,
    norms::FAMILIES,
    sequence::FAMILIES,
    complex::FAMILIES,
    signal::FAMILIES,
    optim::FAMILIES,
    &[&accelerator::FAMILY],
];

/// What the crate's root exports.
pub mod public {
    pub use super::arrange::public::*;
    pub use super::complex::public::*;
    pub use super::creation::public::*;
    pub use super::indexing::public::*;
    pub use super::linalg::public::*;
    pub use super::norms::public::*;
    pub use super::operand::Operand;
    pub use super::pointwise::public::*;
    pub use super::reduction::public::*;
    pub use super::signal::public::*;
}

/// What `nn::functional` exports.
pub mod functional {
    pub use super::activations::gated::swiglu;
    pub use super::arrange::functional::*;
    pub use super::image::functional::*;
    pub use super::indexing::functional::*;
    pub use super::linalg::functional::*;
    pub use super::losses::functional::*;
    pub use super::norms::functional::*;
    pub use super::sequence::functional::*;
}

/// The structs that kernels are registered on.
pub mod structs {
    pub use super::activations::structs::*;
    pub use super::arrange::structs::*;
    pub use super::creation::structs::*;
    pub use super::image::structs::*;
    pub use super::indexing::structs::*;
    pub use super::linalg::structs::*;
    pub use super::losses::structs::*;
    pub use super::norms::structs::*;
    pub use super::optim::structs::*;
    pub use super::pointwise::structs::*;
    pub use super::reduction::structs::*;
    pub use super::sequence::structs::*;
    #[cfg(feature = "fft")]
    pub use super::signal::structs::*;
}
