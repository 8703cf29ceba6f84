//! The activations that shrink toward 0, and their kin, as layers for scripts.

use crate::base::Scalar;
use crate::nn::Module;
use crate::nn::layers::builtin::{script_layer, shown};
use crate::ops::activations::shrink::{
    celu, hardshrink, softmin, softshrink, softsign, tanhshrink, threshold as replace_below,
};
use crate::signature::family;

use super::activation::shown_with_inplace;

fn shown_lambd(layer: &Module) -> String {
    layer.attribute("lambd").unwrap_or_default().to_string()
}

family! {
    /// `F.celu` as a module.
    /// >>> nn.CELU(2.0)(torch.tensor([-1.0, 1.0]))
    [nn] fn CELU(alpha: f64 = 1.0, inplace: bool = false) => script_layer!(
        CELU(alpha, inplace), |layer, input| celu(input, layer.get("alpha")?, layer.get("inplace")?),
        |layer| shown_with_inplace(layer, &["alpha"])
    );
    /// `F.threshold` as a module.
    /// >>> nn.Threshold(0.5, 9)(torch.tensor([-1.0, 1.0]))
    [nn] fn Threshold(threshold: Scalar, value: Scalar, inplace: bool = false) => script_layer!(
        Threshold(threshold, value, inplace),
        |layer, input| replace_below(input, layer.get("threshold")?, layer.get("value")?, layer.get("inplace")?),
        |layer| shown_with_inplace(layer, &["threshold", "value"])
    );
    /// `F.hardshrink` as a module.
    /// >>> nn.Hardshrink()(torch.tensor([-1.0, 0.2]))
    [nn] fn Hardshrink(lambd: f64 = 0.5)
        => script_layer!(Hardshrink(lambd), |layer, input| hardshrink(input, layer.get("lambd")?), shown_lambd);
    /// `F.softshrink` as a module.
    /// >>> nn.Softshrink()(torch.tensor([-1.0, 0.2]))
    [nn] fn Softshrink(lambd: f64 = 0.5)
        => script_layer!(Softshrink(lambd), |layer, input| softshrink(input, layer.get("lambd")?), shown_lambd);
    /// `F.softsign` as a module.
    /// >>> nn.Softsign()(torch.tensor([-1.0, 3.0]))
    [nn] fn Softsign() => script_layer!(Softsign(), |_, input| softsign(input));
    /// `F.tanhshrink` as a module.
    /// >>> nn.Tanhshrink()(torch.tensor([-1.0, 3.0]))
    [nn] fn Tanhshrink() => script_layer!(Tanhshrink(), |_, input| tanhshrink(input));
    /// `F.softmin` as a module.
    /// >>> nn.Softmin(0)(torch.tensor([1.0, 2.0]))
    [nn] fn Softmin(dim: Option<i64> = None) => script_layer!(
        Softmin(dim), |layer, input| softmin(input, layer.get("dim")?, None), |layer| shown(layer, &["dim"])
    );
}
