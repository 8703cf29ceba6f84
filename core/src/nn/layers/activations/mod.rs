//! Activation functions and dropout as layers.

mod activation;
mod dropout;
mod shrink;

pub use activation::{
    ELU, GELU, GLU, Hardsigmoid, Hardswish, Hardtanh, LeakyReLU, LogSigmoid, LogSoftmax, Mish, PReLU, ReLU, ReLU6,
    SELU, SiLU, Sigmoid, Softmax, Softplus, Tanh,
};
pub use dropout::{Dropout, Dropout1d, Dropout2d};

use crate::signature::Family;

pub(in crate::nn) static FAMILIES: &[&Family] = &[&activation::FAMILY, &dropout::FAMILY, &shrink::FAMILY];
