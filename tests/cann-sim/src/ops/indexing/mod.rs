//! Reading and writing at positions that tensors give.

mod embedding;
mod gather;
mod index;
mod slices;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[embedding::EXPORTS, gather::EXPORTS, index::EXPORTS, slices::EXPORTS];
