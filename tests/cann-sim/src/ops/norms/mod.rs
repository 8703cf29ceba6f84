//! Normalisation.

mod channels;
mod fused;
mod residual;
mod trailing;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[channels::EXPORTS, residual::EXPORTS, trailing::EXPORTS];
