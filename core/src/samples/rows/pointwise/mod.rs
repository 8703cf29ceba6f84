//! The rows of `ops::pointwise`.

mod binary;
mod clamp;
mod classify;
mod compare;
mod derived;
mod exponential;
mod gamma;
mod integer;
mod logical;
mod pairwise;
mod rounding;
mod select;
mod special;
mod ternary;
mod trigonometry;
mod unary;

pub(super) const FAMILIES: &[super::Rows] = &[
    binary::rows,
    clamp::rows,
    classify::rows,
    compare::rows,
    derived::rows,
    exponential::rows,
    gamma::rows,
    integer::rows,
    logical::rows,
    pairwise::rows,
    rounding::rows,
    select::rows,
    special::rows,
    ternary::rows,
    trigonometry::rows,
    unary::rows,
];
