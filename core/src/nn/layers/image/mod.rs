//! Convolution, pooling and resampling layers.

mod adaptive_pool;
mod convolution;
mod pool;
mod resize;
mod settings;
mod unpool;

pub use adaptive_pool::{AdaptiveAvgPool1d, AdaptiveAvgPool2d, AdaptiveMaxPool1d, AdaptiveMaxPool2d};
pub use convolution::{
    Conv1d, Conv2d, Conv3d, ConvLayerOptions, ConvTranspose1d, ConvTranspose2d, ConvTranspose3d,
    ConvTransposeLayerOptions,
};
pub use pool::{AvgPool1d, AvgPool2d, AvgPool3d, MaxPool1d, MaxPool2d, MaxPool3d};
pub use resize::{Fold, PixelShuffle, PixelUnshuffle, Unfold, Upsample};

use crate::signature::Family;

pub(in crate::nn) static FAMILIES: &[&Family] =
    &[&convolution::FAMILY, &pool::FAMILY, &adaptive_pool::FAMILY, &resize::FAMILY, &unpool::FAMILY];
