//! Muon.

use super::group::{Settings, Slot, require_not_negative, settings};
use super::optimizer::{Algorithm, Update};
use super::{Optimizer, Parameters};
use crate::base::{DType, Result, bail, ensure};
use crate::ops::optim::commit;
use crate::signature::{Literal, family};
use crate::tensor::Tensor;
use crate::value::Value;

settings! {
    /// Momentum that is made nearly orthogonal, in bfloat16, before each step. It trains only matrices.
    pub struct Muon {
        /// The learning rate.
        lr: f64 = 1e-3,
        /// Each step shrinks the parameters by this share of `lr`.
        weight_decay: f64 = 0.1,
        /// How much of the average gradient carries over.
        momentum: f64 = 0.95,
        /// Whether the momentum is Nesterov's.
        nesterov: bool = true,
        /// The factors of the first, third and fifth power in a Newton-Schulz iteration.
        ns_coefficients: Vec<f64> = vec![3.4445, -4.775, 2.0315],
        /// The least norm that the momentum is divided by.
        eps: f64 = 1e-7,
        /// How many iterations there are.
        ns_steps: usize = 5,
        /// How the rate follows the shape: `"original"` if absent, `"match_rms_adamw"` or `"spectral_unclamped"`.
        adjust_lr_fn: Option<String> = None,
    }
}

static ALGORITHM: Algorithm = Algorithm {
    name: "Muon",
    check: |group| {
        let (settings, parameters) = (Muon::read(group)?, group.get::<Vec<Tensor>>("params")?);
        parameters.iter().try_for_each(|parameter| settings.rate(parameter).map(drop))
    },
    update: Update::Descent(update),
};

impl Muon {
    /// An optimizer for `parameters` with these settings.
    pub fn build(&self, parameters: impl Into<Parameters>) -> Result<Optimizer> {
        Optimizer::new(&ALGORITHM, parameters.into(), self.defaults())
    }

    fn check(&self) -> Result<()> {
        ensure!(self.ns_coefficients.len() == 3, Argument, "`ns_coefficients` must be three numbers");
        ensure!(self.ns_steps < 100, Argument, "`ns_steps` must be below 100, and is {}", self.ns_steps);
        require_not_negative(&[("lr", self.lr), ("momentum", self.momentum), ("weight_decay", self.weight_decay)])
    }

    fn rate(&self, parameter: &Tensor) -> Result<f64> {
        let shape = parameter.shape();
        ensure!(shape.len() == 2, Shape, "it trains only matrices; give one of shape {shape} to another optimizer");
        let (rows, columns) = (shape[0] as f64, shape[1] as f64);
        let factor = match self.adjust_lr_fn.as_deref() {
            None | Some("original") => (rows / columns).max(1.0).sqrt(),
            Some("match_rms_adamw") => 0.2 * rows.max(columns).sqrt(),
            Some("spectral_unclamped") => (rows / columns).sqrt(),
            Some(_) => bail!(Argument, "`adjust_lr_fn` must be original, match_rms_adamw, spectral_unclamped or None"),
        };
        Ok(self.lr * factor)
    }

    /// Takes the singular values towards 1.
    fn orthogonalized(&self, matrix: &Tensor) -> Result<Tensor> {
        // The Gram matrix of the shorter side is the smaller one.
        if matrix.size(0)? > matrix.size(1)? {
            return self.orthogonalized(&matrix.t()?)?.t();
        }
        let (factors, narrow) = (&self.ns_coefficients, matrix.to_dtype(DType::BFloat16)?);
        (0..self.ns_steps).try_fold(narrow.div(narrow.norm()?.clamp_min(self.eps)?)?, |wide, _| {
            let gram = wide.matmul(&wide.t()?)?;
            wide.addmm(&gram.addmm(&gram, &gram, factors[1], factors[2])?, &wide, factors[0], 1.0)
        })
    }
}

fn update(group: &Settings, slots: &[Slot]) -> Result<()> {
    let muon = Muon::read(group)?;
    for slot @ Slot { parameter, grad, .. } in slots {
        let (rate, kept) = (muon.rate(parameter)?, slot.buffer("momentum_buffer", 0.0)?);
        let mean = kept.lerp(grad, 1.0 - muon.momentum)?;
        let direction = if muon.nesterov { grad.lerp(&mean, muon.momentum)? } else { mean.clone() };
        let direction = muon.orthogonalized(&direction)?;
        let stepped = parameter.mul(1.0 - muon.lr * muon.weight_decay)?.add_scaled_(direction, -rate)?;
        commit([(parameter, stepped), (&kept, mean)])?;
    }
    Ok(())
}

impl Literal for (f64, f64, f64) {
    fn into_value(self) -> Value {
        Value::tuple(<[f64; 3]>::from(self))
    }
}

family! {
    /// Momentum that is made nearly orthogonal, in bfloat16, before each step. It trains only matrices.
    /// >>> torch.optim.Muon([nn.Linear(2, 3).weight], lr=0.02)
    [optim] fn Muon(
        params: Parameters, lr: f64 = 1e-3, weight_decay: f64 = 0.1, momentum: f64 = 0.95, nesterov: bool = true,
        ns_coefficients: Vec<f64> = (3.4445, -4.775, 2.0315), eps: f64 = 1e-7, ns_steps: usize = 5,
        adjust_lr_fn: Option<String> = None,
    ) => Muon { lr, weight_decay, momentum, nesterov, ns_coefficients, eps, ns_steps, adjust_lr_fn }.build(params);
}
