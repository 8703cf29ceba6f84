//! Operators on each element by itself.

mod binary;
pub mod clamp;
mod classify;
mod compare;
pub mod elementwise;
pub mod exponential;
mod logical;
mod pairwise;
mod rounding;
mod select;
mod ternary;
mod trigonometry;
pub mod unary;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[
    binary::EXPORTS,
    clamp::EXPORTS,
    classify::EXPORTS,
    compare::EXPORTS,
    exponential::EXPORTS,
    logical::EXPORTS,
    pairwise::EXPORTS,
    rounding::EXPORTS,
    select::EXPORTS,
    ternary::EXPORTS,
    trigonometry::EXPORTS,
    unary::EXPORTS,
];
