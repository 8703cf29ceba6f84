//! Optimizers, and schedules for their learning rates.

mod adam;
mod adaptive;
mod group;
mod lbfgs;
mod line_search;
pub mod lr_scheduler;
mod optimizer;
mod sgd;
mod state_dict;

pub use adam::{Adam, AdamW};
pub use adaptive::{Adadelta, Adagrad, RMSprop};
pub use group::Parameters;
pub use lbfgs::LBFGS;
pub use optimizer::Optimizer;
pub use sgd::SGD;

use crate::signature::Family;

pub(crate) static FAMILIES: &[&Family] = &[
    &optimizer::FAMILY,
    &state_dict::FAMILY,
    &sgd::FAMILY,
    &adam::FAMILY,
    &adaptive::FAMILY,
    &lbfgs::FAMILY,
    &lr_scheduler::scheduler::FAMILY,
    &lr_scheduler::formulas::FAMILY,
    &lr_scheduler::one_cycle::FAMILY,
    &lr_scheduler::plateau::FAMILY,
];
