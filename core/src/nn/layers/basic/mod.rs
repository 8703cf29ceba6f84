//! Linear maps, embeddings, containers, and layers that reshape or pad.

mod bag;
mod container;
mod embedding;
mod entries;
mod linear;
mod padding;
mod shape;

pub use container::{ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential};
pub use embedding::{Embedding, EmbeddingOptions};
pub use linear::{Linear, LinearOptions};
pub use padding::{
    CircularPad1d, CircularPad2d, CircularPad3d, ConstantPad1d, ConstantPad2d, ConstantPad3d, ReflectionPad1d,
    ReflectionPad2d, ReflectionPad3d, ReplicationPad1d, ReplicationPad2d, ReplicationPad3d, ZeroPad1d, ZeroPad2d,
    ZeroPad3d,
};
pub use shape::{Flatten, Identity, Unflatten};

use crate::signature::Family;

pub(in crate::nn) static FAMILIES: &[&Family] = &[
    &bag::FAMILY,
    &container::FAMILY,
    &embedding::FAMILY,
    &entries::FAMILY,
    &linear::FAMILY,
    &padding::FAMILY,
    &shape::FAMILY,
];
