//! The convolutions as callers know them.

use super::convolution::Convolution;
use super::window::{Lift, Window, per_axis, with_margins};
use crate::base::{Ints, Result, bail, ensure, named, options};
use crate::dispatch::call;
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::Value;

/// The zeros that a convolution adds around its input. Ints convert into this.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// This many on both sides: one number for all spatial dimensions, or one for each.
    Each(Ints),
    /// None.
    Valid,
    /// As many as give the output the input's size, with the odd one at the end. The stride must be 1.
    Same,
}

impl<T: Into<Ints>> From<T> for Padding {
    fn from(amounts: T) -> Self {
        Self::Each(amounts.into())
    }
}

impl FromValue for Padding {
    fn expected() -> String {
        "an int, a list of ints, \"same\" or \"valid\"".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match value {
            Value::Str(name) if name == "same" => Some(Self::Same),
            Value::Str(name) if name == "valid" => Some(Self::Valid),
            Value::Str(name) => bail!(Argument, "padding must be {}, not {name:?}", Self::expected()),
            _ => Ints::from_value(value)?.map(Self::Each),
        })
    }
}

options! {
    /// The options of [`conv1d`] and [`conv2d`]. Ints are one for all spatial dimensions, or one for each.
    pub struct ConvOptions {
        /// The distance between the kernel's positions.
        stride: Ints = 1.into(),
        /// The zeros around the input.
        padding: Padding = Padding::Valid,
        /// The distance between the kernel's taps.
        dilation: Ints = 1.into(),
        /// The number of blocks of channels that are convolved apart.
        groups: i64 = 1,
    }
}

options! {
    /// The options of [`conv_transpose1d`] and [`conv_transpose2d`], which mirror [`ConvOptions`].
    pub struct ConvTransposeOptions {
        /// The distance in the output between neighbours of the input.
        stride: Ints = 1.into(),
        /// What is cut from both sides of the output.
        padding: Ints = 0.into(),
        /// What is added to the end of the output.
        output_padding: Ints = 0.into(),
        /// The number of blocks of channels that are convolved apart.
        groups: i64 = 1,
        /// The distance between the kernel's taps.
        dilation: Ints = 1.into(),
    }
}

impl ConvOptions {
    /// The window of a kernel of `size` without its padding, and the padding before and after each axis.
    pub(crate) fn geometry(&self, axes: usize, size: &[i64]) -> Result<(Window, [[usize; 2]; 2])> {
        let window = Window::parse(axes, [size, &self.stride, &[0], &self.dilation])?;
        let margins = match &self.padding {
            Padding::Each(amounts) => per_axis("padding", amounts, axes, 0)?.map(|amount| [amount; 2]),
            Padding::Valid => [[0; 2]; 2],
            Padding::Same => {
                ensure!(window.stride == [1, 1], Argument, "padding=\"same\" needs a stride of 1; give it as ints");
                [0, 1].map(|axis| [(window.extent(axis) - 1) / 2, window.extent(axis) / 2])
            }
        };
        Ok((window, margins))
    }
}

pub(crate) fn group_count(groups: i64) -> Result<usize> {
    ensure!(groups > 0, Argument, "groups must be at least 1, not {groups}");
    Ok(usize::try_from(groups).unwrap_or(usize::MAX))
}

fn kernel_size(weight: &Tensor, axes: usize) -> Result<Ints> {
    let shape = weight.shape();
    ensure!(shape.len() == axes + 2, Shape, "the weight must have {} dimensions, not shape {shape}", axes + 2);
    Ok(shape[2..].into())
}

fn run(op: &Convolution, input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    let weight = if weight.dim() == 3 { &weight.unsqueeze(2)? } else { weight };
    match bias {
        Some(bias) => call(op, &[input, weight, bias]),
        None => call(op, &[input, weight]),
    }
}

pub(crate) fn conv(
    axes: usize,
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: &ConvOptions,
) -> Result<Tensor> {
    let (lift, input) = Lift::up(input, axes)?;
    let (window, margins) = options.geometry(axes, &kernel_size(weight, axes)?)?;
    let window = Window { padding: margins.map(|[before, _]| before), ..window };
    let input = with_margins(&input, margins.map(|[before, after]| [0, after - before]))?;
    let op = Convolution { window, groups: group_count(options.groups)?, output_padding: None };
    lift.down(run(&op, &input, weight, bias)?)
}

pub(crate) fn conv_transpose(
    axes: usize,
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: &ConvTransposeOptions,
) -> Result<Tensor> {
    let (lift, input) = Lift::up(input, axes)?;
    let size = kernel_size(weight, axes)?;
    let window = Window::parse(axes, [&size, &options.stride, &options.padding, &options.dilation])?;
    let extra = per_axis("output_padding", &options.output_padding, axes, 0)?;
    let small = (0..2).all(|axis| extra[axis] < window.stride[axis].max(window.dilation[axis]));
    ensure!(small, Argument, "output_padding must be smaller than either the stride or the dilation");
    let op = Convolution { window, groups: group_count(options.groups)?, output_padding: Some(extra) };
    lift.down(run(&op, &input, weight, bias)?)
}

/// Slides filters `[out, in / groups, K]` along `[N, in, L]` or `[in, L]`.
pub fn conv1d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, options: ConvOptions) -> Result<Tensor> {
    named("conv1d", || conv(1, input, weight, bias, &options))
}

/// Slides filters `[out, in / groups, KH, KW]` over `[N, in, H, W]` or `[in, H, W]`.
pub fn conv2d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, options: ConvOptions) -> Result<Tensor> {
    named("conv2d", || conv(2, input, weight, bias, &options))
}

/// The transpose of [`conv1d`], with filters `[in, out / groups, K]`.
pub fn conv_transpose1d(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: ConvTransposeOptions,
) -> Result<Tensor> {
    named("conv_transpose1d", || conv_transpose(1, input, weight, bias, &options))
}

/// The transpose of [`conv2d`], with filters `[in, out / groups, KH, KW]`.
pub fn conv_transpose2d(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: ConvTransposeOptions,
) -> Result<Tensor> {
    named("conv_transpose2d", || conv_transpose(2, input, weight, bias, &options))
}

family! {
    /// Slides filters `[out, in / groups, K]` along `[N, in, L]` or `[in, L]`. `padding` may be "same" or "valid".
    /// >>> F.conv1d(torch.ones(1, 1, 5), torch.ones(1, 1, 3), padding="same")
    [torch, F] fn conv1d(
        input: Tensor, weight: Tensor, bias: Option<Tensor> = None, stride: Ints = 1, padding: Padding = 0,
        dilation: Ints = 1, groups: i64 = 1,
    ) => conv1d(&input, &weight, bias.as_ref(), ConvOptions { stride, padding, dilation, groups });
    /// Slides filters `[out, in / groups, KH, KW]` over `[N, in, H, W]` or `[in, H, W]`.
    /// >>> F.conv2d(torch.ones(1, 1, 4, 4), torch.ones(1, 1, 3, 3), stride=2, padding=1)
    [torch, F] fn conv2d(
        input: Tensor, weight: Tensor, bias: Option<Tensor> = None, stride: Ints = 1, padding: Padding = 0,
        dilation: Ints = 1, groups: i64 = 1,
    ) => conv2d(&input, &weight, bias.as_ref(), ConvOptions { stride, padding, dilation, groups });
    /// The transpose of `conv1d`, with filters `[in, out / groups, K]`.
    /// >>> F.conv_transpose1d(torch.ones(1, 1, 3), torch.ones(1, 1, 3), stride=2)
    [torch, F] fn conv_transpose1d(
        input: Tensor, weight: Tensor, bias: Option<Tensor> = None, stride: Ints = 1, padding: Ints = 0,
        output_padding: Ints = 0, groups: i64 = 1, dilation: Ints = 1,
    ) => conv_transpose1d(
        &input, &weight, bias.as_ref(), ConvTransposeOptions { stride, padding, output_padding, groups, dilation },
    );
    /// The transpose of `conv2d`, with filters `[in, out / groups, KH, KW]`.
    /// >>> F.conv_transpose2d(torch.ones(1, 1, 2, 2), torch.ones(1, 1, 3, 3), stride=2)
    [torch, F] fn conv_transpose2d(
        input: Tensor, weight: Tensor, bias: Option<Tensor> = None, stride: Ints = 1, padding: Ints = 0,
        output_padding: Ints = 0, groups: i64 = 1, dilation: Ints = 1,
    ) => conv_transpose2d(
        &input, &weight, bias.as_ref(), ConvTransposeOptions { stride, padding, output_padding, groups, dilation },
    );
}
