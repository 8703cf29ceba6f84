//! Computing gradients.

mod anomaly;
mod checkpoint;
mod custom;
pub(crate) mod custom_rows;
mod early;
mod engine;
pub(crate) mod entry;
mod frontier;
pub mod functional;
mod gradcheck;
mod hooks;
pub(crate) mod inspect;
mod modes;
mod pull_back;

pub use anomaly::{detect_anomaly, is_anomaly_enabled};
pub use checkpoint::checkpoint;
pub use custom::{Context, Function, apply};
pub(crate) use early::accumulate_early;
pub use entry::{BackwardOptions, GradOptions, grad};
pub use gradcheck::{GradcheckOptions, gradcheck, gradgradcheck};
pub(crate) use modes::Mode;

use crate::signature::Family;
pub use crate::tensor::GradFn;

pub(crate) static FAMILIES: &[&Family] = &[
    &anomaly::FAMILY,
    &checkpoint::FAMILY,
    &custom_rows::FAMILY,
    &entry::FAMILY,
    &functional::rows::FAMILY,
    &gradcheck::FAMILY,
    &hooks::FAMILY,
    &modes::FAMILY,
];
