//! Norms that keep no statistics, and so act alike in training and evaluation.

use crate::base::{DType, Device, Ints, Result, Shape, named, options};
use crate::nn::layers::builtin::{layer, script_layer, shown};
use crate::nn::{Module, parameter};
use crate::ops::norms::channels::check_groups;
use crate::ops::norms::lengths::local_response_norm;
use crate::ops::{NormOptions, TensorOptions, full, group_norm, layer_norm, rms_norm};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

/// Registers a weight of ones and then a bias of zeros, for as many as `present` lists. An absent one is `None`.
pub(super) fn register_affine(layer: &Module, shape: &Shape, present: &[bool], place: &TensorOptions) -> Result<()> {
    for ((name, value), &present) in [("weight", 1), ("bias", 0)].into_iter().zip(present) {
        let tensor = present.then(|| parameter(&full(shape, value, place.clone())?));
        layer.register_parameter(name, tensor.transpose()?)?;
    }
    Ok(())
}

pub(super) fn shown_bias(layer: &Module) -> String {
    format!("bias={}", Value::from(layer.tensor("bias").is_ok()))
}

pub(super) fn bare(layer: &Module, name: &str) -> Value {
    layer.attribute(name).unwrap_or_default()
}

fn norm_options(layer: &Module) -> Result<NormOptions> {
    Ok(NormOptions { weight: layer.get("weight")?, bias: layer.get("bias")?, eps: layer.get("eps")? })
}

/// The settings of a norm over the last dimensions, whose sizes print as Python's tuple.
fn shown_trailing(layer: &Module) -> String {
    let sizes = layer.get::<Vec<i64>>("normalized_shape").unwrap_or_default();
    let (texts, comma) =
        (sizes.iter().map(i64::to_string).collect::<Vec<_>>(), if sizes.len() == 1 { "," } else { "" });
    format!("({}{comma}), {}", texts.join(", "), shown(layer, &["eps", "elementwise_affine"]))
}

fn trailing_settings(shape: &Shape, eps: Value, affine: bool) -> [(&'static str, Value); 3] {
    [("normalized_shape", Value::tuple(shape.to_vec())), ("eps", eps), ("elementwise_affine", affine.into())]
}

layer! {
    /// [`layer_norm`] as a module.
    pub struct LayerNorm;
    forward: |layer, input| layer_norm(input, layer.get::<Ints>("normalized_shape")?, norm_options(layer)?);
    extra_repr: |layer| format!("{}, {}", shown_trailing(layer), shown_bias(layer));
}

options! {
    /// The options of [`LayerNorm`].
    pub struct LayerNormOptions {
        /// Is added to the variance.
        eps: f64 = 1e-5,
        /// Whether the layer has parameters.
        elementwise_affine: bool = true,
        /// Whether those include a bias.
        bias: bool = true,
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

impl LayerNorm {
    /// A float32 layer on the CPU, for inputs that end in `normalized_shape`.
    pub fn new(normalized_shape: impl Into<Ints>) -> Result<Self> {
        Self::with_options(normalized_shape, LayerNormOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(normalized_shape: impl Into<Ints>, options: LayerNormOptions) -> Result<Self> {
        let LayerNormOptions { eps, elementwise_affine: affine, bias, device, dtype } = options;
        let shape = normalized_shape.into().to_shape()?;
        let layer = Self::KIND.create(&trailing_settings(&shape, eps.into(), affine))?;
        register_affine(&layer, &shape, &[affine, affine && bias], &TensorOptions::from(device).dtype(dtype))?;
        Ok(Self(layer))
    }
}

layer! {
    /// [`rms_norm`] as a module.
    pub struct RMSNorm;
    forward: |layer, input| {
        let (shape, weight) = (layer.get::<Ints>("normalized_shape")?, layer.get::<Option<Tensor>>("weight")?);
        rms_norm(input, shape, weight.as_ref(), layer.get("eps")?)
    };
    extra_repr: shown_trailing;
}

options! {
    /// The options of [`RMSNorm`].
    pub struct RMSNormOptions {
        /// Is added to the mean square; see [`rms_norm`].
        eps: Option<f64> = None,
        /// Whether the layer has a weight.
        elementwise_affine: bool = true,
        /// Where the weight is.
        device: Device = Device::CPU,
        /// The weight's dtype.
        dtype: DType = DType::Float32,
    }
}

impl RMSNorm {
    /// A float32 layer on the CPU, for inputs that end in `normalized_shape`.
    pub fn new(normalized_shape: impl Into<Ints>) -> Result<Self> {
        Self::with_options(normalized_shape, RMSNormOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(normalized_shape: impl Into<Ints>, options: RMSNormOptions) -> Result<Self> {
        let (shape, affine) = (normalized_shape.into().to_shape()?, options.elementwise_affine);
        let layer = Self::KIND.create(&trailing_settings(&shape, options.eps.into(), affine))?;
        register_affine(&layer, &shape, &[affine], &TensorOptions::from(options.device).dtype(options.dtype))?;
        Ok(Self(layer))
    }
}

layer! {
    /// [`group_norm`] as a module.
    pub struct GroupNorm;
    forward: |layer, input| group_norm(input, layer.get("num_groups")?, norm_options(layer)?);
    extra_repr: |layer| {
        let (groups, channels) = (bare(layer, "num_groups"), bare(layer, "num_channels"));
        format!("{groups}, {channels}, {}, {}", shown(layer, &["eps", "affine"]), shown_bias(layer))
    };
}

options! {
    /// The options of [`GroupNorm`].
    pub struct GroupNormOptions {
        /// Is added to each group's variance.
        eps: f64 = 1e-5,
        /// Whether the layer has parameters for each channel.
        affine: bool = true,
        /// Whether those include a bias.
        bias: bool = true,
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

impl GroupNorm {
    /// A float32 layer on the CPU. `num_groups` must divide `num_channels`.
    pub fn new(num_groups: usize, num_channels: usize) -> Result<Self> {
        Self::with_options(num_groups, num_channels, GroupNormOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(num_groups: usize, num_channels: usize, options: GroupNormOptions) -> Result<Self> {
        let GroupNormOptions { eps, affine, bias, device, dtype } = options;
        named("GroupNorm", || check_groups(num_groups, num_channels))?;
        let layer = Self::KIND.create(&[
            ("num_groups", num_groups.into()),
            ("num_channels", num_channels.into()),
            ("eps", eps.into()),
            ("affine", affine.into()),
        ])?;
        let place = TensorOptions::from(device).dtype(dtype);
        register_affine(&layer, &[num_channels].into(), &[affine, affine && bias], &place)?;
        Ok(Self(layer))
    }
}

family! {
    /// Gives the last dimensions mean 0 and variance 1, then applies a learnt scale and shift.
    /// >>> nn.LayerNorm(3)(torch.tensor([[1.0, 2.0, 6.0]]))
    [nn] fn LayerNorm(
        normalized_shape: Ints, eps: f64 = 1e-5, elementwise_affine: bool = true, bias: bool = true,
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        let (device, dtype) = (device.unwrap_or_default(), dtype.unwrap_or_default());
        LayerNorm::with_options(normalized_shape, LayerNormOptions { eps, elementwise_affine, bias, device, dtype })
    };
    /// Divides the last dimensions by their root mean square, then applies a learnt scale.
    /// >>> nn.RMSNorm(3)(torch.tensor([[1.0, 2.0, 6.0]]))
    [nn] fn RMSNorm(
        normalized_shape: Ints, eps: Option<f64> = None, elementwise_affine: bool = true,
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        let (device, dtype) = (device.unwrap_or_default(), dtype.unwrap_or_default());
        RMSNorm::with_options(normalized_shape, RMSNormOptions { eps, elementwise_affine, device, dtype })
    };
    /// Gives each group of channels of each sample mean 0 and variance 1, then applies a learnt scale and shift.
    /// >>> nn.GroupNorm(2, 4)(torch.tensor([[1.0, 2.0, 6.0, 0.0]]))
    [nn] fn GroupNorm(
        num_groups: usize, num_channels: usize, eps: f64 = 1e-5, affine: bool = true, device: Option<Device> = None,
        dtype: Option<DType> = None; bias: bool = true
    ) => {
        let (device, dtype) = (device.unwrap_or_default(), dtype.unwrap_or_default());
        GroupNorm::with_options(num_groups, num_channels, GroupNormOptions { eps, affine, bias, device, dtype })
    };
    /// `F.local_response_norm` as a module.
    /// >>> nn.LocalResponseNorm(2)(torch.ones(1, 3, 2)).shape
    [nn] fn LocalResponseNorm(size: usize, alpha: f64 = 1e-4, beta: f64 = 0.75, k: f64 = 1.0) => script_layer!(
        LocalResponseNorm(size, alpha, beta, k),
        |layer, input| {
            local_response_norm(input, layer.get("size")?, [layer.get("alpha")?, layer.get("beta")?, layer.get("k")?])
        },
        |layer| format!("{}, {}", layer.attribute("size").unwrap_or_default(), shown(layer, &["alpha", "beta", "k"]))
    );
}
