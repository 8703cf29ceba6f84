//! Activations, softmax and dropout.

mod activation;
mod curve;
pub mod dropout;
mod gated;
mod piecewise;
mod smooth;
pub mod softmax;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] =
    &[activation::EXPORTS, dropout::EXPORTS, gated::EXPORTS, piecewise::EXPORTS, smooth::EXPORTS, softmax::EXPORTS];
