//! Ops on each element by itself.

pub(super) mod binary;
mod clamp;
mod compare;
pub(super) mod division;
pub(super) mod elementwise;
mod exponential;
mod rounding;
mod select;
mod ternary;
mod trigonometry;
pub(super) mod unary;

pub(super) fn register() {
    binary::register();
    clamp::register();
    compare::register();
    exponential::register();
    rounding::register();
    select::register();
    ternary::register();
    trigonometry::register();
    unary::register();
}
