//! Views, and copies that join or rearrange elements.

mod assemble;
pub(crate) mod broadcast;
pub(crate) mod diagonal;
pub(crate) mod join;
pub(crate) mod pad;
mod pieces;
pub(crate) mod reorder;
pub(crate) mod repeat;
pub(crate) mod split;
mod strided;
pub(crate) mod view;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &assemble::FAMILY,
    &broadcast::FAMILY,
    &diagonal::FAMILY,
    &join::FAMILY,
    &pad::FAMILY,
    &reorder::FAMILY,
    &repeat::FAMILY,
    &split::FAMILY,
    &view::FAMILY,
];

pub(super) mod public {
    pub use super::broadcast::{GridIndexing, broadcast_tensors, meshgrid};
    pub use super::join::{cat, column_stack, dstack, hstack, stack, vstack};
}

pub(super) mod functional {
    pub use super::pad::{PadMode, pad};
}

pub(super) mod structs {
    pub use super::diagonal::Triangle;
    pub use super::join::Cat;
    pub use super::pad::ConstantPad;
    pub use super::reorder::Flip;
    pub use super::repeat::Repeat;
}
