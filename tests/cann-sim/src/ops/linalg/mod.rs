//! Matrix products.

mod grouped;
pub mod matmul;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[grouped::EXPORTS, matmul::EXPORTS];
