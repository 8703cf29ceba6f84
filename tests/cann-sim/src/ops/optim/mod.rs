//! Fused optimizer steps.

mod adam;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[adam::EXPORTS];
