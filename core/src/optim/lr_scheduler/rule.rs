//! Schedules that users write.

use super::{LRScheduler, Moment};
use crate::base::Result;
use crate::optim::Optimizer;
use crate::signature::family;

/// A schedule's formula. [`LRScheduler::with_rule`] adds the count of epochs and the state dict.
///
/// ```
/// use mindtorch::optim::SGD;
/// use mindtorch::optim::lr_scheduler::{LRScheduler, Moment, RateRule};
///
/// struct Harmonic;
///
/// impl RateRule for Harmonic {
///     fn name(&self) -> &'static str {
///         "Harmonic"
///     }
///
///     fn rate(&self, now: &Moment<'_>) -> mindtorch::Result<f64> {
///         Ok(now.base_lr / (now.epoch + 1) as f64)
///     }
/// }
///
/// let optimizer = SGD::default().lr(1.0).build(vec![mindtorch::ones(1, ())?])?;
/// let schedule = LRScheduler::with_rule(Harmonic, &optimizer)?;
/// schedule.step()?;
/// assert_eq!(schedule.get_last_lr()?, [0.5]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub trait RateRule: Send + Sync + 'static {
    /// What the schedule's errors start with.
    fn name(&self) -> &'static str;

    /// One group's rate for the epoch that begins.
    fn rate(&self, now: &Moment<'_>) -> Result<f64>;
}

impl LRScheduler {
    /// A schedule that follows `rule`. It sets the rates of epoch 0 at once.
    pub fn with_rule(rule: impl RateRule, optimizer: &Optimizer) -> Result<Self> {
        Self::with_formula(rule.name(), optimizer, [], -1, move |now| rule.rate(now))
    }
}

family! {
    /// The base of a script's own schedule, whose `get_lr` gives each group's rate for `self.last_epoch`.
    /// >>> class Harmonic(torch.optim.lr_scheduler.LRScheduler) {
    /// >>>     fn get_lr(self) { [lr / (self.last_epoch + 1) for lr in self.base_lrs] }
    /// >>> }
    /// >>> let s = Harmonic(torch.optim.SGD([torch.ones(1)], lr=1)); s.step(); s.get_last_lr()
    ["torch.optim.lr_scheduler"] fn LRScheduler | _LRScheduler(optimizer: Optimizer, last_epoch: i64 = -1)
        => LRScheduler::scripted(&optimizer, last_epoch);
}
