//! Matrix products.

pub mod matmul;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[matmul::EXPORTS];
