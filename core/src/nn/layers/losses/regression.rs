//! Losses for regression, as layers.

use crate::base::Result;
use crate::nn::layers::builtin::layer;
use crate::ops::{Reduction, huber_loss, l1_loss, legacy, mse_loss, smooth_l1_loss};
use crate::signature::family;

/// Declares losses whose settings are a reduction and at most one threshold.
macro_rules! losses {
    ($(pub struct $name:ident = $function:ident $(, $threshold:ident)?;)+) => {$(
        layer! {
            #[doc = concat!("[`", stringify!($function), "`] as a module.")]
            pub struct $name;
            forward: |loss, input, target| {
                $function(input, target, loss.get("reduction")? $(, loss.get(stringify!($threshold))?)?)
            };
        }

        impl $name {
            /// A loss that combines the elements' losses by `reduction`.
            pub fn new(reduction: Reduction $(, $threshold: f64)?) -> Result<Self> {
                let settings = [("reduction", reduction.name().into()) $(, (stringify!($threshold), $threshold.into()))?];
                Self::KIND.create(&settings).map(Self)
            }
        }
    )+};
}

losses! {
    pub struct MSELoss = mse_loss;
    pub struct L1Loss = l1_loss;
    pub struct SmoothL1Loss = smooth_l1_loss, beta;
    pub struct HuberLoss = huber_loss, delta;
}

family! {
    /// `F.mse_loss` as a module.
    /// >>> nn.MSELoss()(torch.ones(2), torch.zeros(2))
    [nn] fn MSELoss(size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean")
        => MSELoss::new(legacy(size_average, reduce, reduction));
    /// `F.l1_loss` as a module.
    /// >>> nn.L1Loss()(torch.ones(2), torch.zeros(2))
    [nn] fn L1Loss(size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean")
        => L1Loss::new(legacy(size_average, reduce, reduction));
    /// `F.smooth_l1_loss` as a module.
    /// >>> nn.SmoothL1Loss()(torch.ones(2), torch.zeros(2))
    [nn] fn SmoothL1Loss(
        size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: Reduction = "mean", beta: f64 = 1.0,
    ) => SmoothL1Loss::new(legacy(size_average, reduce, reduction), beta);
    /// `F.huber_loss` as a module.
    /// >>> nn.HuberLoss(delta=0.5)(torch.ones(2), torch.zeros(2))
    [nn] fn HuberLoss(reduction: Reduction = "mean", delta: f64 = 1.0) => HuberLoss::new(reduction, delta);
}
