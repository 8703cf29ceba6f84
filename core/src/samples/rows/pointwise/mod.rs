//! The rows of `ops::pointwise`.

mod binary;
mod clamp;
mod classify;
mod compare;
mod exponential;
mod logical;
mod pairwise;
mod rounding;
mod select;
mod ternary;
mod trigonometry;
mod unary;

pub(super) const FAMILIES: &[super::Rows] = &[
    binary::rows,
    clamp::rows,
    classify::rows,
    compare::rows,
    exponential::rows,
    logical::rows,
    pairwise::rows,
    rounding::rows,
    select::rows,
    ternary::rows,
    trigonometry::rows,
    unary::rows,
];
