//! Convolutions of volumes. Off a card, each is one convolution of planes, whose channels hold the kernel's taps in depth.

use super::conv_functions::{ConvOptions, ConvTransposeOptions, Padding, conv, conv_transpose};
use super::volume::{batched, split, unbatched};
use super::whole::{Composite, Whole, WholeBackward, whole};
use super::window::{Window, per_axis};
use crate::base::{Ints, Result, ensure, named};
use crate::dispatch::autocast;
use crate::ops::{PadMode, arange, pad};
use crate::signature::family;
use crate::tensor::Tensor;

/// A kernel along one spatial dimension.
#[derive(Clone, Copy)]
pub(crate) struct KernelAxis {
    pub(crate) size: usize,
    pub(crate) stride: usize,
    pub(crate) extent: usize,
    /// The padding before and after.
    pub(crate) margins: [usize; 2],
}

impl ConvOptions {
    /// The options of the depth, and those of the plane.
    fn split(&self) -> Result<[Self; 2]> {
        let (stride, dilation) = (split("stride", &self.stride)?, split("dilation", &self.dilation)?);
        let padding = match &self.padding {
            Padding::Each(amounts) => split("padding", amounts)?.map(Padding::Each),
            named => [named.clone(), named.clone()],
        };
        Ok([0, 1].map(|part| Self {
            stride: stride[part].clone(),
            padding: padding[part].clone(),
            dilation: dilation[part].clone(),
            groups: self.groups,
        }))
    }

    /// A kernel of `size` along each of one to three `axes`.
    pub(crate) fn kernel_axes(&self, axes: usize, size: &[i64]) -> Result<Vec<KernelAxis>> {
        if axes == 3 {
            let ([depth, plane], sizes) = (self.split()?, split("the kernel size", size)?);
            return Ok([depth.kernel_axes(1, &sizes[0])?, plane.kernel_axes(2, &sizes[1])?].concat());
        }
        let (window, margins) = self.geometry(axes, size)?;
        let along = |axis: usize| KernelAxis {
            size: window.size[axis],
            stride: window.stride[axis],
            extent: window.extent(axis),
            margins: margins[axis],
        };
        Ok((2 - axes..2).map(along).collect())
    }
}

fn kernel_depth(weight: &Tensor) -> Result<Ints> {
    ensure!(weight.dim() == 5, Shape, "the weight must have 5 dimensions, not shape {}", weight.shape());
    Ok(weight.size(2)?.into())
}

/// The depth of each tap at each of `stops`, for a window of one axis.
fn tap_positions(window: &Window, stops: usize, like: &Tensor) -> Result<Tensor> {
    let steps = |count: usize, step: usize| arange(0, count, 1, like.device())?.mul(step);
    steps(stops, window.stride[1])?.unsqueeze(1)?.add(steps(window.size[1], window.dilation[1])?)?.ravel()
}

fn by_planes(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, options: &ConvOptions) -> Result<Tensor> {
    let ((volumes, [count, channels, depth, height, width]), [along, across]) = (batched(input)?, options.split()?);
    let (window, [_, [before, after]]) = along.geometry(1, &kernel_depth(weight)?)?;
    let wanted = weight.size(1)?.saturating_mul(super::conv_functions::group_count(options.groups)?);
    ensure!(channels == wanted, Shape, "the weight takes {wanted} channels, but the input has {channels}");
    let ([_, stops], taps) = (window.stops([1, depth.saturating_add(before + after)], false)?, window.size[1]);
    let padded = pad(&volumes.autocast_lower()?, [0, 0, 0, 0, before, after], PadMode::Constant(0.into()))?;
    let slabs = padded.index_select(2, &tap_positions(&window, stops, input)?)?;
    let planes = slabs.reshape([count, channels, stops, taps, height, width])?.transpose(1, 2)?;
    let result = conv(2, &planes.flatten(2, 3)?.flatten(0, 1)?, &weight.flatten(1, 2)?, bias, &across)?;
    unbatched(result.unflatten(0, [count, stops])?.transpose(1, 2)?.contiguous()?, input)
}

fn transposed_by_planes(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: &ConvTransposeOptions,
) -> Result<Tensor> {
    let (volumes, [count, _, depth, ..]) = batched(input)?;
    ensure!(depth > 0, Shape, "only the batch of the input can be empty");
    let ([step, stride], [crop, padding]) = (split("stride", &options.stride)?, split("padding", &options.padding)?);
    let [gap, dilation] = split("dilation", &options.dilation)?;
    let [extra, output_padding] = split("output_padding", &options.output_padding)?;
    let window = Window::parse(1, [&kernel_depth(weight)?, &step, &crop, &gap])?;
    let [_, extra] = per_axis("output_padding", &extra, 1, 0)?;
    let small = extra < window.stride[1].max(window.dilation[1]);
    ensure!(small, Argument, "output_padding must be smaller than either the stride or the dilation");
    let ([_, length], crop) = (window.covered([1, depth], [0, extra])?, window.padding[1]);

    let across = ConvTransposeOptions { stride, padding, output_padding, groups: options.groups, dilation };
    let planes = conv_transpose(2, &volumes.transpose(1, 2)?.flatten(0, 1)?, &weight.flatten(1, 2)?, None, &across)?;
    let (shape, taps) = (planes.shape(), window.size[1]);
    let (channels, height, width) = (shape[1] / taps, shape[2], shape[3]);
    let slabs = planes.reshape([count, depth, channels, taps, height, width])?.transpose(1, 2)?.flatten(2, 3)?;
    let slabs = slabs.to_dtype(planes.dtype().widened())?;
    let whole = slabs.new_zeros([count, channels, length + 2 * crop, height, width])?;
    let mut result =
        whole.index_add_(2, &tap_positions(&window, depth, input)?, &slabs)?.narrow(2, crop as i64, length)?;
    if let Some(bias) = bias.map(Tensor::autocast_lower).transpose()? {
        let (dtype, given) = (planes.dtype(), bias.dtype());
        ensure!(given == dtype, DType, "the input is {dtype} but the bias is {given}; convert one with to()");
        ensure!(bias.shape() == [channels], Shape, "the bias must be of shape [{channels}], not {}", bias.shape());
        result = result.add(bias.reshape([channels, 1, 1, 1])?)?;
    }
    unbatched(result.to_dtype(planes.dtype())?.contiguous()?, input)
}

/// Convolves `[N, C, D, H, W]` with the weight, input 1, and adds the bias if there is an input 2.
///
/// Each setting is one int, or one for each axis.
#[derive(Clone)]
pub struct VolumeConvolution {
    /// The distance between the kernel's stops.
    pub stride: Ints,
    /// The padding on both sides.
    pub padding: Ints,
    /// The distance between the kernel's taps.
    pub dilation: Ints,
    /// The number of blocks of channels that are convolved apart.
    pub groups: i64,
    /// Present if the convolution is transposed.
    pub output_padding: Option<Ints>,
}

impl VolumeConvolution {
    fn run(self, input: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
        let (volumes, _) = batched(input)?;
        let lowered = [&volumes, weight].into_iter().chain(bias).map(Tensor::autocast_lower);
        let (operands, _exact) = (lowered.collect::<Result<Vec<_>>>()?, autocast::suspend());
        unbatched(whole(self, &operands.iter().collect::<Vec<_>>())?, input)
    }
}

impl Composite for VolumeConvolution {
    fn compose(&self, inputs: &[&Tensor]) -> Result<Tensor> {
        let Self { stride, padding, dilation, groups, output_padding } = self.clone();
        let (input, weight, bias) = (inputs[0], inputs[1], inputs.get(2).copied());
        let Some(output_padding) = output_padding else {
            return by_planes(
                input,
                weight,
                bias,
                &ConvOptions { stride, padding: Padding::Each(padding), dilation, groups },
            );
        };
        transposed_by_planes(
            input,
            weight,
            bias,
            &ConvTransposeOptions { stride, padding, output_padding, groups, dilation },
        )
    }
}

pub(crate) fn convolve(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: &ConvOptions,
) -> Result<Tensor> {
    kernel_depth(weight)?;
    let ConvOptions { stride, dilation, groups, .. } = options.clone();
    let axes = options.kernel_axes(3, &Ints::from(&weight.shape()[2..]))?;
    if axes.iter().any(|axis| axis.margins[0] != axis.margins[1]) {
        return by_planes(input, weight, bias, options);
    }
    let padding = axes.iter().map(|axis| axis.margins[0]).collect();
    VolumeConvolution { stride, padding, dilation, groups, output_padding: None }.run(input, weight, bias)
}

pub(crate) fn convolve_transposed(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: &ConvTransposeOptions,
) -> Result<Tensor> {
    let ConvTransposeOptions { stride, padding, output_padding, groups, dilation } = options.clone();
    VolumeConvolution { stride, padding, dilation, groups, output_padding: Some(output_padding) }
        .run(input, weight, bias)
}

/// Slides filters `[out, in / groups, KD, KH, KW]` through `[N, in, D, H, W]` or `[in, D, H, W]`.
pub fn conv3d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, options: ConvOptions) -> Result<Tensor> {
    named("conv3d", || convolve(input, weight, bias, &options))
}

/// The transpose of [`conv3d`], with filters `[in, out / groups, KD, KH, KW]`.
pub fn conv_transpose3d(
    input: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    options: ConvTransposeOptions,
) -> Result<Tensor> {
    named("conv_transpose3d", || convolve_transposed(input, weight, bias, &options))
}

family! {
    ops: [Whole<VolumeConvolution> = "convolution3d", WholeBackward<VolumeConvolution> = "convolution3d_backward"];

    /// Slides filters `[out, in / groups, KD, KH, KW]` through `[N, in, D, H, W]` or `[in, D, H, W]`.
    /// >>> F.conv3d(torch.ones(1, 1, 3, 3, 3), torch.ones(1, 1, 2, 2, 2))
    [torch, F] fn conv3d(
        input: Tensor, weight: Tensor, bias: Option<Tensor> = None, stride: Ints = 1, padding: Padding = 0,
        dilation: Ints = 1, groups: i64 = 1,
    ) => conv3d(&input, &weight, bias.as_ref(), ConvOptions { stride, padding, dilation, groups });
    /// The transpose of `conv3d`, with filters `[in, out / groups, KD, KH, KW]`.
    /// >>> F.conv_transpose3d(torch.ones(1, 1, 2, 2, 2), torch.ones(1, 1, 2, 2, 2), stride=2).shape
    [torch, F] fn conv_transpose3d(
        input: Tensor, weight: Tensor, bias: Option<Tensor> = None, stride: Ints = 1, padding: Ints = 0,
        output_padding: Ints = 0, groups: i64 = 1, dilation: Ints = 1,
    ) => conv_transpose3d(
        &input, &weight, bias.as_ref(), ConvTransposeOptions { stride, padding, output_padding, groups, dilation },
    );
}
