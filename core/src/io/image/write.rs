//! Writing PNG and JPEG.

use std::io::Write;
use std::path::Path;

use image::ImageEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use super::decode::MOST_PIXELS;
use crate::base::{DType, Result, bail, ensure, named};
use crate::io::files::{self, write_failed};
use crate::tensor::Tensor;

const JPEG_QUALITY: u8 = 90;

/// Writes `[channels, height, width]` or `[height, width]` as PNG or JPEG, by the path's extension.
///
/// The tensor is uint8, bool, or floating point, which is clamped to the range from 0 to 1.
pub fn write_image(image: &Tensor, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    named("write_image", || match files::extension(path).as_str() {
        "png" => Pixels::of(image).and_then(|pixels| files::write(path, |sink| pixels.write_png(sink))),
        "jpg" | "jpeg" => Pixels::of(image).and_then(|pixels| files::write(path, |sink| pixels.write_jpeg(sink))),
        _ => bail!(Argument, "{path:?} must end in .png, .jpg or .jpeg"),
    })
}

/// The content of the PNG file that [`write_image`] would write.
pub fn encode_png(image: &Tensor) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Pixels::of(image)?.write_png(&mut bytes)?;
    Ok(bytes)
}

struct Pixels {
    /// Row by row, with each pixel's channels together.
    bytes: Vec<u8>,
    channels: usize,
    height: usize,
    width: usize,
}

impl Pixels {
    fn of(image: &Tensor) -> Result<Self> {
        let image = if image.dim() == 2 { image.detach().unsqueeze(0)? } else { image.detach() };
        let [channels @ 1..=4, height @ (1..), width @ (1..)] = image.shape()[..] else {
            bail!(Shape, "an image has shape [1 to 4 channels, height, width], not {}", image.shape());
        };
        ensure!(height * width <= MOST_PIXELS, Shape, "an image can have at most 2^28 pixels");
        let bytes = match image.dtype() {
            DType::UInt8 => image,
            dtype if dtype.is_floating_point() || dtype == DType::Bool => {
                let image = image.to_dtype(DType::Float32)?;
                ensure!(!image.isnan()?.any()?.item::<bool>()?, Argument, "the image has NaN in it");
                image.clamp(0.0, 1.0)?.mul(255)?.round()?.to_dtype(DType::UInt8)?
            }
            dtype => bail!(DType, "an image is uint8, or floating point from 0 to 1, not {dtype}"),
        };
        Ok(Self { bytes: bytes.permute([1, 2, 0])?.to_vec()?, channels, height, width })
    }

    fn write_png(&self, sink: &mut dyn Write) -> Result<()> {
        use image::ExtendedColorType::{L8, La8, Rgb8, Rgba8};
        let encoder = PngEncoder::new_with_quality(sink, CompressionType::Default, FilterType::Adaptive);
        let colours = [L8, La8, Rgb8, Rgba8][self.channels - 1];
        encoder.write_image(&self.bytes, self.width as u32, self.height as u32, colours).map_err(write_failed)
    }

    fn write_jpeg(&self, sink: &mut dyn Write) -> Result<()> {
        let colours = match self.channels {
            1 => jpeg_encoder::ColorType::Luma,
            3 => jpeg_encoder::ColorType::Rgb,
            _ => bail!(Shape, "JPEG has no opacity; use 1 or 3 channels, or PNG"),
        };
        let (Ok(width), Ok(height)) = (self.width.try_into(), self.height.try_into()) else {
            bail!(Shape, "a side of a JPEG image has at most 65535 pixels");
        };
        jpeg_encoder::Encoder::new(sink, JPEG_QUALITY).encode(&self.bytes, width, height, colours).map_err(write_failed)
    }
}
