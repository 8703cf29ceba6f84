//! A batch of images as one.

use std::path::Path;

use super::picture::sides;
use crate::base::{DType, Result, bail, ensure, named, options};
use crate::io::image::{MOST_PIXELS, write_image};
use crate::ops::arrange::pad::{PadMode, pad};
use crate::ops::public::stack;
use crate::tensor::Tensor;

options! {
    /// How [`make_grid`] lays out and scales the images.
    pub struct GridOptions {
        /// The images in a row.
        nrow: usize = 8,
        /// The pixels around each image.
        padding: usize = 2,
        /// Whether `value_range` is scaled to go from 0 to 1.
        normalize: bool = false,
        /// By default, from the lowest to the highest element.
        value_range: Option<(f64, f64)> = None,
        /// Whether that default is each image's own.
        scale_each: bool = false,
        /// The level of the padding.
        pad_value: f64 = 0.0,
    }
}

fn normalized(images: &Tensor, range: Option<(f64, f64)>) -> Result<Tensor> {
    ensure!(images.dtype().is_floating_point(), DType, "`normalize` needs floating point, not {}", images.dtype());
    let (low, high) = match range {
        Some(given) => given,
        None => (images.min()?.item()?, images.max()?.item()?),
    };
    images.clamp(low, high)?.sub(low)?.div((high - low).max(1e-5))
}

/// `[count, channels, height, width]` in rows, as one image. One channel becomes three.
pub fn make_grid(images: &Tensor, options: &GridOptions) -> Result<Tensor> {
    named("make_grid", || {
        let ([height, width], GridOptions { nrow, padding, value_range, .. }) = (sides(images)?, options.clone());
        let (count, channels) = match images.shape()[..] {
            [_, _] => (1, 1),
            [channels @ (1..), _, _] => (1, channels),
            [count @ (1..), channels @ (1..), _, _] => (count, channels),
            _ => bail!(Shape, "expected an image or [count, channels, height, width], not {}", images.shape()),
        };
        ensure!(nrow > 0, Argument, "`nrow` must be at least 1");
        let channels = if channels == 1 { 3 } else { channels };
        let batch = images.detach().expand([count, channels, height, width])?;
        let batch = match (options.normalize, options.scale_each) {
            (false, _) => batch,
            (true, false) => normalized(&batch, value_range)?,
            (true, true) => {
                let each = batch.unbind(0)?.into_iter().map(|image| normalized(&image, value_range));
                stack(&each.collect::<Result<Vec<_>>>()?, 0)?
            }
        };
        if count == 1 {
            return batch.select(0, 0)?.contiguous();
        }
        ensure!(padding <= MOST_PIXELS.isqrt(), Argument, "a `padding` of {padding} is too wide");
        let (across, down) = (nrow.min(count), count.div_ceil(nrow));
        let (gap, blanks, fill) =
            (padding as i64, (across * down - count) as i64, PadMode::Constant(options.pad_value.into()));
        let cells = pad(&batch, [gap, 0, gap, 0, 0, 0, 0, blanks], fill)?.unflatten(0, [down, across])?;
        pad(&cells.permute([2, 0, 3, 1, 4])?.flatten(3, 4)?.flatten(1, 2)?, [0, gap, 0, gap], fill)
    })
}

/// Writes the [`make_grid`] of images from 0 to 1, as PNG or JPEG.
pub fn save_image(images: &Tensor, path: impl AsRef<Path>, options: &GridOptions) -> Result<()> {
    named("save_image", || {
        let dtype = images.dtype();
        let is_unit = dtype.is_floating_point() || dtype == DType::Bool;
        ensure!(is_unit, DType, "it takes floating point from 0 to 1, not {dtype}; write_image takes uint8");
        let grid = make_grid(images, options)?.mul(255.0)?;
        ensure!(!grid.isnan()?.any()?.item::<bool>()?, Argument, "the image has NaN in it");
        write_image(&grid.add(0.5)?.clamp(0.0, 255.0)?.to_dtype(DType::UInt8)?, path)
    })
}
