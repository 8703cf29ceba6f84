//! Operators along dimensions.

mod extreme;
pub mod norm;
mod order;
pub mod reduce;
mod scan;
mod truth;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] =
    &[extreme::EXPORTS, norm::EXPORTS, order::EXPORTS, reduce::EXPORTS, scan::EXPORTS, truth::EXPORTS];
