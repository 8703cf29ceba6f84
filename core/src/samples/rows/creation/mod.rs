//! The rows of `ops::creation`.

mod attributes;
mod categorical;
mod create;
mod nested;
mod pattern;
mod random;

pub(super) const FAMILIES: &[super::Rows] =
    &[attributes::rows, categorical::rows, create::rows, nested::rows, pattern::rows, random::rows];
