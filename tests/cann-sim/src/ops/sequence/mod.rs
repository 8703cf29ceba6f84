//! Attention.

mod attention;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[attention::EXPORTS];
