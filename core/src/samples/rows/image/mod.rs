//! The rows of `ops::image`.

mod conv_functions;
mod interpolate;
mod patches;
mod pool_functions;
mod shuffle;

pub(super) const FAMILIES: &[super::Rows] =
    &[conv_functions::rows, interpolate::rows, patches::rows, pool_functions::rows, shuffle::rows];
