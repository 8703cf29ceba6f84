//! The one-cycle schedule.

use super::LRScheduler;
use super::scheduler::{Moment, groups, per_group};
use crate::base::{Result, bail, ensure, named, options};
use crate::optim::Optimizer;
use crate::optim::group::Settings;
use crate::signature::{OneOrMany, family};
use crate::value::{Dict, Value};

options! {
    /// Raises the rates to a peak and then lowers them to almost nothing, while the momentum does the opposite.
    ///
    /// Its step follows every batch. Lists have one entry for all groups, or one for each.
    pub struct OneCycleLR {
        /// The share of the steps that raise the rate.
        pct_start: f64 = 0.3,
        /// `"cos"` or `"linear"`.
        anneal_strategy: String = "cos".into(),
        /// Whether the momentum, or Adam's first beta, changes too.
        cycle_momentum: bool = true,
        /// The momentum at the peak.
        base_momentum: Vec<f64> = vec![0.85],
        /// The momentum at both ends.
        max_momentum: Vec<f64> = vec![0.95],
        /// The peak rate over the first.
        div_factor: f64 = 25.0,
        /// The first rate over the last.
        final_div_factor: f64 = 1e4,
        /// Whether the rate first comes down as it went up.
        three_phase: bool = false,
    }
}

/// A stretch of the cycle. Its ends are the names of settings of the parameter groups.
fn phase(end_step: f64, [start_lr, end_lr]: [&str; 2], [start_momentum, end_momentum]: [&str; 2]) -> Dict {
    let names = [("start_lr", start_lr), ("end_lr", end_lr), ("start_momentum", start_momentum)];
    let entries = names.into_iter().chain([("end_momentum", end_momentum)]).map(|(key, name)| (key, name.into()));
    [("end_step", Value::from(end_step))].into_iter().chain(entries).collect()
}

impl OneCycleLR {
    /// A schedule of `total_steps` steps that peaks at `max_lr`.
    pub fn build(&self, optimizer: &Optimizer, max_lr: &[f64], total_steps: usize) -> Result<LRScheduler> {
        named("OneCycleLR", || self.resume(optimizer, max_lr, total_steps, -1))
    }

    fn resume(&self, optimizer: &Optimizer, max_lr: &[f64], total: usize, last_epoch: i64) -> Result<LRScheduler> {
        let has = |name| optimizer.defaults().field(name).is_some();
        let strategy = self.anneal_strategy.as_str();
        ensure!(total > 0, Argument, "there must be at least one step");
        ensure!((0.0..=1.0).contains(&self.pct_start), Argument, "`pct_start` must be from 0 to 1");
        ensure!(matches!(strategy, "cos" | "linear"), Argument, "`anneal_strategy` must be \"cos\" or \"linear\"");
        let can_cycle = has("momentum") || has("betas");
        ensure!(
            can_cycle || !self.cycle_momentum,
            Argument,
            "the optimizer has no momentum; pass cycle_momentum=False"
        );
        let peaks = per_group(optimizer, "max_lr", max_lr.to_vec())?;
        let lows = per_group(optimizer, "base_momentum", self.base_momentum.clone())?;
        let highs = per_group(optimizer, "max_momentum", self.max_momentum.clone())?;
        for (position, group) in groups(optimizer).iter().enumerate().filter(|_| last_epoch == -1) {
            let first = peaks[position] / self.div_factor;
            group.set("initial_lr", first);
            group.set("max_lr", peaks[position]);
            group.set("min_lr", first / self.final_div_factor);
            if self.cycle_momentum {
                group.set("max_momentum", highs[position]);
                group.set("base_momentum", lows[position]);
            }
        }
        let arguments = [
            ("total_steps", total.into()),
            ("_schedule_phases", self.phases(total as f64).into()),
            ("_anneal_func_type", strategy.into()),
            ("cycle_momentum", self.cycle_momentum.into()),
        ];
        let momentum_key = self.cycle_momentum.then(|| ("use_beta1", has("betas").into()));
        LRScheduler::with_formula("OneCycleLR", optimizer, arguments.into_iter().chain(momentum_key), last_epoch, rate)
    }

    fn phases(&self, total: f64) -> Vec<Dict> {
        let (peak, high, low) = (self.pct_start * total - 1.0, "max_momentum", "base_momentum");
        let rise = phase(peak, ["initial_lr", "max_lr"], [high, low]);
        if self.three_phase {
            let fall = phase(2.0 * peak, ["max_lr", "initial_lr"], [low, high]);
            vec![rise, fall, phase(total - 1.0, ["initial_lr", "min_lr"], [high, high])]
        } else {
            vec![rise, phase(total - 1.0, ["max_lr", "min_lr"], [low, high])]
        }
    }
}

fn rate(now: &Moment<'_>) -> Result<f64> {
    let (step, total) = (now.epoch as f64, now.state.get::<f64>("total_steps")?);
    ensure!(step <= total, Argument, "this is step {step} of a cycle of {total}");
    let mut phases = now.state.get::<Vec<Dict>>("_schedule_phases")?.into_iter().map(Settings).peekable();
    let mut start = 0.0;
    let (phase, progress) = loop {
        let Some(phase) = phases.next() else { bail!(Argument, "the cycle has no phases") };
        let end: f64 = phase.get("end_step")?;
        if step <= end || phases.peek().is_none() {
            break (phase, if end == start { 1.0 } else { (step - start) / (end - start) });
        }
        start = end;
    };
    let is_linear = now.state.get::<String>("_anneal_func_type")? == "linear";
    let between = |first: &str, last: &str| -> Result<f64> {
        let end_value = |end: &str| now.group.get::<f64>(&phase.get::<String>(end)?);
        let (first, last) = (end_value(first)?, end_value(last)?);
        let remaining = if is_linear { 1.0 - progress } else { (1.0 + (std::f64::consts::PI * progress).cos()) / 2.0 };
        Ok(last + (first - last) * remaining)
    };
    if now.state.get("cycle_momentum")? {
        now.set_momentum(between("start_momentum", "end_momentum")?)?;
    }
    between("start_lr", "end_lr")
}

family! {
    /// Raises the rates to `max_lr`, then lowers them to almost nothing, while the momentum does the opposite.
    /// Its step follows every batch.
    /// >>> torch.optim.lr_scheduler.OneCycleLR(torch.optim.Adam([torch.ones(1)]), max_lr=0.01, total_steps=100)
    ["torch.optim.lr_scheduler"] fn OneCycleLR(
        optimizer: Optimizer, max_lr: OneOrMany<f64>, total_steps: Option<usize> = None, epochs: Option<usize> = None,
        steps_per_epoch: Option<usize> = None, pct_start: f64 = 0.3, anneal_strategy: String = "cos",
        cycle_momentum: bool = true, base_momentum: OneOrMany<f64> = 0.85, max_momentum: OneOrMany<f64> = 0.95,
        div_factor: f64 = 25, final_div_factor: f64 = 1e4, three_phase: bool = false, last_epoch: i64 = -1,
    ) => {
        let total = total_steps.or_else(|| epochs?.checked_mul(steps_per_epoch?));
        let total = total.ok_or_else(|| crate::base::error!(Argument, "give total_steps, or epochs and steps_per_epoch"))?;
        let (base_momentum, max_momentum) = (base_momentum.0, max_momentum.0);
        OneCycleLR {
            pct_start, anneal_strategy, cycle_momentum, base_momentum, max_momentum, div_factor, final_div_factor,
            three_phase,
        }.resume(&optimizer, &max_lr.0, total, last_epoch)
    };
}
