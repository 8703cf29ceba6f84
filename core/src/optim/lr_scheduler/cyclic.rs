//! Schedules that repeat.

use std::f64::consts::PI;

use super::LRScheduler;
use super::scheduler::{Moment, groups, per_group};
use crate::base::{Result, bail, ensure, error, named, options};
use crate::optim::Optimizer;
use crate::signature::{Callable, OneOrMany, family, setting};
use crate::value::{Object, Value};

pub(super) const WARM_RESTARTS: &str = "CosineAnnealingWarmRestarts";

impl Moment<'_> {
    /// Sets the group's momentum, or Adam's first beta.
    pub(super) fn set_momentum(&self, momentum: f64) -> Result<()> {
        if self.state.get("use_beta1")? {
            self.group.set("betas", (momentum, self.group.get::<(f64, f64)>("betas")?.1));
        } else {
            self.group.set("momentum", momentum);
        }
        Ok(())
    }

    /// This group's entry of a list in the state.
    fn own(&self, name: &str) -> Result<f64> {
        let entry = self.state.get::<Vec<f64>>(name)?.get(self.position).copied();
        entry.ok_or_else(|| error!(Argument, "`{name}` has no entry for group {}", self.position))
    }
}

/// Takes the rates down to `eta_min` along half a cosine of `t_0` epochs, and restarts with one `t_mult` times as long.
pub fn cosine_annealing_warm_restarts(
    optimizer: &Optimizer,
    t_0: usize,
    t_mult: usize,
    eta_min: f64,
) -> Result<LRScheduler> {
    restarting(optimizer, t_0, t_mult, eta_min, -1)
}

fn restarting(optimizer: &Optimizer, first: usize, growth: usize, floor: f64, last_epoch: i64) -> Result<LRScheduler> {
    let arguments = [
        ("T_0", first.into()),
        ("T_i", first.into()),
        ("T_mult", growth.into()),
        ("eta_min", floor.into()),
        ("T_cur", last_epoch.into()),
    ];
    LRScheduler::with_formula(WARM_RESTARTS, optimizer, arguments, last_epoch, |now| {
        if now.position == 0 {
            move_in_cycle(now)?;
        }
        let (floor, progress) = (now.number("eta_min")?, now.number("T_cur")? / now.number("T_i")?);
        Ok(floor + (now.base_lr - floor) * (1.0 + (PI * progress).cos()) / 2.0)
    })
}

/// Updates the length of the present cycle, and how far into it the epoch is.
fn move_in_cycle(now: &Moment<'_>) -> Result<()> {
    let (growth, mut length) = (now.length("T_mult")?, now.length("T_0")?);
    let mut done;
    if let Some(epoch) = now.named_epoch.or((now.epoch <= 0).then_some(0.0)) {
        done = if growth == 1 { epoch % length as f64 } else { epoch };
        while done >= length as f64 && length < i64::MAX {
            (done, length) = (done - length as f64, length.saturating_mul(growth));
        }
    } else {
        (done, length) = (now.number("T_cur")? + 1.0, now.length("T_i")?);
        if done >= length as f64 {
            (done, length) = (done % length as f64, length.saturating_mul(growth));
        }
    }
    now.state.set("T_cur", if done.fract() == 0.0 { Value::Int(done as i64) } else { Value::Float(done) });
    now.state.set("T_i", length);
    Ok(())
}

options! {
    /// Takes the rates up and down in straight lines, again and again, while the momentum does the opposite.
    ///
    /// Its step follows every batch. Lists have one entry for all groups, or one for each.
    pub struct CyclicLR {
        /// The steps that raise the rate.
        step_size_up: f64 = 2000.0,
        /// The steps that lower it; as many if absent.
        step_size_down: Option<f64> = None,
        /// `"triangular"`, `"triangular2"` to halve the height each cycle, or `"exp_range"`.
        mode: String = "triangular".into(),
        /// In `"exp_range"`, what the height is multiplied by each step.
        gamma: f64 = 1.0,
        /// Gives the factor on the height, in place of `mode`.
        scale_fn: Option<Object> = None,
        /// What `scale_fn` is given: the `"cycle"`, from 1, or the `"iterations"`.
        scale_mode: String = "cycle".into(),
        /// Whether the momentum, or Adam's first beta, changes too.
        cycle_momentum: bool = true,
        /// The momentum at the peak.
        base_momentum: Vec<f64> = vec![0.8],
        /// The momentum at the lowest rate.
        max_momentum: Vec<f64> = vec![0.9],
    }
}

impl CyclicLR {
    /// A schedule between `base_lr` and `max_lr`.
    pub fn build(&self, optimizer: &Optimizer, base_lr: &[f64], max_lr: &[f64]) -> Result<LRScheduler> {
        named("CyclicLR", || self.resume(optimizer, base_lr, max_lr, -1))
    }

    fn resume(&self, optimizer: &Optimizer, base_lr: &[f64], max_lr: &[f64], last_epoch: i64) -> Result<LRScheduler> {
        let has = |name| optimizer.defaults().field(name).is_some();
        let each = |name, values: &[f64]| per_group(optimizer, name, values.to_vec());
        let (up, down) = (self.step_size_up, self.step_size_down.unwrap_or(self.step_size_up));
        ensure!(up > 0.0 && down >= 0.0, Argument, "a cycle cannot have {up} steps up and {down} down");
        let can_cycle = has("momentum") || has("betas") || !self.cycle_momentum;
        ensure!(can_cycle, Argument, "the optimizer has no momentum; pass cycle_momentum=False");
        let scale_mode = match (&self.scale_fn, self.mode.as_str()) {
            (Some(_), _) => self.scale_mode.as_str(),
            (None, "triangular" | "triangular2") => "cycle",
            (None, "exp_range") => "iterations",
            _ => bail!(Argument, "`mode` must be \"triangular\", \"triangular2\" or \"exp_range\""),
        };
        let (floors, peaks) = (each("base_lr", base_lr)?, each("max_lr", max_lr)?);
        let (lows, highs) = (each("base_momentum", &self.base_momentum)?, each("max_momentum", &self.max_momentum)?);
        for (position, group) in groups(optimizer).iter().enumerate().filter(|_| last_epoch == -1) {
            group.set("lr", floors[position]);
            if self.cycle_momentum {
                group.set("max_momentum", highs[position]);
                group.set("base_momentum", lows[position]);
            }
        }
        let mut arguments = vec![
            ("max_lrs", peaks.into()),
            ("total_size", (up + down).into()),
            ("step_ratio", (up / (up + down)).into()),
            ("mode", self.mode.as_str().into()),
            ("gamma", self.gamma.into()),
            ("scale_mode", scale_mode.into()),
            ("cycle_momentum", self.cycle_momentum.into()),
            ("_scale_fn_custom", Value::None),
        ];
        if self.cycle_momentum {
            let use_beta1 = ("use_beta1", has("betas").into());
            arguments.extend([use_beta1, ("base_momentums", lows.into()), ("max_momentums", highs.into())]);
        }
        let (scale, held) = (self.scale_fn.clone(), self.scale_fn.iter().map(Object::weak_link).collect());
        let formula = move |now: &Moment<'_>| cyclic_rate(now, scale.as_ref());
        let schedule = LRScheduler::with_formula("CyclicLR", optimizer, arguments, last_epoch, formula)?;
        schedule.state().set("base_lrs", floors);
        Ok(schedule.holding(held))
    }
}

fn cyclic_rate(now: &Moment<'_>, scale: Option<&Object>) -> Result<f64> {
    let (cycles, peak) = (1.0 + now.epoch as f64 / now.number("total_size")?, now.number("step_ratio")?);
    let progress = cycles - cycles.floor();
    let count = if now.state.get::<String>("scale_mode")? == "cycle" { cycles.floor() as i64 } else { now.epoch };
    let factor = match (scale, now.state.get::<String>("mode")?.as_str()) {
        (Some(scale), _) => setting("the result of scale_fn", Some(scale.call(&[count.into()])?))?,
        (None, "triangular2") => 0.5_f64.powf(count as f64 - 1.0),
        (None, "exp_range") => now.number("gamma")?.powf(count as f64),
        (None, _) => 1.0,
    };
    let height = factor * if progress <= peak { progress / peak } else { (1.0 - progress) / (1.0 - peak) };
    if now.state.get("cycle_momentum")? {
        let high = now.own("max_momentums")?;
        now.set_momentum(high - (high - now.own("base_momentums")?) * height)?;
    }
    Ok(now.base_lr + (now.own("max_lrs")? - now.base_lr) * height)
}

family! {
    /// Takes the rates down to `eta_min` along half a cosine of `T_0` epochs, and restarts with one `T_mult` times as
    /// long. Its step may name an epoch with a fraction.
    /// >>> torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(torch.optim.SGD([torch.ones(1)]), 10, 2).step(0.5)
    ["torch.optim.lr_scheduler"] fn CosineAnnealingWarmRestarts(
        optimizer: Optimizer, T_0: usize, T_mult: usize = 1, eta_min: f64 = 0, last_epoch: i64 = -1,
    ) => restarting(&optimizer, T_0, T_mult, eta_min, last_epoch);
    /// Takes the rates from `base_lr` to `max_lr` and back, again and again, while the momentum does the opposite.
    /// Its step follows every batch.
    /// >>> torch.optim.lr_scheduler.CyclicLR(torch.optim.SGD([torch.ones(1)]), base_lr=0.01, max_lr=0.1)
    ["torch.optim.lr_scheduler"] fn CyclicLR(
        optimizer: Optimizer, base_lr: OneOrMany<f64>, max_lr: OneOrMany<f64>, step_size_up: f64 = 2000,
        step_size_down: Option<f64> = None, mode: String = "triangular", gamma: f64 = 1,
        scale_fn: Option<Callable> = None, scale_mode: String = "cycle", cycle_momentum: bool = true,
        base_momentum: OneOrMany<f64> = 0.8, max_momentum: OneOrMany<f64> = 0.9, last_epoch: i64 = -1,
    ) => {
        let (base_momentum, max_momentum, scale_fn) = (base_momentum.0, max_momentum.0, scale_fn.map(|scale| scale.0));
        CyclicLR {
            step_size_up, step_size_down, mode, gamma, scale_fn, scale_mode, cycle_momentum, base_momentum, max_momentum,
        }.resume(&optimizer, &base_lr.0, &max_lr.0, last_epoch)
    };
}
