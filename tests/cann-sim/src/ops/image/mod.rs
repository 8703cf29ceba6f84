//! Convolution and pooling.

mod average;
mod convolution;
mod max_pool;
mod pool_functions;
mod window;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[average::EXPORTS, convolution::EXPORTS, max_pool::EXPORTS];
