//! Schedules that change an optimizer's learning rates as training goes on.
//!
//! ```
//! use mindtorch::optim::{SGD, lr_scheduler};
//! let optimizer = SGD::default().lr(1.0).build(vec![mindtorch::ones(1, ())?])?;
//! let schedule = lr_scheduler::exponential_lr(&optimizer, 0.5)?;
//! optimizer.step()?;
//! schedule.step()?;
//! assert_eq!(schedule.get_last_lr()?, [0.5]);
//! # Ok::<(), mindtorch::Error>(())
//! ```

pub(super) mod cyclic;
pub(super) mod formulas;
pub(super) mod one_cycle;
pub(super) mod plateau;
pub(super) mod rule;
pub(super) mod scheduler;

pub use cyclic::{CyclicLR, cosine_annealing_warm_restarts};
pub use formulas::{
    constant_lr, cosine_annealing_lr, exponential_lr, lambda_lr, linear_lr, multi_step_lr, polynomial_lr, step_lr,
};
pub use one_cycle::OneCycleLR;
pub use plateau::ReduceLROnPlateau;
pub use rule::RateRule;
pub use scheduler::{LRScheduler, Moment, sequential_lr};
