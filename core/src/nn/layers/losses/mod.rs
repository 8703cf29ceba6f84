//! Loss functions as layers.

mod classification;
mod margin;
mod regression;

pub use classification::{BCELoss, BCEWithLogitsLoss, CrossEntropyLoss, KLDivLoss, NLLLoss};
pub use regression::{HuberLoss, L1Loss, MSELoss, SmoothL1Loss};

use crate::signature::Family;

pub(in crate::nn) static FAMILIES: &[&Family] = &[&classification::FAMILY, &margin::FAMILY, &regression::FAMILY];

/// Gives each loss a `forward` that takes the target too, in place of the one that it has as a module.
macro_rules! takes_a_target {
    ($($loss:ty),+) => {$(
        impl $loss {
            /// The loss of `input` against `target`.
            pub fn forward(&self, input: &crate::Tensor, target: &crate::Tensor) -> crate::Result<crate::Tensor> {
                self.call(&[input.into(), target.into()])?.into_tensor()
            }
        }
    )+};
}

takes_a_target!(MSELoss, L1Loss, SmoothL1Loss, HuberLoss);
takes_a_target!(CrossEntropyLoss, NLLLoss, BCELoss, BCEWithLogitsLoss, KLDivLoss);
