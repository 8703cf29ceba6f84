//! Normalisation.

mod channels;
mod fused;
mod trailing;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[channels::EXPORTS, trailing::EXPORTS];
