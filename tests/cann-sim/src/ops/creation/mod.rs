//! Operators that make values.

mod create;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[create::EXPORTS];
