//! RMSprop, Adagrad and Adadelta, which scale each element's step by the size of its past gradients.

use super::Parameters;
use super::group::{Slot, require_not_negative, settings};
use super::optimizer::algorithm;
use crate::base::{Result, ensure};
use crate::ops::optim::{commit, descent};
use crate::signature::family;
use crate::tensor::Tensor;

settings! {
    /// Descent divided by the root of the gradient's running mean square.
    pub struct RMSprop {
        /// The learning rate.
        lr: f64 = 1e-2,
        /// How much of the previous update carries over.
        momentum: f64 = 0.0,
        /// How much of the mean square carries over.
        alpha: f64 = 0.99,
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// Whether to use the gradient's variance instead of its mean square.
        centered: bool = false,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether to climb rather than descend.
        maximize: bool = false,
    }
}

settings! {
    /// Descent divided by the root of the sum of all squared gradients so far.
    pub struct Adagrad {
        /// The learning rate.
        lr: f64 = 1e-2,
        /// After `n` steps the rate is `lr / (1 + n * lr_decay)`.
        lr_decay: f64 = 0.0,
        /// Added to the denominator.
        eps: f64 = 1e-10,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Where the sum starts.
        initial_accumulator_value: f64 = 0.0,
        /// Whether to climb rather than descend.
        maximize: bool = false,
    }
}

settings! {
    /// Descent scaled by the ratio of the sizes of recent updates and recent gradients.
    pub struct Adadelta {
        /// The factor on each update.
        lr: f64 = 1.0,
        /// How much of both mean squares carries over.
        rho: f64 = 0.9,
        /// Added to both mean squares.
        eps: f64 = 1e-6,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether to climb rather than descend.
        maximize: bool = false,
    }
}

macro_rules! counted_descents {
    ($($name:ident),+) => {$(
        algorithm!($name);

        impl $name {
            fn step(&self, slot: &Slot) -> Result<()> {
                let grad = descent(&slot.parameter, &slot.grad, self.weight_decay, self.maximize)?;
                slot.counted_step(|step| self.update(slot, &grad, step))
            }
        }
    )+};
}

counted_descents!(RMSprop, Adagrad, Adadelta);

/// A running mean with `value` squared folded in.
pub(super) fn track_square(mean: &Tensor, value: &Tensor, kept: f64) -> Result<Tensor> {
    mean.mul(kept)?.add_scaled_(value.mul(value)?, 1.0 - kept)
}

impl RMSprop {
    fn check(&self) -> Result<()> {
        let Self { lr, momentum, alpha, eps, weight_decay: decay, .. } = *self;
        require_not_negative(&[
            ("lr", lr),
            ("momentum", momentum),
            ("alpha", alpha),
            ("eps", eps),
            ("weight_decay", decay),
        ])
    }

    fn update(&self, slot: &Slot, grad: &Tensor, _step: f64) -> Result<()> {
        let squares = slot.buffer("square_avg", 0.0)?;
        let velocity = (self.momentum > 0.0).then(|| slot.buffer("momentum_buffer", 0.0)).transpose()?;
        let mean = self.centered.then(|| slot.buffer("grad_avg", 0.0)).transpose()?;
        let mut spread = track_square(&squares, grad, self.alpha)?;
        let mut changes = vec![(&squares, spread.clone())];
        if let Some(mean) = &mean {
            let moved = mean.add_scaled(grad.sub(mean)?, 1.0 - self.alpha)?;
            spread = spread.sub(moved.mul(&moved)?)?;
            changes.push((mean, moved));
        }
        let mut direction = grad.div(spread.sqrt()?.add_(self.eps)?)?;
        if let Some(velocity) = &velocity {
            direction = velocity.mul(self.momentum)?.add_(direction)?;
            changes.push((velocity, direction.clone()));
        }
        slot.parameter.add_scaled_(direction, -self.lr)?;
        commit(changes)
    }
}

impl Adagrad {
    fn check(&self) -> Result<()> {
        require_not_negative(&[
            ("lr", self.lr),
            ("lr_decay", self.lr_decay),
            ("eps", self.eps),
            ("weight_decay", self.weight_decay),
            ("initial_accumulator_value", self.initial_accumulator_value),
        ])
    }

    fn update(&self, slot: &Slot, grad: &Tensor, step: f64) -> Result<()> {
        let sum = slot.buffer("sum", self.initial_accumulator_value)?;
        let total = sum.add(grad.mul(grad)?)?;
        let rate = self.lr / (1.0 + (step - 1.0) * self.lr_decay);
        slot.parameter.add_scaled_(grad.div(total.sqrt()?.add_(self.eps)?)?, -rate)?;
        commit([(&sum, total)])
    }
}

impl Adadelta {
    fn check(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.rho), Argument, "`rho` must be from 0 to 1, and is {}", self.rho);
        require_not_negative(&[("lr", self.lr), ("eps", self.eps), ("weight_decay", self.weight_decay)])
    }

    fn update(&self, slot: &Slot, grad: &Tensor, _step: f64) -> Result<()> {
        let (squares, updates) = (slot.buffer("square_avg", 0.0)?, slot.buffer("acc_delta", 0.0)?);
        let gradients = track_square(&squares, grad, self.rho)?;
        let change = updates.add(self.eps)?.sqrt()?.div_(gradients.add(self.eps)?.sqrt()?)?.mul_(grad)?;
        let changes = track_square(&updates, &change, self.rho)?;
        slot.parameter.add_scaled_(change, -self.lr)?;
        commit([(&squares, gradients), (&updates, changes)])
    }
}

family! {
    /// Descent divided by the root of the gradient's running mean square.
    /// >>> torch.optim.RMSprop(nn.Linear(2, 1).parameters(), lr=0.01, momentum=0.9)
    [optim] fn RMSprop(
        params: Parameters, lr: f64 = 1e-2, alpha: f64 = 0.99, eps: f64 = 1e-8, weight_decay: f64 = 0,
        momentum: f64 = 0, centered: bool = false; maximize: bool = false,
    ) => RMSprop { lr, momentum, alpha, eps, centered, weight_decay, maximize }.build(params);
    /// Descent divided by the root of the sum of all squared gradients so far.
    /// >>> torch.optim.Adagrad(nn.Linear(2, 1).parameters(), lr=0.1)
    [optim] fn Adagrad(
        params: Parameters, lr: f64 = 1e-2, lr_decay: f64 = 0, weight_decay: f64 = 0,
        initial_accumulator_value: f64 = 0, eps: f64 = 1e-10; maximize: bool = false,
    ) => Adagrad { lr, lr_decay, eps, weight_decay, initial_accumulator_value, maximize }.build(params);
    /// Descent scaled by the ratio of the sizes of recent updates and recent gradients.
    /// >>> torch.optim.Adadelta(nn.Linear(2, 1).parameters())
    [optim] fn Adadelta(
        params: Parameters, lr: f64 = 1, rho: f64 = 0.9, eps: f64 = 1e-6, weight_decay: f64 = 0; maximize: bool = false,
    ) => Adadelta { lr, rho, eps, weight_decay, maximize }.build(params);
}
