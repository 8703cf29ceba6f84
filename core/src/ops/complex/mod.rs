//! Complex numbers: their parts, and what other ops do with them.

mod arithmetic;
mod numbers;
mod parts;
mod rules;
pub(crate) mod support;

pub(crate) use rules::rules;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[&numbers::FAMILY, &parts::FAMILY];

pub(super) mod public {
    pub use super::parts::{complex, polar};
}
