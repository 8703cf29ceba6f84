//! Adafactor.

use super::Parameters;
use super::group::{Slot, require_not_negative, settings};
use super::optimizer::algorithm;
use crate::base::{Result, ensure};
use crate::ops::optim::{commit, descent};
use crate::ops::public::FloatInfo;
use crate::signature::{FromValue, Literal, family};
use crate::tensor::Tensor;
use crate::value::Value;

settings! {
    /// Descent divided by the gradient's root mean square, of which a matrix keeps only the means of its rows and
    /// columns. A step reads two norms of each parameter back from its card.
    pub struct Adafactor {
        /// The largest step, as a share of the parameter's root mean square.
        lr: f64 = 1e-2,
        /// Step `n` has the weight `n` to this power in the mean square.
        beta2_decay: f64 = -0.8,
        /// The least root mean square of the gradient (the dtype's epsilon if absent), and of the parameter.
        eps: (Option<f64>, f64) = (None, 1e-3),
        /// An update with a larger root mean square is scaled down to this.
        d: f64 = 1.0,
        /// Each step shrinks the parameters by this share of `lr`.
        weight_decay: f64 = 0.0,
        /// Whether to climb rather than descend.
        maximize: bool = false,
    }
}

algorithm!(Adafactor);

fn root_mean_square(tensor: &Tensor) -> Result<f64> {
    Ok(tensor.norm()?.item::<f64>()? / (tensor.numel() as f64).sqrt())
}

impl Adafactor {
    fn check(&self) -> Result<()> {
        ensure!(self.beta2_decay <= 0.0, Argument, "`beta2_decay` must not be positive, and is {}", self.beta2_decay);
        ensure!(self.d >= 1.0, Argument, "`d` must be at least 1, and is {}", self.d);
        let (first, second) = (self.eps.0.unwrap_or(0.0), self.eps.1);
        require_not_negative(&[("lr", self.lr), ("eps", first), ("eps", second), ("weight_decay", self.weight_decay)])
    }

    fn step(&self, slot: &Slot) -> Result<()> {
        let parameter = &slot.parameter;
        let grad = descent(parameter, &slot.grad, 0.0, self.maximize)?;
        let least = self.eps.0.unwrap_or(FloatInfo::of(parameter.dtype())?.eps);
        slot.counted_step(|step| {
            let mut changes = Vec::new();
            let mut track = |name: &str, squares: Tensor| -> Result<Tensor> {
                let kept = slot.kept(name, || squares.zeros_like())?;
                let moved = kept.lerp(&squares, step.powf(self.beta2_decay))?;
                changes.push((kept, moved.clone()));
                Ok(moved)
            };
            let estimate = if grad.dim() > 1 {
                let mean_square = |dim: i64| grad.vector_norm(2.0, dim, true)?.square()?.div(grad.size(dim)? as f64);
                let (rows, columns) = (track("row_var", mean_square(-1)?)?, track("col_var", mean_square(-2)?)?);
                rows.mul(&columns)?.div_(rows.mean_dim(-2, true)?.clamp_min(least)?)?
            } else {
                track("variance", grad.square()?)?
            };
            let update = estimate.clamp_min(least * least)?.rsqrt()?.mul_(&grad)?;
            let rate = root_mean_square(parameter)?.max(self.eps.1) * self.lr.min(step.sqrt().recip());
            let excess = (root_mean_square(&update)? / self.d).max(1.0);
            let stepped = parameter.mul(1.0 - self.lr * self.weight_decay)?.add_scaled_(update, -rate / excess)?;
            changes.push((parameter.clone(), stepped));
            commit(changes.iter().map(|(kept, value)| (kept, value.clone())))
        })
    }
}

impl FromValue for (Option<f64>, f64) {
    fn expected() -> String {
        "a pair of numbers, of which the first may be None".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match Vec::<Option<f64>>::from_value(value)?.as_deref() {
            Some(&[first, Some(second)]) => Some((first, second)),
            _ => None,
        })
    }
}

impl Literal for (Option<()>, f64) {
    fn into_value(self) -> Value {
        self.into()
    }
}

family! {
    /// Descent divided by the gradient's root mean square, of which a matrix keeps only the means of its rows and
    /// columns. `foreach` changes nothing.
    /// >>> torch.optim.Adafactor(nn.Linear(2, 1).parameters())
    [optim] fn Adafactor(
        params: Parameters, lr: f64 = 1e-2, beta2_decay: f64 = -0.8, eps: (Option<f64>, f64) = (None, 1e-3),
        d: f64 = 1, weight_decay: f64 = 0; foreach: Option<bool> = None, maximize: bool = false,
    ) => {
        _ = foreach;
        Adafactor { lr, beta2_decay, eps, d, weight_decay, maximize }.build(params)
    };
}
