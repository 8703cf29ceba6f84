//! Matrix products.

mod grouped;
mod int8;
pub mod matmul;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[grouped::EXPORTS, int8::EXPORTS, matmul::EXPORTS];
