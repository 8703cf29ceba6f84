//! Layers that pool over sliding windows.

use super::settings::{as_given, for_each_axis, shown_tuples};
use crate::base::{Ints, Result};
use crate::nn::Module;
use crate::nn::layers::builtin::{Builtin, layer};
use crate::nn::layers::spelled::{Spelled, as_spelled};
use crate::ops::image::pool_functions::with_indices_if;
use crate::ops::{self, AvgPoolOptions, MaxPoolOptions};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

/// The settings of sliding windows, each as `keep` gives it. The stride defaults to the kernel size.
fn sliding(kind: &'static Builtin, [size, stride, padding]: [&[i64]; 3], keep: fn(&[i64]) -> Value) -> Result<Module> {
    let stride = if stride.is_empty() { size } else { stride };
    kind.create(&[("kernel_size", keep(size)), ("stride", keep(stride)), ("padding", keep(padding))])
}

/// Has a max pool give the positions of its results too, if they are `wanted`.
pub(super) fn returning_indices(layer: impl Into<Module>, wanted: bool) -> Result<Module> {
    let layer = layer.into();
    layer.set_attribute("return_indices", wanted)?;
    Ok(layer)
}

type Indexed = Result<(Tensor, Tensor)>;

fn max_pool(layer: &Module, input: &Tensor, pool: fn(&Tensor, Ints, MaxPoolOptions) -> Indexed) -> Result<Value> {
    let (stride, padding, dilation) = (layer.get("stride")?, layer.get("padding")?, layer.get("dilation")?);
    let options = MaxPoolOptions { stride, padding, dilation, ceil_mode: layer.get("ceil_mode")? };
    Ok(with_indices_if(layer.get("return_indices")?, pool(input, layer.get("kernel_size")?, options)?))
}

fn describe_max_pool(layer: &Module) -> String {
    shown_tuples(layer, &["kernel_size", "stride", "padding", "dilation", "ceil_mode"])
}

fn create_max_pool(kind: &'static Builtin, size: &[i64], options: &MaxPoolOptions) -> Result<Module> {
    let layer = sliding(kind, [size, &options.stride, &options.padding], as_given)?;
    layer.set_attribute("dilation", as_given(&options.dilation))?;
    layer.set_attribute("ceil_mode", options.ceil_mode)?;
    returning_indices(layer, false)
}

fn averaging(layer: &Module) -> Result<AvgPoolOptions> {
    Ok(AvgPoolOptions {
        stride: layer.get("stride")?,
        padding: layer.get("padding")?,
        ceil_mode: layer.get("ceil_mode")?,
        count_include_pad: layer.get("count_include_pad")?,
        divisor_override: layer.get("divisor_override")?,
    })
}

fn create_avg_pool(
    kind: &'static Builtin,
    size: &[i64],
    options: &AvgPoolOptions,
    keep: fn(&[i64]) -> Value,
) -> Result<Module> {
    let layer = sliding(kind, [size, &options.stride, &options.padding], keep)?;
    layer.set_attribute("ceil_mode", options.ceil_mode)?;
    layer.set_attribute("count_include_pad", options.count_include_pad)?;
    layer.set_attribute("divisor_override", options.divisor_override)?;
    Ok(layer)
}

layer! {
    /// Takes the largest element of each window. Set its attribute `return_indices` for their positions too.
    pub struct MaxPool1d;
    forward: |layer, input| max_pool(layer, input, ops::max_pool1d_with_indices);
    extra_repr: describe_max_pool;
}

impl MaxPool1d {
    /// A layer whose windows lie side by side.
    pub fn new(kernel_size: impl Into<Ints>) -> Result<Self> {
        Self::with_options(kernel_size, MaxPoolOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(kernel_size: impl Into<Ints>, options: MaxPoolOptions) -> Result<Self> {
        create_max_pool(Self::KIND, &kernel_size.into(), &options).map(Self)
    }
}

layer! {
    /// Takes the mean of each window.
    pub struct AvgPool1d;
    forward: |layer, input| ops::avg_pool1d(input, layer.get::<Ints>("kernel_size")?, averaging(layer)?);
    extra_repr: |layer| shown_tuples(layer, &["kernel_size", "stride", "padding"]);
}

impl AvgPool1d {
    /// A layer whose windows lie side by side.
    pub fn new(kernel_size: impl Into<Ints>) -> Result<Self> {
        Self::with_options(kernel_size, AvgPoolOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(kernel_size: impl Into<Ints>, options: AvgPoolOptions) -> Result<Self> {
        create_avg_pool(Self::KIND, &kernel_size.into(), &options, |ints| for_each_axis(ints, 1)).map(Self)
    }
}

layer! {
    /// Takes the largest element of each window. Set its attribute `return_indices` for their positions too.
    pub struct MaxPool2d;
    forward: |layer, input| max_pool(layer, input, ops::max_pool2d_with_indices);
    extra_repr: describe_max_pool;
}

impl MaxPool2d {
    /// A layer whose windows lie side by side.
    pub fn new(kernel_size: impl Into<Ints>) -> Result<Self> {
        Self::with_options(kernel_size, MaxPoolOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(kernel_size: impl Into<Ints>, options: MaxPoolOptions) -> Result<Self> {
        create_max_pool(Self::KIND, &kernel_size.into(), &options).map(Self)
    }
}

layer! {
    /// Takes the mean of each window.
    pub struct AvgPool2d;
    forward: |layer, input| ops::avg_pool2d(input, layer.get::<Ints>("kernel_size")?, averaging(layer)?);
    extra_repr: |layer| shown_tuples(layer, &["kernel_size", "stride", "padding"]);
}

impl AvgPool2d {
    /// A layer whose windows lie side by side.
    pub fn new(kernel_size: impl Into<Ints>) -> Result<Self> {
        Self::with_options(kernel_size, AvgPoolOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(kernel_size: impl Into<Ints>, options: AvgPoolOptions) -> Result<Self> {
        create_avg_pool(Self::KIND, &kernel_size.into(), &options, as_given).map(Self)
    }
}

layer! {
    /// Takes the largest element of each window. Set its attribute `return_indices` for their positions too.
    pub struct MaxPool3d;
    forward: |layer, input| max_pool(layer, input, ops::max_pool3d_with_indices);
    extra_repr: describe_max_pool;
}

impl MaxPool3d {
    /// A layer whose windows lie side by side.
    pub fn new(kernel_size: impl Into<Ints>) -> Result<Self> {
        Self::with_options(kernel_size, MaxPoolOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(kernel_size: impl Into<Ints>, options: MaxPoolOptions) -> Result<Self> {
        create_max_pool(Self::KIND, &kernel_size.into(), &options).map(Self)
    }
}

layer! {
    /// Takes the mean of each window.
    pub struct AvgPool3d;
    forward: |layer, input| ops::avg_pool3d(input, layer.get::<Ints>("kernel_size")?, averaging(layer)?);
    extra_repr: |layer| shown_tuples(layer, &["kernel_size", "stride", "padding"]);
}

impl AvgPool3d {
    /// A layer whose windows lie side by side.
    pub fn new(kernel_size: impl Into<Ints>) -> Result<Self> {
        Self::with_options(kernel_size, AvgPoolOptions::default())
    }

    /// A layer with the given options.
    pub fn with_options(kernel_size: impl Into<Ints>, options: AvgPoolOptions) -> Result<Self> {
        create_avg_pool(Self::KIND, &kernel_size.into(), &options, as_given).map(Self)
    }
}

family! {
    /// Takes the largest element of each window of `[N, C, L]`.
    /// >>> nn.MaxPool1d(2)(torch.arange(6.0).view(1, 6))
    [nn] fn MaxPool1d(
        kernel_size: Spelled<Ints>, stride: Spelled<Option<Ints>> = None, padding: Spelled<Ints> = 0,
        dilation: Spelled<Ints> = 1, return_indices: bool = false, ceil_mode: bool = false,
    ) => as_spelled!(kernel_size, stride, padding, dilation => {
        let options = MaxPoolOptions { stride: stride.unwrap_or_default(), padding, dilation, ceil_mode };
        returning_indices(MaxPool1d::with_options(kernel_size, options)?, return_indices)
    });
    /// Takes the mean of each window of `[N, C, L]`.
    /// >>> nn.AvgPool1d(2)(torch.arange(6.0).view(1, 6))
    [nn] fn AvgPool1d(
        kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, ceil_mode: bool = false,
        count_include_pad: bool = true,
    ) => AvgPool1d::with_options(kernel_size, AvgPoolOptions {
        stride: stride.unwrap_or_default(), padding, ceil_mode, count_include_pad, divisor_override: None,
    });
    /// Takes the largest element of each window of `[N, C, H, W]`.
    /// >>> nn.MaxPool2d(2)(torch.arange(8.0).view(1, 2, 4))
    [nn] fn MaxPool2d(
        kernel_size: Spelled<Ints>, stride: Spelled<Option<Ints>> = None, padding: Spelled<Ints> = 0,
        dilation: Spelled<Ints> = 1, return_indices: bool = false, ceil_mode: bool = false,
    ) => as_spelled!(kernel_size, stride, padding, dilation => {
        let options = MaxPoolOptions { stride: stride.unwrap_or_default(), padding, dilation, ceil_mode };
        returning_indices(MaxPool2d::with_options(kernel_size, options)?, return_indices)
    });
    /// Takes the mean of each window of `[N, C, H, W]`.
    /// >>> nn.AvgPool2d(2)(torch.arange(8.0).view(1, 2, 4))
    [nn] fn AvgPool2d(
        kernel_size: Spelled<Ints>, stride: Spelled<Option<Ints>> = None, padding: Spelled<Ints> = 0,
        ceil_mode: bool = false, count_include_pad: bool = true, divisor_override: Option<i64> = None,
    ) => as_spelled!(kernel_size, stride, padding => AvgPool2d::with_options(kernel_size, AvgPoolOptions {
        stride: stride.unwrap_or_default(), padding, ceil_mode, count_include_pad, divisor_override,
    }));
    /// Takes the largest element of each window of `[N, C, D, H, W]`.
    /// >>> nn.MaxPool3d(2)(torch.arange(8.0).view(1, 2, 2, 2))
    [nn] fn MaxPool3d(
        kernel_size: Spelled<Ints>, stride: Spelled<Option<Ints>> = None, padding: Spelled<Ints> = 0,
        dilation: Spelled<Ints> = 1, return_indices: bool = false, ceil_mode: bool = false,
    ) => as_spelled!(kernel_size, stride, padding, dilation => {
        let options = MaxPoolOptions { stride: stride.unwrap_or_default(), padding, dilation, ceil_mode };
        returning_indices(MaxPool3d::with_options(kernel_size, options)?, return_indices)
    });
    /// Takes the mean of each window of `[N, C, D, H, W]`.
    /// >>> nn.AvgPool3d(2)(torch.arange(8.0).view(1, 2, 2, 2))
    [nn] fn AvgPool3d(
        kernel_size: Spelled<Ints>, stride: Spelled<Option<Ints>> = None, padding: Spelled<Ints> = 0,
        ceil_mode: bool = false, count_include_pad: bool = true, divisor_override: Option<i64> = None,
    ) => as_spelled!(kernel_size, stride, padding => AvgPool3d::with_options(kernel_size, AvgPoolOptions {
        stride: stride.unwrap_or_default(), padding, ceil_mode, count_include_pad, divisor_override,
    }));
}
