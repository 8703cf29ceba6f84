//! Losses.

mod class_loss;
mod ctc;
mod loss;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[class_loss::EXPORTS, ctc::EXPORTS, loss::EXPORTS];
