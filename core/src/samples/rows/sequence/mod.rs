//! The rows of `ops::sequence`.

mod attention;
mod recurrence;
mod rotary;

pub(super) const FAMILIES: &[super::Rows] = &[attention::rows, recurrence::rows, rotary::rows];
