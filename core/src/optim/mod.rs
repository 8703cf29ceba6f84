//! Optimizers, and schedules for their learning rates.

mod adafactor;
mod adam;
mod adam_variants;
mod adaptive;
mod complex;
mod group;
mod lbfgs;
mod line_search;
pub mod lr_scheduler;
mod muon;
mod optimizer;
mod replay;
mod rule;
mod sgd;
mod state;
mod state_dict;
pub mod swa_utils;

pub use adafactor::Adafactor;
pub use adam::{Adam, AdamW};
pub use adam_variants::{NAdam, RAdam};
pub use adaptive::{Adadelta, Adagrad, RMSprop};
pub use group::{Parameters, Settings, Slot};
pub use lbfgs::LBFGS;
pub use muon::Muon;
pub use optimizer::Optimizer;
pub use rule::UpdateRule;
pub use sgd::SGD;

use crate::signature::Family;

pub(crate) static FAMILIES: &[&Family] = &[
    &optimizer::FAMILY,
    &rule::FAMILY,
    &state::FAMILY,
    &state_dict::FAMILY,
    &sgd::FAMILY,
    &adam::FAMILY,
    &adam_variants::FAMILY,
    &adaptive::FAMILY,
    &adafactor::FAMILY,
    &muon::FAMILY,
    &lbfgs::FAMILY,
    &lr_scheduler::scheduler::FAMILY,
    &lr_scheduler::rule::FAMILY,
    &lr_scheduler::formulas::FAMILY,
    &lr_scheduler::cyclic::FAMILY,
    &lr_scheduler::one_cycle::FAMILY,
    &lr_scheduler::plateau::FAMILY,
    &swa_utils::rows::FAMILY,
];
