//! The rows of `ops::image`.

mod conv_functions;
mod grid;
mod interpolate;
mod patches;
mod pool_functions;
mod shuffle;
mod unpool;
mod volume_conv;
mod volume_pool;

pub(super) const FAMILIES: &[super::Rows] = &[
    conv_functions::rows,
    grid::rows,
    interpolate::rows,
    patches::rows,
    pool_functions::rows,
    shuffle::rows,
    unpool::rows,
    volume_conv::rows,
    volume_pool::rows,
];
