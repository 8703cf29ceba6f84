//! Attention and its positions.

mod attention;
mod rotary;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[attention::EXPORTS, rotary::EXPORTS];
