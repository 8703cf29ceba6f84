//! Operators that keep elements and change their places.

mod diagonal;
mod join;
mod pad;
mod reorder;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[diagonal::EXPORTS, join::EXPORTS, pad::EXPORTS, reorder::EXPORTS];
