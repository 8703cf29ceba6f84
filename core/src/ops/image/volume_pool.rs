//! Pools of volumes. Off a card, each pools the planes, and then the depth as the height of planes that hold them flat.

use super::pool_functions::{AvgPoolOptions, MaxPoolOptions, OutputSize, with_indices_if};
use super::pool_functions::{
    adaptive_avg_pool2d, adaptive_max_pool2d_with_indices, avg_pool2d, max_pool2d_with_indices,
};
use super::volume::{batched, split, unbatched};
use super::whole::{Composite, Whole, WholeBackward, shape_on_card, whole};
use crate::base::{DType, Ints, Result, Shape, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call_many, first_grad};
use crate::ops::composite::autocast_float32_on_cpu;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

type Indexed = Result<(Tensor, Tensor)>;

/// A setting for the planes, and one for the depth in which the flat planes get `neutral`.
fn stages(name: &str, values: &[i64], neutral: i64) -> Result<[Ints; 2]> {
    let [depth, plane] = split(name, values)?;
    Ok([plane, depth.iter().flat_map(|&value| [value, neutral]).collect()])
}

/// `pool` gets the number of the stage.
fn means(input: &Tensor, pool: &dyn Fn(usize, &Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let (volumes, [_, channels, depth, ..]) = batched(&autocast_float32_on_cpu(input)?)?;
    let pooled = volumes.in_wide_dtype(|volumes| {
        let planes = pool(0, &volumes.flatten(1, 2)?)?;
        pool(1, &planes.flatten(2, 3)?.unflatten(1, [channels, depth])?)?.unflatten(3, &planes.shape()[2..])
    })?;
    unbatched(pooled, input)
}

fn maxima(input: &Tensor, pool: &dyn Fn(usize, &Tensor) -> Indexed) -> Indexed {
    let (volumes, [_, channels, depth, height, width]) = batched(&autocast_float32_on_cpu(input)?)?;
    let (planes, in_plane) = pool(0, &volumes.flatten(1, 2)?)?;
    let stacked = |planes: &Tensor| planes.flatten(2, 3)?.unflatten(1, [channels, depth]);
    let (values, in_stack) = pool(1, &stacked(&planes)?)?;
    let in_plane = stacked(&in_plane)?.flatten(2, 3)?.gather(2, &in_stack.flatten(2, 3)?)?.reshape(values.shape())?;
    let indices = in_plane.add_scaled(in_stack.floor_divide(values.size(3)?.max(1))?, height.saturating_mul(width))?;
    let restored = |flat: Tensor| unbatched(flat.unflatten(3, &planes.shape()[2..])?, input);
    Ok((restored(values)?, restored(indices)?))
}

/// The output size of a stage of an adaptive pool.
fn adapted(size: &[i64], stage: usize, planes: &Tensor) -> Result<Ints> {
    ensure!(!size.is_empty(), Argument, "output_size must be one int, or one for each of 3 dimensions");
    // A stage cannot take the empty planes of the one before, so it pools to 1 what `emptied` then cuts to 0.
    let size: Ints = size.iter().map(|&size| if size == 0 { 1 } else { size }).collect();
    Ok(stages("output_size", &size, planes.size(3)? as i64)?[stage].clone())
}

/// Cuts the dimensions whose output size is 0.
fn emptied(pooled: Tensor, size: &[i64]) -> Result<Tensor> {
    let mut empty = (-3..0).zip(size.iter().cycle()).filter(|&(_, &size)| size == 0);
    empty.try_fold(pooled, |pooled, (dim, _)| pooled.narrow(dim, 0, 0))
}

/// The parts of a volume that are pooled.
#[derive(Clone)]
pub enum Cells<Options> {
    /// The stops of a window of this size.
    Sliding(Ints, Options),
    /// This many along each axis.
    Adaptive(Ints),
}

impl Cells<MaxPoolOptions> {
    fn maxima_by_planes(&self, input: &Tensor) -> Indexed {
        let (size, options) = match self {
            Self::Sliding(size, options) => (size, options),
            Self::Adaptive(size) => {
                let (values, indices) = maxima(input, &|stage, planes| {
                    adaptive_max_pool2d_with_indices(planes, adapted(size, stage, planes)?)
                })?;
                return Ok((emptied(values, size)?, emptied(indices, size)?));
            }
        };
        let (size, stride) = (stages("the kernel size", size, 1)?, stages("stride", &options.stride, 1)?);
        let (padding, dilation) = (stages("padding", &options.padding, 0)?, stages("dilation", &options.dilation, 1)?);
        maxima(input, &|stage, planes| {
            let [size, stride, padding, dilation] =
                [&size, &stride, &padding, &dilation].map(|both| both[stage].clone());
            max_pool2d_with_indices(planes, size, MaxPoolOptions { stride, padding, dilation, ..options.clone() })
        })
    }

    fn maxima(self, input: &Tensor) -> Indexed {
        let (volumes, _) = batched(input)?;
        let Some(shape) = shape_on_card(&[&volumes], &|inputs| Ok(self.maxima_by_planes(inputs[0])?.0))? else {
            return self.maxima_by_planes(input);
        };
        let [values, indices] = call_many(&VolumeMax { cells: self, shape }, &[&volumes])?;
        Ok((unbatched(values, input)?, unbatched(indices, input)?))
    }
}

/// The largest element of each cell of `[N, C, D, H, W]`, and its int64 position in its channel.
#[derive(Clone)]
pub struct VolumeMax {
    /// What is pooled.
    pub cells: Cells<MaxPoolOptions>,
    shape: Shape,
}

impl Op for VolumeMax {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok([inputs[0].dtype, DType::Int64].into_iter().map(|dtype| Output::new(self.shape.clone(), dtype)).collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.output(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (shape, indices) = (&step.inputs()[0].shape, step.output(1)?.flatten(2, 4)?);
        first_grad(step.grad()?.in_wide_dtype(|grad| {
            grad.new_zeros(shape)?.flatten(2, 4)?.scatter_add(2, &indices, &grad.flatten(2, 4)?)?.reshape(shape)
        })?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (values, indices) = self.cells.maxima_by_planes(inputs[0])?;
        Ok(Some([values, indices].into_iter().collect()))
    }
}

/// The mean of each cell of `[N, C, D, H, W]`.
pub type VolumeMean = Cells<AvgPoolOptions>;

impl Composite for VolumeMean {
    fn compose(&self, inputs: &[&Tensor]) -> Result<Tensor> {
        let input = inputs[0];
        let (size, options) = match self {
            Self::Sliding(size, options) => (size, options),
            Self::Adaptive(size) => {
                let pooled = means(input, &|stage, planes| adaptive_avg_pool2d(planes, adapted(size, stage, planes)?))?;
                return emptied(pooled, size);
            }
        };
        let (size, stride) = (stages("the kernel size", size, 1)?, stages("stride", &options.stride, 1)?);
        let padding = stages("padding", &options.padding, 0)?;
        let pool = |input: &Tensor, divisor: Option<i64>| {
            means(input, &|stage, planes| {
                let [size, stride, padding] = [&size, &stride, &padding].map(|both| both[stage].clone());
                let divisor_override = divisor.map(|divisor| [1, divisor][stage]);
                avg_pool2d(planes, size, AvgPoolOptions { stride, padding, divisor_override, ..options.clone() })
            })
        };
        if input.dtype() != DType::Int64 || options.divisor_override.is_some() {
            return pool(input, options.divisor_override);
        }
        // Integers are rounded once. A window's divisor is its sum of ones over its mean of ones.
        let (sums, shape) = (pool(input, Some(1))?, input.shape());
        let ones = crate::ops::ones([&[1], &shape[shape.len() - 3..]].concat(), input.options().dtype(DType::Float32))?;
        sums.trunc_divide(pool(&ones, Some(1))?.div(pool(&ones, None)?)?.round()?.long()?)
    }
}

impl VolumeMean {
    fn means(self, input: &Tensor) -> Result<Tensor> {
        unbatched(whole(self, &[&batched(input)?.0])?, input)
    }
}

/// The largest element of each window of `[N, C, D, H, W]` or `[C, D, H, W]`.
pub fn max_pool3d(input: &Tensor, kernel_size: impl Into<Ints>, options: MaxPoolOptions) -> Result<Tensor> {
    Ok(max_pool3d_with_indices(input, kernel_size, options)?.0)
}

/// [`max_pool3d`], and the position of each result within its channel.
pub fn max_pool3d_with_indices(
    input: &Tensor,
    kernel_size: impl Into<Ints>,
    options: MaxPoolOptions,
) -> Result<(Tensor, Tensor)> {
    named("max_pool3d", || Cells::Sliding(kernel_size.into(), options).maxima(input))
}

/// The mean of each window of `[N, C, D, H, W]` or `[C, D, H, W]`.
pub fn avg_pool3d(input: &Tensor, kernel_size: impl Into<Ints>, options: AvgPoolOptions) -> Result<Tensor> {
    named("avg_pool3d", || Cells::Sliding(kernel_size.into(), options).means(input))
}

pub(crate) fn adaptive_avg_pool3d(input: &Tensor, size: &OutputSize) -> Result<Tensor> {
    named("adaptive_avg_pool3d", || VolumeMean::Adaptive(size.of(input)?).means(input))
}

pub(crate) fn adaptive_max_pool3d(input: &Tensor, size: &OutputSize) -> Indexed {
    named("adaptive_max_pool3d", || Cells::<MaxPoolOptions>::Adaptive(size.of(input)?).maxima(input))
}

family! {
    ops: [
        VolumeMax = "max_pool3d", Whole<VolumeMean> = "avg_pool3d", WholeBackward<VolumeMean> = "avg_pool3d_backward",
    ];

    /// The largest element of each window of `[N, C, D, H, W]` or `[C, D, H, W]`.
    /// >>> F.max_pool3d(torch.arange(16.0).view(1, 2, 2, 4), 2)
    [torch, F] fn max_pool3d(
        input: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, dilation: Ints = 1,
        ceil_mode: bool = false, return_indices: bool = false,
    ) => {
        let options = MaxPoolOptions { stride: stride.unwrap_or_default(), padding, dilation, ceil_mode };
        with_indices_if(return_indices, max_pool3d_with_indices(&input, kernel_size, options)?)
    };
    /// The mean of each window of `[N, C, D, H, W]` or `[C, D, H, W]`.
    /// >>> F.avg_pool3d(torch.arange(16.0).view(1, 2, 2, 4), 2)
    [F] fn avg_pool3d(
        input: Tensor, kernel_size: Ints, stride: Option<Ints> = None, padding: Ints = 0, ceil_mode: bool = false,
        count_include_pad: bool = true, divisor_override: Option<i64> = None,
    ) => {
        let stride = stride.unwrap_or_default();
        let options = AvgPoolOptions { stride, padding, ceil_mode, count_include_pad, divisor_override };
        avg_pool3d(&input, kernel_size, options)
    };
    /// Pools the last three dimensions to `output_size` by taking means. `None` keeps a size.
    /// >>> F.adaptive_avg_pool3d(torch.arange(16.0).view(1, 2, 2, 4), (None, 1, 1))
    [F] fn adaptive_avg_pool3d(input: Tensor, output_size: OutputSize) => adaptive_avg_pool3d(&input, &output_size);
    /// Pools the last three dimensions to `output_size` by taking maxima. `None` keeps a size.
    /// >>> F.adaptive_max_pool3d(torch.arange(16.0).view(1, 2, 2, 4), 1)
    [F] fn adaptive_max_pool3d(input: Tensor, output_size: OutputSize, return_indices: bool = false)
        => with_indices_if(return_indices, adaptive_max_pool3d(&input, &output_size)?);
}
