//! A decoded image with the channels and the way up that the caller asks for.

use std::path::Path;

use super::decode::decode;
use crate::base::{DType, Result, named, options};
use crate::io::files;
use crate::tensor::Tensor;

/// Which channels [`read_image`] gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageMode {
    /// The file's own: grey or red, green and blue, then any opacity.
    #[default]
    Unchanged,
    /// One channel of brightness.
    Gray,
    /// Red, green and blue.
    Rgb,
}

options! {
    /// How [`read_image_with`] reads.
    pub struct ImageOptions {
        /// Which channels to give.
        mode: ImageMode = ImageMode::Unchanged,
        /// Whether to turn a photo as its EXIF data say, which is how viewers show it.
        apply_exif_orientation: bool = false,
    }
}

/// A PNG, JPEG, BMP, WebP, TIFF, GIF or PNM file as float32 from 0 to 1, of shape `[channels, height, width]`.
pub fn read_image(path: impl AsRef<Path>, mode: ImageMode) -> Result<Tensor> {
    read_image_with(path, &ImageOptions::default().mode(mode))
}

/// As [`read_image`], and upright if `options` say so.
pub fn read_image_with(path: impl AsRef<Path>, options: &ImageOptions) -> Result<Tensor> {
    named("read_image", || to_floats(read_as_stored(path.as_ref(), options)?.contiguous()?))
}

fn to_floats(image: Tensor) -> Result<Tensor> {
    if image.dtype() == DType::UInt8 { image.to_dtype(DType::Float32)?.div_(255) } else { Ok(image) }
}

/// A view of the decoded pixels, which are uint8 where that loses nothing.
pub(crate) fn read_as_stored(path: &Path, options: &ImageOptions) -> Result<Tensor> {
    let (pixels, orientation) = files::read(path, |source| decode(&source.whole(u64::MAX)?))?;
    let pixels = if options.apply_exif_orientation { upright(pixels, orientation)? } else { pixels };
    let image = pixels.permute([2, 0, 1])?;
    let luma = || Tensor::from_slice(&[0.299_f32, 0.587, 0.114], [3, 1, 1]);
    match (options.mode, image.size(0)? >= 3) {
        (ImageMode::Unchanged, _) => Ok(image),
        (ImageMode::Gray, true) => to_floats(image.narrow(0, 0, 3)?)?.mul(luma()?)?.sum_dim(0, true),
        (ImageMode::Gray, false) => image.narrow(0, 0, 1),
        (ImageMode::Rgb, true) => image.narrow(0, 0, 3),
        (ImageMode::Rgb, false) => image.narrow(0, 0, 1)?.expand([3, -1, -1]),
    }
}

/// Turns `[height, width, channels]` by EXIF's number for its orientation.
fn upright(pixels: Tensor, orientation: u8) -> Result<Tensor> {
    match orientation {
        2 => pixels.flip([1]),
        3 => pixels.flip([0, 1]),
        4 => pixels.flip([0]),
        5 => pixels.transpose(0, 1),
        6 => pixels.flip([0])?.transpose(0, 1),
        7 => pixels.flip([0, 1])?.transpose(0, 1),
        8 => pixels.flip([1])?.transpose(0, 1),
        _ => Ok(pixels),
    }
}
