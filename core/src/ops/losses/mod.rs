//! Loss functions.

pub(crate) mod binary;
pub(crate) mod class_loss;
pub(crate) mod cross_entropy;
pub(crate) mod ctc;
pub(crate) mod likelihood;
pub(crate) mod loss;
pub(crate) mod margin;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &binary::FAMILY,
    &class_loss::FAMILY,
    &cross_entropy::FAMILY,
    &ctc::FAMILY,
    &likelihood::FAMILY,
    &loss::FAMILY,
    &margin::FAMILY,
];

pub(super) mod functional {
    pub use super::binary::{
        KlDivReduction, LogitLossOptions, binary_cross_entropy, binary_cross_entropy_with_logits, kl_div,
    };
    pub use super::class_loss::{NllLossOptions, nll_loss};
    pub use super::cross_entropy::{CrossEntropyOptions, cross_entropy};
    pub use super::ctc::{CtcLossOptions, ctc_loss};
    pub use super::loss::{Reduction, huber_loss, l1_loss, mse_loss, smooth_l1_loss};
}

pub(super) mod structs {
    pub use super::binary::{BinaryCrossEntropy, BinaryCrossEntropyBackward, BinaryCrossEntropyWithLogits};
    pub use super::class_loss::{NllLoss, NllLossBackward};
    pub use super::cross_entropy::{CrossEntropy, CrossEntropyBackward};
    pub use super::ctc::{CtcLoss, CtcLossBackward};
    pub use super::loss::{MseLoss, Reduction};
}
