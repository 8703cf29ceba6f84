//! Normalisation.

pub(crate) mod channels;
pub(crate) mod distance;
pub(crate) mod fused;
pub(crate) mod lengths;
pub(crate) mod residual;
pub(crate) mod trailing;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] =
    &[&channels::FAMILY, &distance::FAMILY, &lengths::FAMILY, &residual::FAMILY, &trailing::FAMILY];

pub(super) mod public {
    pub use super::distance::{CdistOptions, cdist};
}

pub(super) mod functional {
    pub use super::channels::{RunningNormOptions, batch_norm, group_norm, instance_norm};
    pub use super::distance::{PairwiseDistanceOptions, cosine_similarity, normalize, pairwise_distance};
    pub use super::fused::NormOptions;
    pub use super::residual::add_rms_norm;
    pub use super::trailing::{layer_norm, rms_norm};
}

pub(super) mod structs {
    pub use super::channels::{BatchNorm, GroupNorm};
    pub use super::fused::{NormKind, Normalize, NormalizeBackward, Partition, Statistics};
    pub use super::residual::AddRmsNorm;
    pub use super::trailing::{LayerNorm, RmsNorm};
}
