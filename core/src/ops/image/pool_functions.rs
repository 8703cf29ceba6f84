//! The pools as callers know them.

use super::average::Average;
use super::max_pool::MaxPool;
use super::resample::Resample;
use super::window::{Adaptive, Lift, Sliding, Window, per_axis, require_filled};
use crate::base::{DType, Ints, Result, ensure, named, options};
use crate::dispatch::{call, call_many};
use crate::ops::operand::require_float;
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::Value;

options! {
    /// The options of [`max_pool1d`] and [`max_pool2d`]. Ints are one for all spatial dimensions, or one for each.
    pub struct MaxPoolOptions {
        /// The distance between windows; the kernel size if empty.
        stride: Ints = Ints::default(),
        /// How far windows reach past both ends, at most half the kernel size.
        padding: Ints = 0.into(),
        /// The distance between a window's elements.
        dilation: Ints = 1.into(),
        /// Whether a last, incomplete window is kept.
        ceil_mode: bool = false,
    }
}

options! {
    /// The options of [`avg_pool1d`] and [`avg_pool2d`]. Ints are one for all spatial dimensions, or one for each.
    pub struct AvgPoolOptions {
        /// The distance between windows; the kernel size if empty.
        stride: Ints = Ints::default(),
        /// The zeros at both ends, at most half the kernel size.
        padding: Ints = 0.into(),
        /// Whether a last, incomplete window is kept.
        ceil_mode: bool = false,
        /// Whether padding counts towards a window's size.
        count_include_pad: bool = true,
        /// What every sum is divided by, if not by its window's size.
        divisor_override: Option<i64> = None,
    }
}

fn sliding(axes: usize, [size, stride, padding, dilation]: [&[i64]; 4], ceil_mode: bool) -> Result<Sliding> {
    let window = Window::parse(axes, [size, if stride.is_empty() { size } else { stride }, padding, dilation])?;
    let overlaps = (0..2).all(|axis| window.padding[axis] <= window.size[axis] / 2);
    ensure!(overlaps, Argument, "padding {padding:?} is more than half the kernel size {size:?}");
    Ok(Sliding { window, ceil_mode })
}

fn max_pool(axes: usize, input: &Tensor, size: &[i64], options: &MaxPoolOptions) -> Result<(Tensor, Tensor)> {
    let (lift, input) = Lift::up(input, axes)?;
    require_filled(&input, 1)?;
    ensure!(input.dtype() != DType::Bool, DType, "it is not defined for bool tensors; convert with float()");
    let windows = sliding(axes, [size, &options.stride, &options.padding, &options.dilation], options.ceil_mode)?;
    let [values, indices] = call_many(&MaxPool(windows), &[&input])?;
    Ok((lift.down(values)?, lift.down(indices)?))
}

fn avg_pool(axes: usize, input: &Tensor, size: &[i64], options: &AvgPoolOptions) -> Result<Tensor> {
    let (lift, input) = Lift::up(input, axes)?;
    require_filled(&input, 1)?;
    ensure!(options.divisor_override != Some(0), Argument, "divisor_override cannot be 0");
    let average = Average {
        sliding: sliding(axes, [size, &options.stride, &options.padding, &[1]], options.ceil_mode)?,
        count_include_pad: options.count_include_pad,
        divisor: options.divisor_override,
    };
    lift.down(if input.dtype() == DType::Int64 {
        average.of_integers(&input)
    } else {
        call(&Resample(average), &[&input])
    }?)
}

fn adaptive(axes: usize, input: &Tensor, size: &[i64]) -> Result<(Lift, Tensor, Adaptive)> {
    let (lift, input) = Lift::up(input, axes)?;
    require_filled(&input, 2)?;
    require_float(input.dtype())?;
    let [height, width] = per_axis("output_size", size, axes, 0)?;
    Ok((lift, input, Adaptive { size: [if axes == 1 { 1 } else { height }, width] }))
}

fn adaptive_avg_pool(axes: usize, input: &Tensor, size: &[i64]) -> Result<Tensor> {
    let (lift, input, windows) = adaptive(axes, input, size)?;
    lift.down(if windows.size == [1, 1] { input.mean_dim([2, 3], true) } else { call(&Resample(windows), &[&input]) }?)
}

fn adaptive_max_pool(axes: usize, input: &Tensor, size: &[i64]) -> Result<(Tensor, Tensor)> {
    let (lift, input, windows) = adaptive(axes, input, size)?;
    let [values, indices] = call_many(&MaxPool(windows), &[&input])?;
    Ok((lift.down(values)?, lift.down(indices)?))
}

/// The largest element of each window of `[N, C, L]` or `[C, L]`.
pub fn max_pool1d(input: &Tensor, kernel_size: impl Into<Ints>, options: MaxPoolOptions) -> Result<Tensor> {
    Ok(max_pool1d_with_indices(input, kernel_size, options)?.0)
}

/// [`max_pool1d`], and the position of each result within its channel.
pub fn max_pool1d_with_indices(
    input: &Tensor,
    kernel_size: impl Into<Ints>,
    options: MaxPoolOptions,
) -> Result<(Tensor, Tensor)> {
    named("max_pool1d", || max_pool(1, input, &kernel_size.into(), &options))
}

/// The mean of each window of `[N, C, L]` or `[C, L]`.
pub fn avg_pool1d(input: &Tensor, kernel_size: impl Into<Ints>, options: AvgPoolOptions) -> Result<Tensor> {
    named("avg_pool1d", || avg_pool(1, input, &kernel_size.into(), &options))
}

/// Pools `[N, C, L]` or `[C, L]` to `output_size` by taking maxima.
pub fn adaptive_max_pool1d(input: &Tensor, output_size: impl Into<Ints>) -> Result<Tensor> {
    Ok(adaptive_max_pool1d_with_indices(input, output_size)?.0)
}

/// [`adaptive_max_pool1d`], and the position of each result within its channel.
pub fn adaptive_max_pool1d_with_indices(input: &Tensor, output_size: impl Into<Ints>) -> Result<(Tensor, Tensor)> {
    named("adaptive_max_pool1d", || adaptive_max_pool(1, input, &output_size.into()))
}

/// Pools `[N, C, L]` or `[C, L]` to `output_size` by taking means.
pub fn adaptive_avg_pool1d(input: &Tensor, output_size: impl Into<Ints>) -> Result<Tensor> {
    named("adaptive_avg_pool1d", || adaptive_avg_pool(1, input, &output_size.into()))
}

/// The largest element of each window of `[N, C, H, W]` or `[C, H, W]`.
pub fn max_pool2d(input: &Tensor, kernel_size: impl Into<Ints>, options: MaxPoolOptions) -> Result<Tensor> {
    Ok(max_pool2d_with_indices(input, kernel_size, options)?.0)
}

/// [`max_pool2d`], and the position of each result within its channel.
pub fn max_pool2d_with_indices(
    input: &Tensor,
    kernel_size: impl Into<Ints>,
    options: MaxPoolOptions,
) -> Result<(Tensor, Tensor)> {
    named("max_pool2d", || max_pool(2, input, &kernel_size.into(), &options))
}

/// The mean of each window of `[N, C, H, W]` or `[C, H, W]`.
pub fn avg_pool2d(input: &Tensor, kernel_size: impl Into<Ints>, options: AvgPoolOptions) -> Result<Tensor> {
    named("avg_pool2d", || avg_pool(2, input, &kernel_size.into(), &options))
}

/// Pools `[N, C, H, W]` or `[C, H, W]` to `output_size` by taking maxima.
pub fn adaptive_max_pool2d(input: &Tensor, output_size: impl Into<Ints>) -> Result<Tensor> {
    Ok(adaptive_max_pool2d_with_indices(input, output_size)?.0)
}

/// [`adaptive_max_pool2d`], and the position of each result within its channel.
pub fn adaptive_max_pool2d_with_indices(input: &Tensor, output_size: impl Into<Ints>) -> Result<(Tensor, Tensor)> {
    named("adaptive_max_pool2d", || adaptive_max_pool(2, input, &output_size.into()))
}

/// Pools `[N, C, H, W]` or `[C, H, W]` to `output_size` by taking means.
pub fn adaptive_avg_pool2d(input: &Tensor, output_size: impl Into<Ints>) -> Result<Tensor> {
    named("adaptive_avg_pool2d", || adaptive_avg_pool(2, input, &output_size.into()))
}

/// The `output_size` of an adaptive pool in a script, where `None` keeps a dimension's size.
pub(crate) struct OutputSize(pub(crate) Vec<Option<i64>>);

impl FromValue for OutputSize {
    fn expected() -> String {
        "an int, or a list of ints and None".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Vec::from_value(value)?.or(i64::from_value(value)?.map(|size| vec![Some(size)])).map(Self))
    }
}

impl OutputSize {
    pub(crate) fn of(&self, input: &Tensor) -> Result<Ints> {
        let size = |(dim, size): (i64, &Option<i64>)| size.map_or_else(|| Ok(input.size(dim)? as i64), Ok);
        (-(self.0.len() as i64)..).zip(&self.0).map(size).collect()
    }
}

/// The maxima, with their positions if those are wanted.
pub(crate) fn with_indices_if(wanted: bool, (values, indices): (Tensor, Tensor)) -> Value {
    if wanted { (values, indices).into() } else { values.into() }
}

family! {
    /// The largest element of each window of `[N, C, L]` or `[C, L]`.
    /// >>> F.max_pool1d(torch.tensor([[1.0, 3.0, 2.0, 0.0]]), 2, return_indices=True)
    [torch, F] fn max_pool1d(
        input: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, dilation: Ints = 1,
        ceil_mode: bool = false, return_indices: bool = false,
    ) => {
        let options = MaxPoolOptions { stride: stride.unwrap_or_default(), padding, dilation, ceil_mode };
        with_indices_if(return_indices, max_pool1d_with_indices(&input, kernel_size, options)?)
    };
    /// The largest element of each window of `[N, C, H, W]` or `[C, H, W]`.
    /// >>> F.max_pool2d(torch.arange(16.0).view(1, 4, 4), 2)
    [torch, F] fn max_pool2d(
        input: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, dilation: Ints = 1,
        ceil_mode: bool = false, return_indices: bool = false,
    ) => {
        let options = MaxPoolOptions { stride: stride.unwrap_or_default(), padding, dilation, ceil_mode };
        with_indices_if(return_indices, max_pool2d_with_indices(&input, kernel_size, options)?)
    };
    /// The mean of each window of `[N, C, L]` or `[C, L]`.
    /// >>> F.avg_pool1d(torch.tensor([[1.0, 3.0, 2.0, 0.0]]), 2)
    [torch, F] fn avg_pool1d(
        input: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, ceil_mode: bool = false,
        count_include_pad: bool = true,
    ) => {
        let options = AvgPoolOptions { stride: stride.unwrap_or_default(), padding, ..Default::default() };
        avg_pool1d(&input, kernel_size, AvgPoolOptions { ceil_mode, count_include_pad, ..options })
    };
    /// The mean of each window of `[N, C, H, W]` or `[C, H, W]`.
    /// >>> F.avg_pool2d(torch.arange(16.0).view(1, 4, 4), 2)
    [F] fn avg_pool2d(
        input: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, ceil_mode: bool = false,
        count_include_pad: bool = true, divisor_override: Option<i64> = None,
    ) => {
        let stride = stride.unwrap_or_default();
        let options = AvgPoolOptions { stride, padding, ceil_mode, count_include_pad, divisor_override };
        avg_pool2d(&input, kernel_size, options)
    };
    /// Pools the last dimension to `output_size` by taking means.
    /// >>> F.adaptive_avg_pool1d(torch.arange(5.0).view(1, 5), 2)
    [torch, F] fn adaptive_avg_pool1d(input: Tensor, output_size: Ints) => adaptive_avg_pool1d(&input, output_size);
    /// Pools the last two dimensions to `output_size` by taking means. `None` keeps a size.
    /// >>> F.adaptive_avg_pool2d(torch.arange(6.0).view(1, 2, 3), (None, 1))
    [F] fn adaptive_avg_pool2d(input: Tensor, output_size: OutputSize)
        => adaptive_avg_pool2d(&input, output_size.of(&input)?);
    /// Pools the last dimension to `output_size` by taking maxima.
    /// >>> F.adaptive_max_pool1d(torch.arange(5.0).view(1, 5), 2)
    [F] fn adaptive_max_pool1d(input: Tensor, output_size: Ints, return_indices: bool = false)
        => with_indices_if(return_indices, adaptive_max_pool1d_with_indices(&input, output_size)?);
    /// Pools the last two dimensions to `output_size` by taking maxima. `None` keeps a size.
    /// >>> F.adaptive_max_pool2d(torch.arange(6.0).view(1, 2, 3), 1)
    [F] fn adaptive_max_pool2d(input: Tensor, output_size: OutputSize, return_indices: bool = false)
        => with_indices_if(return_indices, adaptive_max_pool2d_with_indices(&input, output_size.of(&input)?)?);
}
