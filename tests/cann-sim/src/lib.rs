#![doc = include_str!("../README.md")]
//!
//! Comments cite the vendor's repositories: MATH is hicann/ops-math, NN is hicann/ops-nn, TR is hicann/ops-transformer,
//! and CV is hicann/ops-cv. An operator's document is `docs/aclnn<Name>.md` in the cited folder.

// Each module uses only those above it.
mod base;

mod card;

mod runtime;

mod chips;

mod aclnn;

mod ops;

mod foreach;

mod aclop;

mod hccl;

mod harness;

pub use base::abi::Prototype;
pub use base::report::Report;
pub use base::settings::{Chip, Layout, Order};
pub use harness::{Simulator, control, declaration, declarations, prototypes, write_model};
