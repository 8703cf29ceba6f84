//! Layers that pool to a given size.

use super::pool::returning_indices;
use super::settings::{as_given, shown_tuples};
use crate::base::{Ints, Result};
use crate::nn::Module;
use crate::nn::layers::builtin::{Builtin, layer, script_layer};
use crate::nn::layers::spelled::{Spelled, as_spelled};
use crate::ops;
use crate::ops::image::pool_functions::{OutputSize, with_indices_if};
use crate::ops::image::volume_pool::{adaptive_avg_pool3d, adaptive_max_pool3d};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

fn sized(kind: &'static Builtin, size: Value) -> Result<Module> {
    kind.create(&[("output_size", size)])
}

fn max_pool(kind: &'static Builtin, size: Value, return_indices: bool) -> Result<Module> {
    returning_indices(sized(kind, size)?, return_indices)
}

fn output_size(layer: &Module, input: &Tensor) -> Result<Ints> {
    layer.get::<OutputSize>("output_size")?.of(input)
}

layer! {
    /// Pools to a given size by taking maxima. Set its attribute `return_indices` for their positions too.
    pub struct AdaptiveMaxPool1d;
    forward: |layer, input| {
        let results = ops::adaptive_max_pool1d_with_indices(input, output_size(layer, input)?)?;
        with_indices_if(layer.get("return_indices")?, results)
    };
    extra_repr: |layer| shown_tuples(layer, &["output_size"]);
}

impl AdaptiveMaxPool1d {
    /// A layer with one `output_size` for all spatial dimensions, or one for each.
    pub fn new(output_size: impl Into<Ints>) -> Result<Self> {
        max_pool(Self::KIND, as_given(&output_size.into()), false).map(Self)
    }
}

layer! {
    /// Pools to a given size by taking means.
    pub struct AdaptiveAvgPool1d;
    forward: |layer, input| ops::adaptive_avg_pool1d(input, output_size(layer, input)?);
    extra_repr: |layer| shown_tuples(layer, &["output_size"]);
}

impl AdaptiveAvgPool1d {
    /// A layer with one `output_size` for all spatial dimensions, or one for each.
    pub fn new(output_size: impl Into<Ints>) -> Result<Self> {
        sized(Self::KIND, as_given(&output_size.into())).map(Self)
    }
}

layer! {
    /// Pools to a given size by taking maxima. Set its attribute `return_indices` for their positions too.
    pub struct AdaptiveMaxPool2d;
    forward: |layer, input| {
        let results = ops::adaptive_max_pool2d_with_indices(input, output_size(layer, input)?)?;
        with_indices_if(layer.get("return_indices")?, results)
    };
    extra_repr: |layer| shown_tuples(layer, &["output_size"]);
}

impl AdaptiveMaxPool2d {
    /// A layer with one `output_size` for all spatial dimensions, or one for each.
    pub fn new(output_size: impl Into<Ints>) -> Result<Self> {
        max_pool(Self::KIND, as_given(&output_size.into()), false).map(Self)
    }
}

layer! {
    /// Pools to a given size by taking means.
    pub struct AdaptiveAvgPool2d;
    forward: |layer, input| ops::adaptive_avg_pool2d(input, output_size(layer, input)?);
    extra_repr: |layer| shown_tuples(layer, &["output_size"]);
}

impl AdaptiveAvgPool2d {
    /// A layer with one `output_size` for all spatial dimensions, or one for each.
    pub fn new(output_size: impl Into<Ints>) -> Result<Self> {
        sized(Self::KIND, as_given(&output_size.into())).map(Self)
    }
}

family! {
    /// Pools `[N, C, L]` to `output_size` by taking maxima.
    /// >>> nn.AdaptiveMaxPool1d(2)(torch.arange(6.0).view(1, 6))
    [nn] fn AdaptiveMaxPool1d(output_size: Spelled<OutputSize>, return_indices: bool = false)
        => as_spelled!(output_size => max_pool(AdaptiveMaxPool1d::KIND, as_given(&output_size.0), return_indices));
    /// Pools `[N, C, L]` to `output_size` by taking means.
    /// >>> nn.AdaptiveAvgPool1d(2)(torch.arange(6.0).view(1, 6))
    [nn] fn AdaptiveAvgPool1d(output_size: Spelled<OutputSize>)
        => as_spelled!(output_size => sized(AdaptiveAvgPool1d::KIND, as_given(&output_size.0)));
    /// Pools `[N, C, H, W]` to `output_size` by taking maxima.
    /// >>> nn.AdaptiveMaxPool2d(2)(torch.arange(8.0).view(1, 2, 4))
    [nn] fn AdaptiveMaxPool2d(output_size: Spelled<OutputSize>, return_indices: bool = false)
        => as_spelled!(output_size => max_pool(AdaptiveMaxPool2d::KIND, as_given(&output_size.0), return_indices));
    /// Pools `[N, C, H, W]` to `output_size` by taking means.
    /// >>> nn.AdaptiveAvgPool2d(2)(torch.arange(8.0).view(1, 2, 4))
    [nn] fn AdaptiveAvgPool2d(output_size: Spelled<OutputSize>)
        => as_spelled!(output_size => sized(AdaptiveAvgPool2d::KIND, as_given(&output_size.0)));
    /// Pools `[N, C, D, H, W]` to `output_size` by taking maxima.
    /// >>> nn.AdaptiveMaxPool3d(1)(torch.arange(8.0).view(1, 2, 2, 2))
    [nn] fn AdaptiveMaxPool3d(
        output_size: Spelled<OutputSize>, return_indices: bool = false,
    ) => as_spelled!(output_size => {
        let output_size = as_given(&output_size.0);
        script_layer!(AdaptiveMaxPool3d(output_size, return_indices), |layer, input| {
            with_indices_if(layer.get("return_indices")?, adaptive_max_pool3d(input, &layer.get("output_size")?)?)
        }, |layer| shown_tuples(layer, &["output_size"]))
    });
    /// Pools `[N, C, D, H, W]` to `output_size` by taking means.
    /// >>> nn.AdaptiveAvgPool3d(1)(torch.arange(8.0).view(1, 2, 2, 2))
    [nn] fn AdaptiveAvgPool3d(output_size: Spelled<OutputSize>) => as_spelled!(output_size => {
        let output_size = as_given(&output_size.0);
        script_layer!(AdaptiveAvgPool3d(output_size), |layer, input| {
            adaptive_avg_pool3d(input, &layer.get("output_size")?)
        }, |layer| shown_tuples(layer, &["output_size"]))
    });
}
