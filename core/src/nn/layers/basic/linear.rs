//! The fully connected layer.

use crate::base::{DType, Device, Result, ensure, options};
use crate::nn::layers::builtin::{layer, script_layer, shown};
use crate::nn::{Module, parameter};
use crate::ops::linalg::compound::bilinear;
use crate::ops::{TensorOptions, linear, zeros};
use crate::signature::family;
use crate::tensor::Tensor;

layer! {
    /// `input @ weight.T + bias`, with PyTorch's initial values.
    pub struct Linear;
    forward: |layer, input| linear(input, &layer.tensor("weight")?, layer.get::<Option<Tensor>>("bias")?.as_ref());
    extra_repr: |layer| {
        let has_bias = crate::Value::from(layer.tensor("bias").is_ok());
        format!("{}, bias={has_bias}", shown(layer, &["in_features", "out_features"]))
    };
}

options! {
    /// The options of [`Linear`].
    pub struct LinearOptions {
        /// Whether the layer has a bias.
        bias: bool = true,
        /// Where the parameters are.
        device: Device = Device::CPU,
        /// The parameters' dtype.
        dtype: DType = DType::Float32,
    }
}

impl Linear {
    /// A float32 layer on the CPU, with a bias.
    pub fn new(in_features: usize, out_features: usize) -> Result<Self> {
        Self::with_options(in_features, out_features, LinearOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(in_features: usize, out_features: usize, options: LinearOptions) -> Result<Self> {
        let layer = Self::KIND.create(&[("in_features", in_features.into()), ("out_features", out_features.into())])?;
        let bound = if in_features > 0 { (in_features as f64).sqrt().recip() } else { 0.0 };
        let place = TensorOptions::from(options.device).dtype(options.dtype);
        let drawn = |size: &[usize]| parameter(&zeros(size, place.clone())?.uniform_(-bound, bound)?);
        layer.register_parameter("weight", drawn(&[out_features, in_features])?)?;
        layer.register_parameter("bias", options.bias.then(|| drawn(&[out_features])).transpose()?)?;
        Ok(Self(layer))
    }
}

fn describe_bilinear(layer: &Module) -> String {
    let has_bias = crate::Value::from(layer.tensor("bias").is_ok());
    format!("{}, bias={has_bias}", shown(layer, &["in1_features", "in2_features", "out_features"]))
}

family! {
    /// A fully connected layer: `input @ weight.T + bias`.
    /// >>> nn.Linear(3, 2)(torch.ones(4, 3)).shape
    [nn] fn Linear(
        in_features: usize, out_features: usize, bias: bool = true, device: Option<Device> = None,
        dtype: Option<DType> = None,
    ) => {
        let options = LinearOptions { bias, device: device.unwrap_or_default(), dtype: dtype.unwrap_or_default() };
        Linear::with_options(in_features, out_features, options)
    };
    /// `F.bilinear` with a trained weight and bias.
    /// >>> nn.Bilinear(2, 3, 4)(torch.ones(5, 2), torch.ones(5, 3)).shape
    [nn] fn Bilinear(
        in1_features: usize, in2_features: usize, out_features: usize, bias: bool = true,
        device: Option<Device> = None, dtype: Option<DType> = None,
    ) => {
        ensure!(in1_features > 0, Argument, "in1_features must be at least 1");
        let layer = script_layer!(Bilinear(in1_features, in2_features, out_features), |layer, input1, input2| {
            bilinear(input1, input2, &layer.tensor("weight")?, layer.get("bias")?)
        }, describe_bilinear)?;
        let bound = (in1_features as f64).sqrt().recip();
        let place = TensorOptions::from(device.unwrap_or_default()).dtype(dtype.unwrap_or_default());
        let drawn = |size: &[usize]| parameter(&zeros(size, place.clone())?.uniform_(-bound, bound)?);
        layer.register_parameter("weight", drawn(&[out_features, in1_features, in2_features])?)?;
        layer.register_parameter("bias", bias.then(|| drawn(&[out_features])).transpose()?)?;
        layer
    };
}
