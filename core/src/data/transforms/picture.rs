//! Pictures: images of bytes, which stand for Pillow's.

use crate::base::{DType, Device, Result, bail, ensure};
use crate::io::image::MOST_PIXELS;
use crate::tensor::Tensor;

/// JPEG's limit. Tables with an entry per row or column stay small below it.
const LONGEST_SIDE: usize = 1 << 16;

/// Which of torchvision's two computations an image gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// Pillow's, on uint8 of shape `[1 or 3, height, width]` on the CPU.
    Picture,
    /// PyTorch's, on `[..., height, width]`.
    Tensor,
}

/// The height and the width.
pub(super) fn sides(image: &Tensor) -> Result<[usize; 2]> {
    match image.shape()[..] {
        [.., height @ (1..), width @ (1..)] => Ok([height, width]),
        _ => bail!(Shape, "an image has shape [channels, height, width], not {}", image.shape()),
    }
}

pub(super) fn check_sides([height, width]: [usize; 2]) -> Result<[usize; 2]> {
    let fits = [height, width].iter().all(|side| (1..=LONGEST_SIDE).contains(side)) && height <= MOST_PIXELS / width;
    ensure!(fits, Argument, "an image has sides of 1 to 2^16 and at most 2^28 pixels, not {height} x {width}");
    Ok([height, width])
}

/// One image, with a dimension for its channels.
fn single(image: &Tensor) -> Result<Tensor> {
    sides(image)?;
    let is_image = image.dtype() == DType::UInt8 || image.dtype().is_floating_point();
    ensure!(is_image, DType, "an image is uint8, or floating point from 0 to 1, not {}", image.dtype());
    match image.shape()[..] {
        [_, _] => image.unsqueeze(0),
        [1..=4, _, _] => Ok(image.clone()),
        _ => bail!(
            Shape,
            "an image has shape [1 to 4 channels, height, width], not {}; permute(2, 0, 1) moves channels to the front",
            image.shape()
        ),
    }
}

pub(super) fn to_picture(image: &Tensor) -> Result<Tensor> {
    let image = single(image)?.detach().to(Device::CPU)?;
    ensure!(matches!(image.size(0)?, 1 | 3), Shape, "the image has opacity; read it with mode=\"rgb\"");
    if image.dtype() == DType::UInt8 {
        return Ok(image);
    }
    let levels = image.to_dtype(DType::Float32)?.mul(255)?.round()?;
    let fits = levels.min()?.item::<f32>()? >= 0.0 && levels.max()?.item::<f32>()? <= 255.0;
    ensure!(fits, Argument, "before ToTensor, an image is uint8 or goes from 0 to 1");
    levels.to_dtype(DType::UInt8)
}

/// Floating point from 0 to 1.
pub(super) fn to_tensor(image: &Tensor) -> Result<Tensor> {
    let image = single(image)?.contiguous()?;
    if image.dtype() == DType::UInt8 { image.to_dtype(DType::Float32)?.div_(255) } else { Ok(image) }
}

/// Has `fill` write a picture of these sides from another's bytes. Both have each pixel's channels together.
pub(super) fn redraw(picture: &Tensor, shape: [usize; 3], fill: &dyn Fn(&[u8], &mut [u8])) -> Result<Tensor> {
    let [channels, height, width] = shape;
    let drawn = picture
        .permute([1, 2, 0])?
        .read::<u8, _>(|old| Tensor::from_fn::<u8>([height, width, channels].into(), |new| fill(old, new)))?;
    drawn.permute([2, 0, 1])
}
