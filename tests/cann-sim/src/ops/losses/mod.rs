//! Losses.

mod class_loss;
mod loss;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[class_loss::EXPORTS, loss::EXPORTS];
