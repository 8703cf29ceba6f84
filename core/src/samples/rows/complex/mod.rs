//! The rows of `ops::complex`.

mod parts;

pub(super) const FAMILIES: &[super::Rows] = &[parts::rows];
