//! Activations, softmax and dropout.

mod activation;
mod curve;
pub mod dropout;
mod piecewise;
mod smooth;
pub mod softmax;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] =
    &[activation::EXPORTS, dropout::EXPORTS, piecewise::EXPORTS, smooth::EXPORTS, softmax::EXPORTS];
