//! Convolution, pooling, interpolation and sampling at a grid.

mod average;
mod convolution;
mod grid;
mod interpolate;
mod max_pool;
mod pool_functions;
mod volume_pool;
mod window;

use crate::base::abi::Export;

pub const EXPORTS: &[&[Export]] = &[
    average::EXPORTS,
    convolution::EXPORTS,
    grid::EXPORTS,
    interpolate::EXPORTS,
    max_pool::EXPORTS,
    volume_pool::EXPORTS,
];
