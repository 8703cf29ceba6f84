//! Optimizers that users write.

use super::optimizer::{Algorithm, Update};
use super::{Optimizer, Parameters, Settings, Slot};
use crate::base::Result;
use crate::signature::family;
use crate::value::Dict;

/// An optimizer's method. [`Optimizer::with_rule`] adds parameter groups and state dicts, and schedules and gradient
/// scalers take the result.
///
/// ```
/// use mindtorch::optim::{Optimizer, Settings, Slot, UpdateRule};
/// use mindtorch::{Dict, Result};
///
/// struct SignDescent;
///
/// impl UpdateRule for SignDescent {
///     fn name(&self) -> &'static str {
///         "SignDescent"
///     }
///
///     fn update(&self, group: &Settings, slots: &[Slot]) -> Result<()> {
///         let lr = group.number("lr")?;
///         slots.iter().try_for_each(|slot| slot.parameter.add_scaled_(slot.grad.sign()?, -lr).map(drop))
///     }
/// }
///
/// let weight = mindtorch::nn::parameter(&mindtorch::ones(1, ())?)?;
/// let optimizer = Optimizer::with_rule(SignDescent, vec![weight.clone()], Dict::from_iter([("lr", 0.25)]))?;
/// weight.mul(8)?.sum()?.backward()?;
/// optimizer.step()?;
/// assert_eq!(weight.item::<f32>()?, 0.75);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub trait UpdateRule: Send + Sync + 'static {
    /// What the optimizer prints as, and its errors start with.
    fn name(&self) -> &'static str;

    /// Steps those parameters of one group that have a gradient. Nothing is recorded while it runs.
    fn update(&self, group: &Settings, slots: &[Slot]) -> Result<()>;

    /// Refuses a group, new or loaded, whose settings are out of range.
    fn check(&self, _group: &Settings) -> Result<()> {
        Ok(())
    }
}

static OPEN: Algorithm = Algorithm { name: "Optimizer", check: |_| Ok(()), update: Update::Open };

impl Optimizer {
    /// An optimizer that steps as `rule` says. Each group gets those `defaults` that it does not set itself.
    pub fn with_rule(rule: impl UpdateRule, parameters: impl Into<Parameters>, defaults: Dict) -> Result<Self> {
        Self::assemble(&OPEN, Some(Box::new(rule)), parameters.into(), defaults)
    }
}

family! {
    /// The base of a script's own optimizer, which defines `step`. Groups get the `defaults` that they do not set.
    /// >>> class Sign(torch.optim.Optimizer) {
    /// >>>     fn __init__(self, params, lr) { super().__init__(params, dict(lr=lr)); }
    /// >>>     fn step(self) {
    /// >>>         for group in self.param_groups {
    /// >>>             for p in group["params"] { p.data.sub_(group["lr"] * p.grad.sign()); }
    /// >>>         }
    /// >>>     }
    /// >>> }
    /// >>> let w = nn.Parameter(torch.ones(2)); w.sum().backward(); Sign([w], 0.25).step(); w
    [optim] fn Optimizer(params: Parameters, defaults: Dict) => Optimizer::new(&OPEN, params, defaults);
}
