//! Trading channels for resolution, and back.

use crate::base::{Result, ensure, named};
use crate::signature::family;
use crate::tensor::Tensor;

/// The last three sizes of `input`.
fn image_shape(input: &Tensor, factor: usize) -> Result<[usize; 3]> {
    let shape = input.shape();
    ensure!(shape.len() >= 3, Shape, "the input must be [..., C, H, W], not of shape {shape}");
    ensure!(factor > 0, Argument, "the factor must be at least 1");
    Ok([3, 2, 1].map(|back| shape[shape.len() - back]))
}

/// Splits each image into five `parts`, puts those in `order`, and copies them into images of `shape`.
fn rearranged(input: &Tensor, parts: [usize; 5], order: [usize; 5], shape: [usize; 3]) -> Result<Tensor> {
    let own = input.shape();
    let leading = &own[..own.len() - 3];
    let images = input.reshape([&[leading.iter().product()], &parts[..]].concat())?;
    let moved = images.permute([&[0], &order.map(|part| part + 1)[..]].concat())?;
    moved.copy_in(crate::base::MemoryFormat::Contiguous)?.view([leading, &shape].concat())
}

/// From `[..., C * r * r, H, W]` to `[..., C, H * r, W * r]`, with `r` the `upscale_factor`.
pub fn pixel_shuffle(input: &Tensor, upscale_factor: usize) -> Result<Tensor> {
    named("pixel_shuffle", || {
        let ([channels, height, width], factor) = (image_shape(input, upscale_factor)?, upscale_factor);
        let square = factor.saturating_mul(factor);
        ensure!(channels.is_multiple_of(square), Shape, "{channels} channels are not a multiple of {factor} squared");
        let shape = [channels / square, height.saturating_mul(factor), width.saturating_mul(factor)];
        rearranged(input, [shape[0], factor, factor, height, width], [0, 3, 1, 4, 2], shape)
    })
}

/// The reverse of [`pixel_shuffle`].
pub fn pixel_unshuffle(input: &Tensor, downscale_factor: usize) -> Result<Tensor> {
    named("pixel_unshuffle", || {
        let ([channels, height, width], factor) = (image_shape(input, downscale_factor)?, downscale_factor);
        let divides = height.is_multiple_of(factor) && width.is_multiple_of(factor);
        ensure!(divides, Shape, "{factor} does not divide both the height {height} and the width {width}");
        let shape = [channels.saturating_mul(factor).saturating_mul(factor), height / factor, width / factor];
        rearranged(input, [channels, shape[1], factor, shape[2], factor], [0, 2, 4, 1, 3], shape)
    })
}

pub(crate) fn channel_shuffle(input: &Tensor, groups: usize) -> Result<Tensor> {
    named("channel_shuffle", || {
        ensure!(input.dim() > 2, Shape, "the input needs at least three dimensions, not shape {}", input.shape());
        let channels = input.size(1)?;
        let divides = groups > 0 && channels.is_multiple_of(groups);
        ensure!(divides, Argument, "{channels} channels cannot be cut into {groups} equal groups");
        let moved = input.unflatten(1, [groups, channels / groups])?.transpose(1, 2)?;
        moved.copy_in(crate::base::MemoryFormat::Contiguous)?.flatten(1, 2)
    })
}

family! {
    /// From `[..., C * r * r, H, W]` to `[..., C, H * r, W * r]`, with `r` the `upscale_factor`.
    /// >>> F.pixel_shuffle(torch.arange(8).view(4, 1, 2), 2)
    [torch, F] fn pixel_shuffle(input: Tensor, upscale_factor: usize) => pixel_shuffle(&input, upscale_factor);
    /// The reverse of `pixel_shuffle`.
    /// >>> F.pixel_unshuffle(torch.arange(8).view(1, 2, 4), 2)
    [torch, F] fn pixel_unshuffle(input: Tensor, downscale_factor: usize) => pixel_unshuffle(&input, downscale_factor);
    /// Cuts the channels of `[N, C, ...]` into `groups`, and takes one from each in turn.
    /// >>> F.channel_shuffle(torch.arange(4).view(1, 4, 1), 2)
    [torch, F] fn channel_shuffle(input: Tensor, groups: usize) => channel_shuffle(&input, groups);
}
