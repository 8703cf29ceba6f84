//! Activation functions and dropout.

pub(crate) mod activation;
pub(crate) mod curve;
pub(crate) mod dropout;
pub(crate) mod gated;
pub(crate) mod piecewise;
pub(crate) mod shrink;
pub(crate) mod smooth;
pub(crate) mod softmax;

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &activation::FAMILY,
    &dropout::FAMILY,
    &gated::FAMILY,
    &piecewise::FAMILY,
    &shrink::FAMILY,
    &smooth::FAMILY,
    &softmax::FAMILY,
];

pub(super) mod structs {
    pub use super::activation::{Relu, ReluBackward, Sigmoid, SigmoidBackward, Tanh, TanhBackward};
    pub use super::curve::{Activation, ActivationBackward, Curve};
    pub use super::dropout::Dropout;
    pub use super::gated::{SwiGlu, SwiGluBackward};
    pub use super::piecewise::{Hardsigmoid, Hardswish, Hardtanh, LeakyRelu};
    pub use super::smooth::{Elu, Gelu, LogSigmoid, Mish, Silu, Softplus};
    pub use super::softmax::{Softmax, SoftmaxBackward};
}
