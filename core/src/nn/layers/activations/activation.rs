//! Activations as layers.

use crate::base::{DType, Device, Result, Scalar, ensure, named};
use crate::nn::layers::builtin::{layer, script_layer, shown};
use crate::nn::{Module, parameter};
use crate::ops::activations::smooth::gelu_by_name;
use crate::ops::activations::softmax::softmax_dim;
use crate::ops::creation::create::keywords;
use crate::ops::{TensorOptions, full};
use crate::signature::family;

/// The given settings, and `inplace` if it is set.
pub(super) fn shown_with_inplace(layer: &Module, names: &[&str]) -> String {
    let inplace = layer.get("inplace").unwrap_or(false).then_some("inplace");
    shown(layer, &names.iter().copied().chain(inplace).collect::<Vec<_>>())
}

/// Declares layers that call a method of `Tensor`, or its in-place twin, with their numeric settings.
macro_rules! overwriting_layers {
    ($(#[doc = $doc:literal] pub struct $name:ident: $method:ident, $in_place:ident($($setting:ident),*), $shown:ident;)+) => {$(
        layer! {
            #[doc = $doc]
            pub struct $name;
            forward: |layer, input| match layer.get("inplace")? {
                true => input.$in_place($(layer.get(stringify!($setting))?),*),
                false => input.$method($(layer.get(stringify!($setting))?),*),
            };
            extra_repr: |layer| $shown(layer, &[$(stringify!($setting)),*]);
        }

        impl $name {
            /// A layer that leaves its input as it is.
            pub fn new($($setting: impl Into<Scalar>),*) -> Result<Self> {
                Self::with_inplace($($setting,)* false)
            }

            /// A layer that overwrites its input if `inplace` is set.
            pub fn with_inplace($($setting: impl Into<Scalar>,)* inplace: bool) -> Result<Self> {
                let settings = [$((stringify!($setting), $setting.into().into()),)* ("inplace", inplace.into())];
                Self::KIND.create(&settings).map(Self)
            }
        }
    )+};
}

overwriting_layers! {
    /// Each element, or 0 where it is negative.
    pub struct ReLU: relu, relu_(), shown_with_inplace;
    /// Each element, kept between 0 and 6.
    pub struct ReLU6: relu6, relu6_(), shown_with_inplace;
    /// `x` above 0, and `negative_slope * x` elsewhere.
    pub struct LeakyReLU: leaky_relu, leaky_relu_(negative_slope), shown_with_inplace;
    /// `x` above 0, and `alpha * (exp(x) - 1)` elsewhere.
    pub struct ELU: elu, elu_(alpha), shown_with_inplace;
    /// [`ELU`], scaled so that it keeps a mean of 0 and a variance of 1.
    pub struct SELU: selu, selu_(), shown_with_inplace;
    /// `x * sigmoid(x)` of each element.
    pub struct SiLU: silu, silu_(), shown_with_inplace;
    /// `x * tanh(softplus(x))` of each element.
    pub struct Mish: mish, mish_(), shown_with_inplace;
    /// Each element, kept between two bounds.
    pub struct Hardtanh: hardtanh, hardtanh_(min_val, max_val), shown_with_inplace;
    /// `x / 6 + 1 / 2` of each element, kept between 0 and 1.
    pub struct Hardsigmoid: hardsigmoid, hardsigmoid_(), shown;
    /// `x * hardsigmoid(x)` of each element.
    pub struct Hardswish: hardswish, hardswish_(), shown;
}

/// Declares layers that always give a new tensor.
macro_rules! plain_layers {
    ($(#[doc = $doc:literal] pub struct $name:ident($($setting:ident: $type:ty),*): |$layer:pat_param, $input:ident| $forward:expr;)+) => {$(
        layer! {
            #[doc = $doc]
            pub struct $name;
            forward: |$layer, $input| $forward;
            extra_repr: |layer| shown(layer, &[$(stringify!($setting)),*]);
        }

        impl $name {
            /// A layer with PyTorch's arguments.
            pub fn new($($setting: impl Into<$type>),*) -> Result<Self> {
                Self::KIND.create(&[$((stringify!($setting), Into::<$type>::into($setting).into())),*]).map(Self)
            }
        }
    )+};
}

plain_layers! {
    /// The hyperbolic tangent of each element.
    pub struct Tanh(): |_, input| input.tanh();
    /// `1 / (1 + exp(-x))` of each element.
    pub struct Sigmoid(): |_, input| input.sigmoid();
    /// The logarithm of [`Sigmoid`].
    pub struct LogSigmoid(): |_, input| input.logsigmoid();
    /// `ln(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.
    pub struct Softplus(beta: Scalar, threshold: Scalar): |layer, input| input.softplus(layer.get("beta")?, layer.get("threshold")?);
    /// The first half along `dim`, times the sigmoid of the second half.
    pub struct GLU(dim: i64): |layer, input| input.glu(layer.get("dim")?);
    /// Exponentials scaled so that they add up to 1 along `dim`.
    pub struct Softmax(dim: Option<i64>): |layer, input| input.softmax(softmax_dim(input, layer.get("dim")?));
    /// The logarithm of [`Softmax`].
    pub struct LogSoftmax(dim: Option<i64>): |layer, input| input.log_softmax(softmax_dim(input, layer.get("dim")?));
}

layer! {
    /// Each element times the probability that a standard normal number is below it.
    pub struct GELU;
    forward: |layer, input| gelu_by_name(input, &layer.get::<String>("approximate")?);
    extra_repr: |layer| format!("approximate='{}'", layer.get::<String>("approximate").unwrap_or_default());
}

impl GELU {
    /// The exact form.
    pub fn new() -> Result<Self> {
        Self::by_name("none")
    }

    /// The approximation by tanh.
    pub fn tanh() -> Result<Self> {
        Self::by_name("tanh")
    }

    fn by_name(approximate: &str) -> Result<Self> {
        Self::KIND.create(&[("approximate", approximate.into())]).map(Self)
    }
}

layer! {
    /// [`LeakyReLU`] with learnt slopes.
    pub struct PReLU;
    forward: |layer, input| input.prelu(&layer.tensor("weight")?);
    extra_repr: |layer| shown(layer, &["num_parameters"]);
}

impl PReLU {
    /// A layer with one slope, or one per channel, that starts at `init`. PyTorch's default is 0.25.
    pub fn new(num_parameters: usize, init: f64, options: impl Into<TensorOptions>) -> Result<Self> {
        let layer = Self::KIND.create(&[("num_parameters", num_parameters.into()), ("init", init.into())])?;
        layer.register_parameter("weight", parameter(&full(num_parameters, init, options)?)?)?;
        Ok(Self(layer))
    }
}

family! {
    /// A layer that gives each element, or 0 where it is negative.
    /// >>> nn.ReLU()(torch.tensor([-1.0, 2.0]))
    [nn] fn ReLU(inplace: bool = false) => ReLU::with_inplace(inplace);
    /// A layer that keeps each element between 0 and 6.
    /// >>> nn.ReLU6()(torch.tensor([-1.0, 7.0]))
    [nn] fn ReLU6(inplace: bool = false) => ReLU6::with_inplace(inplace);
    /// A layer that gives `x` above 0, and `negative_slope * x` elsewhere.
    /// >>> nn.LeakyReLU(0.2)(torch.tensor([-1.0, 2.0]))
    [nn] fn LeakyReLU(negative_slope: Scalar = 0.01, inplace: bool = false)
        => LeakyReLU::with_inplace(negative_slope, inplace);
    /// `LeakyReLU` with learnt slopes: one, or one per channel.
    /// >>> nn.PReLU()(torch.tensor([-1.0, 2.0]))
    [nn] fn PReLU(num_parameters: usize = 1, init: f64 = 0.25, device: Option<Device> = None, dtype: Option<DType> = None)
        => PReLU::new(num_parameters, init, keywords(dtype, device, false));
    /// A layer that gives `x` above 0, and `alpha * (exp(x) - 1)` elsewhere.
    /// >>> nn.ELU()(torch.tensor([-1.0, 2.0]))
    [nn] fn ELU(alpha: Scalar = 1.0, inplace: bool = false) => ELU::with_inplace(alpha, inplace);
    /// `ELU`, scaled so that it keeps a mean of 0 and a variance of 1.
    /// >>> nn.SELU()(torch.tensor([-1.0, 2.0]))
    [nn] fn SELU(inplace: bool = false) => SELU::with_inplace(inplace);
    /// `F.gelu` as a layer. `approximate` may be "tanh".
    /// >>> nn.GELU()(torch.tensor([-1.0, 2.0]))
    [nn] fn GELU(approximate: String = "none") => GELU::by_name(&approximate);
    /// A layer that gives `x * sigmoid(x)`.
    /// >>> nn.SiLU()(torch.tensor([-1.0, 2.0]))
    [nn] fn SiLU(inplace: bool = false) => SiLU::with_inplace(inplace);
    /// A layer that gives `x * tanh(softplus(x))`.
    /// >>> nn.Mish()(torch.tensor([-1.0, 2.0]))
    [nn] fn Mish(inplace: bool = false) => Mish::with_inplace(inplace);
    /// A layer that keeps each element between two bounds.
    /// >>> nn.Hardtanh()(torch.tensor([-0.5, 2.0]))
    [nn] fn Hardtanh(min_val: Scalar = -1.0, max_val: Scalar = 1.0, inplace: bool = false) => named("Hardtanh", || {
        ensure!(min_val.to_f64() < max_val.to_f64(), Argument, "max_val must be greater than min_val");
        Hardtanh::with_inplace(min_val, max_val, inplace)
    });
    /// A layer that gives `x / 6 + 1 / 2`, kept between 0 and 1.
    /// >>> nn.Hardsigmoid()(torch.tensor([-1.5, 4.0]))
    [nn] fn Hardsigmoid(inplace: bool = false) => Hardsigmoid::with_inplace(inplace);
    /// A layer that gives `x * hardsigmoid(x)`.
    /// >>> nn.Hardswish()(torch.tensor([-1.5, 4.0]))
    [nn] fn Hardswish(inplace: bool = false) => Hardswish::with_inplace(inplace);
    /// A layer that gives the hyperbolic tangent of each element.
    /// >>> nn.Tanh()(torch.tensor([-1.0, 2.0]))
    [nn] fn Tanh() => Tanh::new();
    /// A layer that gives `1 / (1 + exp(-x))`.
    /// >>> nn.Sigmoid()(torch.tensor([-1.0, 2.0]))
    [nn] fn Sigmoid() => Sigmoid::new();
    /// A layer that gives the logarithm of `sigmoid`.
    /// >>> nn.LogSigmoid()(torch.tensor([-1.0, 2.0]))
    [nn] fn LogSigmoid() => LogSigmoid::new();
    /// `F.softplus` as a layer.
    /// >>> nn.Softplus()(torch.tensor([-1.0, 2.0]))
    [nn] fn Softplus(beta: Scalar = 1.0, threshold: Scalar = 20.0) => Softplus::new(beta, threshold);
    /// A layer that gives the first half along `dim`, times the sigmoid of the second half.
    /// >>> nn.GLU()(torch.tensor([1.0, 2.0, 0.0, 3.0]))
    [nn] fn GLU(dim: i64 = -1) => GLU::new(dim);
    /// A layer that gives exponentials scaled so that they add up to 1 along `dim`.
    /// >>> nn.Softmax(dim=0)(torch.tensor([1.0, 2.0]))
    [nn] fn Softmax(dim: Option<i64> = None) => Softmax::new(dim);
    /// A layer that gives the logarithm of `softmax`.
    /// >>> nn.LogSoftmax(dim=0)(torch.tensor([1.0, 2.0]))
    [nn] fn LogSoftmax(dim: Option<i64> = None) => LogSoftmax::new(dim);
    /// `softmax` over the channels of `[N, C, H, W]` or `[C, H, W]`.
    /// >>> nn.Softmax2d()(torch.ones(2, 1, 1))
    [nn] fn Softmax2d() => script_layer!(Softmax2d(), |_, input| {
        ensure!(matches!(input.dim(), 3 | 4), Shape, "it needs [N, C, H, W] or [C, H, W], not {}", input.shape());
        input.softmax(-3)
    });
}
