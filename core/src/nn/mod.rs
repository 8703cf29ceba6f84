//! Building blocks for neural networks.

mod attribute_table;
mod attributes;
mod backward_hooks;
pub(crate) mod chunked_loss;
mod copy;
mod display;
pub mod functional;
mod hooks;
pub mod init;
mod layers;
mod methods;
mod module;
mod parameter;
mod parametrized;
mod shard_norm;
mod state_dict;
pub(crate) mod subclass;
mod tree;
mod typed;
pub mod utils;

pub(crate) use hooks::Wrapper;
pub use layers::activations::*;
pub use layers::basic::*;
pub use layers::image::*;
pub use layers::losses::*;
pub use layers::norms::*;
pub use layers::sequence::*;
pub use module::{Layer, Module};
pub use parameter::parameter;
pub use state_dict::IncompatibleKeys;
#[doc(inline)]
pub use typed::{Compute, Field, Forward, Typed, module};

use crate::signature::Family;

pub(crate) static AREAS: &[&[&Family]] = &[
    &[
        &backward_hooks::FAMILY,
        &chunked_loss::FAMILY,
        &copy::FAMILY,
        &hooks::FAMILY,
        &init::rows::FAMILY,
        &methods::FAMILY,
        &parameter::FAMILY,
    ],
    layers::activations::FAMILIES,
    layers::basic::FAMILIES,
    layers::image::FAMILIES,
    layers::losses::FAMILIES,
    layers::norms::FAMILIES,
    layers::sequence::FAMILIES,
    utils::FAMILIES,
];
