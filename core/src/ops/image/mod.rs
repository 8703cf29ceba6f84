//! Convolution, pooling and resampling.
//!
//! The ops here work on a batch of planes, `[N, C, H, W]`, and the public functions give other inputs that shape. Only
//! a card has kernels for volumes.

pub(crate) mod average;
pub(crate) mod axis_map;
pub(crate) mod conv_functions;
pub(crate) mod convolution;
pub(crate) mod filter;
mod grid;
pub(crate) mod interpolate;
pub(crate) mod max_pool;
pub(crate) mod patches;
pub(crate) mod pool_functions;
pub(crate) mod resample;
pub(crate) mod shuffle;
pub(crate) mod unpool;
mod volume;
pub(crate) mod volume_conv;
pub(crate) mod volume_pool;
mod whole;
pub(crate) mod window;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &average::FAMILY,
    &conv_functions::FAMILY,
    &convolution::FAMILY,
    &grid::FAMILY,
    &interpolate::FAMILY,
    &max_pool::FAMILY,
    &patches::FAMILY,
    &pool_functions::FAMILY,
    &shuffle::FAMILY,
    &unpool::FAMILY,
    &volume_conv::FAMILY,
    &volume_pool::FAMILY,
];

pub(super) mod functional {
    pub use super::conv_functions::{ConvOptions, ConvTransposeOptions, Padding};
    pub use super::conv_functions::{conv_transpose1d, conv_transpose2d, conv1d, conv2d};
    pub use super::interpolate::{InterpolateMode, InterpolateOptions, interpolate};
    pub use super::patches::{FoldOptions, fold, unfold};
    pub use super::pool_functions::{
        AvgPoolOptions, MaxPoolOptions, adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_max_pool1d,
        adaptive_max_pool1d_with_indices, adaptive_max_pool2d, adaptive_max_pool2d_with_indices, avg_pool1d,
        avg_pool2d, max_pool1d, max_pool1d_with_indices, max_pool2d, max_pool2d_with_indices,
    };
    pub use super::shuffle::{pixel_shuffle, pixel_unshuffle};
    pub use super::volume_conv::{conv_transpose3d, conv3d};
    pub use super::volume_pool::{avg_pool3d, max_pool3d, max_pool3d_with_indices};
}

pub(super) mod structs {
    pub use super::average::Average;
    pub use super::convolution::{Convolution, ConvolutionBackward, ConvolutionWeightGrad};
    pub use super::filter::{Filter, Interpolation};
    pub use super::grid::Sampling;
    pub use super::max_pool::{MaxPool, MaxPoolBackward};
    pub use super::patches::{Col2Im, Im2Col};
    pub use super::resample::{Resample, ResampleBackward};
    pub use super::volume_conv::VolumeConvolution;
    pub use super::volume_pool::{Cells, VolumeMax, VolumeMean};
    pub use super::whole::{Whole, WholeBackward};
    pub use super::window::{Adaptive, Sliding, Window};
}
