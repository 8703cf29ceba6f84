//! The library's own layers: a folder per area, and in it a file per family.

pub(super) mod activations;
pub(super) mod basic;
mod builtin;
pub(super) mod image;
pub(super) mod losses;
pub(super) mod norms;
pub(super) mod reset;
pub(super) mod sequence;
mod spelled;
