//! Making tensors: constants, nested lists and random numbers.

pub(crate) mod attributes;
mod categorical;
pub(crate) mod create;
mod defaults;
pub(crate) mod distribution;
pub(crate) mod generator;
pub(crate) mod limits;
pub(crate) mod nested;
mod pattern;
pub(crate) mod random;
mod tensor_types;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &attributes::FAMILY,
    &categorical::FAMILY,
    &create::FAMILY,
    &defaults::FAMILY,
    &generator::FAMILY,
    &limits::FAMILY,
    &nested::FAMILY,
    &pattern::FAMILY,
    &random::FAMILY,
    &tensor_types::FAMILY,
];

pub(super) mod public {
    pub use super::create::{TensorOptions, arange, full, ones, zeros};
    pub use super::limits::{FloatInfo, IntInfo};
    pub use super::nested::{Nested, tensor};
    pub use super::pattern::{eye, linspace, logspace};
    pub use super::random::{normal, rand, randint, randn, randperm};
}

pub(super) mod structs {
    pub use super::create::{Arange, Fill};
    pub use super::distribution::Draw;
}
