//! Gradient clipping, packed sequences, and weights that are computed from other tensors.

mod normalized;
mod parameters;
pub mod parametrizations;
pub mod parametrize;
pub mod rnn;
mod weight_hooks;

pub use parameters::{clip_grad_norm_, clip_grad_value_, parameters_to_vector, vector_to_parameters};

use crate::signature::Family;

pub(super) static FAMILIES: &[&Family] = &[
    &parameters::FAMILY,
    &parametrizations::rows::FAMILY,
    &parametrize::rows::FAMILY,
    &rnn::rows::FAMILY,
    &weight_hooks::FAMILY,
];
