//! Attention and recurrence.

pub(crate) mod attention;
pub(crate) mod fused_attention;
pub(crate) mod recurrence;
pub(crate) mod rotary;
mod unwind;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[&attention::FAMILY, &recurrence::FAMILY, &rotary::FAMILY];

pub(super) mod functional {
    pub use super::attention::{AttentionOptions, scaled_dot_product_attention};
    pub use super::rotary::rotary_embedding;
}

pub(super) mod structs {
    pub use super::fused_attention::{Attention, AttentionBackward, Kept};
    pub use super::recurrence::{Cell, Recurrence};
    pub use super::rotary::Rotary;
    pub use super::unwind::RecurrenceBackward;
}
