//! Schedules that depend only on the epoch.
//!
//! As in PyTorch, most of them scale the rate that a group has now, so that several can act on one optimizer.

use std::f64::consts::PI;

use super::LRScheduler;
use super::scheduler::{Moment, per_group};
use crate::base::{Result, ensure};
use crate::optim::Optimizer;
use crate::signature::{Callable, OneOrMany, family, setting};
use crate::value::{Dict, Value};

impl Moment<'_> {
    pub(super) fn number(&self, name: &str) -> Result<f64> {
        self.state.get(name)
    }

    pub(super) fn length(&self, name: &str) -> Result<i64> {
        let length = self.state.get(name)?;
        ensure!(length > 0, Argument, "`{name}` must be at least 1, and is {length}");
        Ok(length)
    }
}

/// Multiplies the rates by `gamma` every `step_size` epochs.
pub fn step_lr(optimizer: &Optimizer, step_size: usize, gamma: f64) -> Result<LRScheduler> {
    stepped(optimizer, step_size, gamma, -1)
}

fn stepped(optimizer: &Optimizer, step_size: usize, gamma: f64, last_epoch: i64) -> Result<LRScheduler> {
    let arguments = [("step_size", step_size.into()), ("gamma", gamma.into())];
    LRScheduler::with_formula("StepLR", optimizer, arguments, last_epoch, |now| {
        let is_due = now.epoch % now.length("step_size")? == 0 && now.epoch != 0;
        Ok(if is_due { now.lr * now.number("gamma")? } else { now.lr })
    })
}

/// Multiplies the rates by `gamma` at each of the `milestones`.
pub fn multi_step_lr(optimizer: &Optimizer, milestones: &[i64], gamma: f64) -> Result<LRScheduler> {
    at_milestones(optimizer, milestones, gamma, -1)
}

fn at_milestones(optimizer: &Optimizer, milestones: &[i64], gamma: f64, last_epoch: i64) -> Result<LRScheduler> {
    let count = |&epoch: &i64| (epoch, milestones.iter().filter(|&&other| other == epoch).count());
    let arguments = [("milestones", milestones.iter().map(count).collect::<Dict>().into()), ("gamma", gamma.into())];
    LRScheduler::with_formula("MultiStepLR", optimizer, arguments, last_epoch, |now| {
        let times = now.state.get::<Dict>("milestones")?.get(now.epoch).unwrap_or(Value::Int(0));
        Ok(now.lr * now.number("gamma")?.powf(setting("milestones", Some(times))?))
    })
}

/// Multiplies the rates by `gamma` every epoch.
pub fn exponential_lr(optimizer: &Optimizer, gamma: f64) -> Result<LRScheduler> {
    exponential(optimizer, gamma, -1)
}

fn exponential(optimizer: &Optimizer, gamma: f64, last_epoch: i64) -> Result<LRScheduler> {
    LRScheduler::with_formula("ExponentialLR", optimizer, [("gamma", gamma.into())], last_epoch, |now| {
        Ok(if now.is_start { now.lr } else { now.lr * now.number("gamma")? })
    })
}

/// Holds the rates at `factor` times their own for `total_iters` epochs.
pub fn constant_lr(optimizer: &Optimizer, factor: f64, total_iters: usize) -> Result<LRScheduler> {
    constant(optimizer, factor, total_iters, -1)
}

fn constant(optimizer: &Optimizer, factor: f64, total_iters: usize, last_epoch: i64) -> Result<LRScheduler> {
    ensure!(factor > 0.0 && factor <= 1.0, Argument, "`factor` must be above 0 and at most 1, and is {factor}");
    let arguments = [("factor", factor.into()), ("total_iters", total_iters.into())];
    LRScheduler::with_formula("ConstantLR", optimizer, arguments, last_epoch, |now| {
        Ok(match now.epoch {
            0 => now.lr * now.number("factor")?,
            epoch if epoch == now.state.get::<i64>("total_iters")? => now.lr * now.number("factor")?.recip(),
            _ => now.lr,
        })
    })
}

/// Takes the rates in a straight line from `start_factor` to `end_factor` times their own, over `total_iters` epochs.
pub fn linear_lr(optimizer: &Optimizer, start_factor: f64, end_factor: f64, total_iters: usize) -> Result<LRScheduler> {
    linear(optimizer, (start_factor, end_factor), total_iters, -1)
}

fn linear(optimizer: &Optimizer, (start, end): (f64, f64), total_iters: usize, last_epoch: i64) -> Result<LRScheduler> {
    ensure!(start > 0.0 && start <= 1.0, Argument, "`start_factor` must be above 0 and at most 1, and is {start}");
    ensure!((0.0..=1.0).contains(&end), Argument, "`end_factor` must be from 0 to 1, and is {end}");
    let arguments = [("start_factor", start.into()), ("end_factor", end.into()), ("total_iters", total_iters.into())];
    LRScheduler::with_formula("LinearLR", optimizer, arguments, last_epoch, |now| {
        let (start, total, epoch) = (now.number("start_factor")?, now.number("total_iters")?, now.epoch as f64);
        let rise = now.number("end_factor")? - start;
        Ok(match now.epoch {
            0 => now.lr * start,
            _ if now.is_start || epoch > total => now.lr,
            _ => now.lr * (1.0 + rise / (total * start + (epoch - 1.0) * rise)),
        })
    })
}

/// Takes the rates down to 0 over `total_iters` epochs, as the share of them that is left to the `power`.
pub fn polynomial_lr(optimizer: &Optimizer, total_iters: usize, power: f64) -> Result<LRScheduler> {
    polynomial(optimizer, total_iters, power, -1)
}

fn polynomial(optimizer: &Optimizer, total_iters: usize, power: f64, last_epoch: i64) -> Result<LRScheduler> {
    let arguments = [("total_iters", total_iters.into()), ("power", power.into())];
    LRScheduler::with_formula("PolynomialLR", optimizer, arguments, last_epoch, |now| {
        let left = now.number("total_iters")? - now.epoch as f64;
        Ok(if now.is_start || left < 0.0 { now.lr } else { now.lr * (left / (left + 1.0)).powf(now.number("power")?) })
    })
}

/// Takes the rates down to `eta_min` along half a cosine of `t_max` epochs, and then up again.
pub fn cosine_annealing_lr(optimizer: &Optimizer, t_max: usize, eta_min: f64) -> Result<LRScheduler> {
    cosine(optimizer, t_max, eta_min, -1)
}

fn cosine(optimizer: &Optimizer, t_max: usize, eta_min: f64, last_epoch: i64) -> Result<LRScheduler> {
    let arguments = [("T_max", t_max.into()), ("eta_min", eta_min.into())];
    LRScheduler::with_formula("CosineAnnealingLR", optimizer, arguments, last_epoch, |now| {
        let (length, floor, previous) = (now.length("T_max")?, now.number("eta_min")?, now.epoch.saturating_sub(1));
        let wave = |epoch: i64| (PI * epoch as f64 / length as f64).cos();
        Ok(if now.is_start {
            now.lr
        } else if previous % length == 0 && (previous / length) % 2 != 0 {
            // At the bottom there is no height left to scale.
            now.lr + (now.base_lr - floor) * (1.0 - wave(1)) / 2.0
        } else {
            floor + (1.0 + wave(now.epoch)) / (1.0 + wave(previous)) * (now.lr - floor)
        })
    })
}

/// Sets each rate to its initial one times `factor(epoch)`.
pub fn lambda_lr(optimizer: &Optimizer, factor: impl Fn(i64) -> f64 + Send + Sync + 'static) -> Result<LRScheduler> {
    by_function(optimizer, -1, move |now| Ok(factor(now.epoch)))
}

fn by_function(
    optimizer: &Optimizer,
    last_epoch: i64,
    factor: impl Fn(&Moment<'_>) -> Result<f64> + Send + Sync + 'static,
) -> Result<LRScheduler> {
    let unsaved = [("lr_lambdas", vec![Value::None; optimizer.param_groups().len()].into())];
    LRScheduler::with_formula("LambdaLR", optimizer, unsaved, last_epoch, move |now| Ok(now.base_lr * factor(now)?))
}

family! {
    /// Multiplies the rates by `gamma` every `step_size` epochs.
    /// >>> torch.optim.lr_scheduler.StepLR(torch.optim.SGD([torch.ones(1)]), step_size=10, gamma=0.5)
    ["torch.optim.lr_scheduler"] fn StepLR(optimizer: Optimizer, step_size: usize, gamma: f64 = 0.1, last_epoch: i64 = -1)
        => stepped(&optimizer, step_size, gamma, last_epoch);
    /// Multiplies the rates by `gamma` at each of the `milestones`.
    /// >>> torch.optim.lr_scheduler.MultiStepLR(torch.optim.SGD([torch.ones(1)]), milestones=[30, 80])
    ["torch.optim.lr_scheduler"] fn MultiStepLR(
        optimizer: Optimizer, milestones: Vec<i64>, gamma: f64 = 0.1, last_epoch: i64 = -1,
    ) => at_milestones(&optimizer, &milestones, gamma, last_epoch);
    /// Multiplies the rates by `gamma` every epoch.
    /// >>> torch.optim.lr_scheduler.ExponentialLR(torch.optim.SGD([torch.ones(1)]), gamma=0.9)
    ["torch.optim.lr_scheduler"] fn ExponentialLR(optimizer: Optimizer, gamma: f64, last_epoch: i64 = -1)
        => exponential(&optimizer, gamma, last_epoch);
    /// Holds the rates at `factor` times their own for `total_iters` epochs.
    /// >>> torch.optim.lr_scheduler.ConstantLR(torch.optim.SGD([torch.ones(1)]), factor=0.5)
    ["torch.optim.lr_scheduler"] fn ConstantLR(
        optimizer: Optimizer, factor: f64 = 1.0 / 3.0, total_iters: usize = 5, last_epoch: i64 = -1,
    ) => constant(&optimizer, factor, total_iters, last_epoch);
    /// Takes the rates in a straight line from `start_factor` to `end_factor` times their own.
    /// >>> torch.optim.lr_scheduler.LinearLR(torch.optim.SGD([torch.ones(1)]), start_factor=0.1, total_iters=100)
    ["torch.optim.lr_scheduler"] fn LinearLR(
        optimizer: Optimizer, start_factor: f64 = 1.0 / 3.0, end_factor: f64 = 1, total_iters: usize = 5,
        last_epoch: i64 = -1,
    ) => linear(&optimizer, (start_factor, end_factor), total_iters, last_epoch);
    /// Takes the rates down to 0 over `total_iters` epochs, as the share of them that is left to the `power`.
    /// >>> torch.optim.lr_scheduler.PolynomialLR(torch.optim.SGD([torch.ones(1)]), total_iters=100, power=0.9)
    ["torch.optim.lr_scheduler"] fn PolynomialLR(
        optimizer: Optimizer, total_iters: usize = 5, power: f64 = 1, last_epoch: i64 = -1,
    ) => polynomial(&optimizer, total_iters, power, last_epoch);
    /// Takes the rates down to `eta_min` along half a cosine of `T_max` epochs, and then up again.
    /// >>> torch.optim.lr_scheduler.CosineAnnealingLR(torch.optim.SGD([torch.ones(1)]), T_max=100)
    ["torch.optim.lr_scheduler"] fn CosineAnnealingLR(
        optimizer: Optimizer, T_max: usize, eta_min: f64 = 0, last_epoch: i64 = -1,
    ) => cosine(&optimizer, T_max, eta_min, last_epoch);
    /// Sets each rate to its initial one times `lr_lambda(epoch)`. A list has one function for each group.
    /// >>> torch.optim.lr_scheduler.LambdaLR(torch.optim.SGD([torch.ones(1)]), |epoch| 0.95 ** epoch)
    ["torch.optim.lr_scheduler"] fn LambdaLR(optimizer: Optimizer, lr_lambda: OneOrMany<Callable>, last_epoch: i64 = -1)
        => {
            let functions = per_group(&optimizer, "lr_lambda", lr_lambda.0)?;
            let held = functions.iter().map(|function| function.0.weak_link()).collect();
            by_function(&optimizer, last_epoch, move |now| {
                ensure!(now.position < functions.len(), Argument, "group {} has no function", now.position);
                setting("the result of lr_lambda", Some(functions[now.position].0.call(&[now.epoch.into()])?))
            })
            .map(|schedule| schedule.holding(held))
        };
}
