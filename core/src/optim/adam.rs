//! Adam and AdamW.

use smallvec::SmallVec;

use super::group::{Settings, Slot, require_betas, require_not_negative, settings};
use super::optimizer::{Algorithm, Update};
use super::{Optimizer, Parameters, replay};
use crate::base::{DType, DeviceType, Result, options};
use crate::dispatch::{call_updating, capture};
use crate::ops::optim::descent;
use crate::ops::public::{TensorOptions, full};
use crate::ops::structs::AdamStep;
use crate::signature::family;
use crate::tensor::Tensor;

settings! {
    /// Descent scaled by running averages of the gradient and its square.
    pub struct Adam {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// How much of the averages of the gradient and of its square carries over.
        betas: (f64, f64) = (0.9, 0.999),
        /// Added to the denominator.
        eps: f64 = 1e-8,
        /// The factor of the L2 penalty.
        weight_decay: f64 = 0.0,
        /// Whether the denominator uses the largest average so far.
        amsgrad: bool = false,
        /// Whether to climb rather than descend.
        maximize: bool = false,
        /// Whether the decay shrinks the parameters themselves, as in [`AdamW`].
        decoupled_weight_decay: bool = false,
    }
}

options! {
    /// [`Adam`] with a weight decay that stays out of the averages.
    pub struct AdamW {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// As in [`Adam`].
        betas: (f64, f64) = (0.9, 0.999),
        /// As in [`Adam`].
        eps: f64 = 1e-8,
        /// Each step shrinks the parameters by this share of `lr`.
        weight_decay: f64 = 1e-2,
        /// As in [`Adam`].
        amsgrad: bool = false,
        /// As in [`Adam`].
        maximize: bool = false,
    }
}

static ADAM: Algorithm =
    Algorithm { name: "Adam", check: |group| Adam::read(group).map(drop), update: Update::Descent(update) };
static ADAM_W: Algorithm = Algorithm { name: "AdamW", check: ADAM.check, update: Update::Descent(update) };

impl Adam {
    /// An optimizer for `parameters` with these settings.
    pub fn build(&self, parameters: impl Into<Parameters>) -> Result<Optimizer> {
        Optimizer::new(&ADAM, parameters.into(), self.defaults())
    }

    fn check(&self) -> Result<()> {
        require_betas(self.betas)?;
        require_not_negative(&[("lr", self.lr), ("eps", self.eps), ("weight_decay", self.weight_decay)])
    }
}

impl AdamW {
    /// An optimizer for `parameters` with these settings.
    pub fn build(&self, parameters: impl Into<Parameters>) -> Result<Optimizer> {
        let Self { lr, betas, eps, weight_decay, amsgrad, maximize } = *self;
        let adam = Adam { lr, betas, eps, weight_decay, amsgrad, maximize, decoupled_weight_decay: true };
        Optimizer::new(&ADAM_W, parameters.into(), adam.defaults())
    }
}

fn step_of(group: &Settings, step: f64) -> Result<AdamStep> {
    let Adam { lr, betas: (beta1, beta2), eps, weight_decay, amsgrad, maximize, decoupled_weight_decay: decoupled } =
        Adam::read(group)?;
    Ok(AdamStep { step, lr, beta1, beta2, eps, weight_decay, decoupled, amsgrad, maximize })
}

fn update(group: &Settings, slots: &[Slot]) -> Result<()> {
    if capture::is_capturing() {
        return capture_step(group, slots);
    }
    let (first, mut shared) = (step_of(group, 1.0)?, None::<(f64, Tensor)>);
    for slot @ Slot { parameter, grad, .. } in slots {
        slot.counted_step(|step| {
            let (mean, square) = (slot.buffer("exp_avg", 0.0)?, slot.buffer("exp_avg_sq", 0.0)?);
            let peak = first.amsgrad.then(|| slot.buffer("max_exp_avg_sq", 0.0)).transpose()?;
            let device = parameter.device();
            shared = shared.take().filter(|(number, count)| *number == step && count.device() == device);
            if shared.is_none() && device.device_type() == DeviceType::Npu {
                shared = Some((step, full([1], step - 1.0, TensorOptions::from(device).dtype(DType::Float32))?));
            }
            let mut inputs: SmallVec<[&Tensor; 6]> = [parameter, &mean, &square].into_iter().chain(&peak).collect();
            let written = inputs.len();
            inputs.push(grad);
            inputs.extend(shared.as_ref().map(|(_, count)| count));
            call_updating(&AdamStep { step, ..first }, &inputs, written)
        })?;
    }
    Ok(())
}

/// The step in ops whose numbers are tensors. CANN's fused step would keep the rate that it was captured with.
fn capture_step(group: &Settings, slots: &[Slot]) -> Result<()> {
    let form = |group: &Settings| step_of(group, 1.0).map(|op| (op.amsgrad, op.maximize, op.decay().1 != 0.0));
    replay::keep_form(group, form)?;
    let ((amsgrad, maximize, is_penalised), settings) = (form(group)?, group.clone());
    let [shrink, penalty, intake, beta2, square_intake, eps] = capture::feed_numbers(move || {
        let op = step_of(&settings, 1.0)?;
        Ok([op.decay().0, op.decay().1, 1.0 - op.beta1, op.beta2, 1.0 - op.beta2, op.eps])
    })?;
    for slot in slots {
        let (next_step, settings) = (replay::count_steps(slot)?, group.clone());
        let [stride, root_scale] = capture::feed_numbers(move || {
            let (step_size, root_scale) = step_of(&settings, next_step()?)?.corrections();
            Ok([-step_size, root_scale])
        })?;
        let (old_mean, old_square) = (replay::buffer(slot, "exp_avg")?, replay::buffer(slot, "exp_avg_sq")?);
        let old_peak = amsgrad.then(|| replay::buffer(slot, "max_exp_avg_sq")).transpose()?;
        let (weight, mean) = (replay::widened(&slot.parameter)?, replay::widened(&old_mean)?);
        let grad = descent(&weight, &replay::widened(&slot.grad)?, 0.0, maximize)?;
        let grad = if is_penalised { grad.addcmul(&weight, &penalty, 1)? } else { grad };
        let mean = mean.addcmul(&grad.sub(&mean)?, &intake, 1)?;
        let square = replay::widened(&old_square)?.mul(&beta2)?.addcmul(&grad.mul(&square_intake)?, &grad, 1)?;
        let peak = old_peak.as_ref().map(|peak| replay::widened(peak)?.maximum(&square)).transpose()?;
        let denominator = eps.addcmul(&peak.as_ref().unwrap_or(&square).sqrt()?, &root_scale, 1)?;
        let moved = weight.mul(&shrink)?.addcdiv(&mean.mul(&stride)?, &denominator, 1)?;
        let changes = [(&slot.parameter, moved), (&old_mean, mean), (&old_square, square)];
        replay::commit_unless_skipped(changes.into_iter().chain(old_peak.as_ref().zip(peak)).collect())?;
    }
    Ok(())
}

family! {
    /// Descent scaled by running averages of the gradient and its square. `foreach` and `fused` change nothing.
    /// >>> torch.optim.Adam(nn.Linear(2, 1).parameters(), lr=0.01)
    [optim] fn Adam(
        params: Parameters, lr: f64 = 1e-3, betas: (f64, f64) = (0.9, 0.999), eps: f64 = 1e-8, weight_decay: f64 = 0,
        amsgrad: bool = false; maximize: bool = false, decoupled_weight_decay: bool = false,
        foreach: Option<bool> = None, fused: Option<bool> = None,
    ) => {
        _ = (foreach, fused);
        Adam { lr, betas, eps, weight_decay, amsgrad, maximize, decoupled_weight_decay }.build(params)
    };
    /// Adam with a weight decay that stays out of the averages. `foreach` and `fused` change nothing.
    /// >>> torch.optim.AdamW(nn.Linear(2, 1).parameters(), lr=0.01, weight_decay=0.1)
    [optim] fn AdamW(
        params: Parameters, lr: f64 = 1e-3, betas: (f64, f64) = (0.9, 0.999), eps: f64 = 1e-8, weight_decay: f64 = 1e-2,
        amsgrad: bool = false; maximize: bool = false, foreach: Option<bool> = None, fused: Option<bool> = None,
    ) => {
        _ = (foreach, fused);
        AdamW { lr, betas, eps, weight_decay, amsgrad, maximize }.build(params)
    };
}
