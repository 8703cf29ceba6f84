//! From a file's bytes to its pixels.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::base::{Error, Result, bail, ensure, error};
use crate::io::files::{MAX_INFLATION, damaged, refuse_impostor};
use crate::tensor::Tensor;

/// Those of the files that torchvision takes for images.
pub(crate) const EXTENSIONS: [&str; 9] = ["png", "jpg", "jpeg", "bmp", "webp", "tif", "tiff", "ppm", "pgm"];
/// Above any camera's. A few bytes of header can claim a size that would take all memory.
pub(crate) const MOST_PIXELS: usize = 1 << 28;

/// `[height, width, channels]` in uint8, or in float32 if the file has more bits, and EXIF's number for its orientation.
pub(super) fn decode(bytes: &[u8]) -> Result<(Tensor, u8)> {
    if bytes.starts_with(b"\xff\xd8") {
        return decode_jpeg(bytes);
    }
    let Some(format) = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled) else {
        refuse_impostor(&bytes[..bytes.len().min(512)])?;
        bail!(Io, "is in none of the formats PNG, JPEG, BMP, WebP, TIFF, GIF and PNM; convert it to one of them");
    };
    let (mut reader, mut limits) = (ImageReader::with_format(Cursor::new(bytes), format), Limits::default());
    // Four channels of 16 bits.
    limits.max_alloc = Some(8 * MOST_PIXELS as u64);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(undecodable)?;
    let (width, height) = (decoder.dimensions().0 as usize, decoder.dimensions().1 as usize);
    check_size(height, width)?;
    if format == ImageFormat::Png && (height * width / 8) as u64 / MAX_INFLATION > bytes.len() as u64 {
        return Err(damaged!("it is too short for its {width} x {height} pixels"));
    }
    // Damaged EXIF data are no reason to refuse the picture.
    let orientation = decoder.orientation().map_or(1, Orientation::to_exif);
    let colours = decoder.color_type();
    let shape = [height, width, colours.channel_count().into()];
    let size = usize::try_from(decoder.total_bytes()).unwrap_or(usize::MAX);
    let mut samples = bytemuck::try_zeroed_vec(size).map_err(|()| error!(OutOfMemory, "it does not fit in memory"))?;
    decoder.read_image(&mut samples).map_err(undecodable)?;
    let pixels = match colours.bytes_per_pixel() / colours.channel_count() {
        1 => Tensor::from_slice(&samples, shape),
        2 => converted(&samples, shape, |sample| f32::from(u16::from_ne_bytes(sample)) / f32::from(u16::MAX)),
        _ => converted(&samples, shape, f32::from_ne_bytes),
    };
    Ok((pixels?, orientation))
}

/// The `image` crate would give a picture that is half grey for a file that is cut short.
fn decode_jpeg(bytes: &[u8]) -> Result<(Tensor, u8)> {
    let longest = u16::MAX.into();
    let options = DecoderOptions::default().set_max_width(longest).set_max_height(longest);
    // Cameras leave spare bytes between the headers, so only the pixels are read strictly.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(|cause| damaged!("{cause}"))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(height, width)?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let colours = decoder.input_colorspace().filter(|&space| space == ColorSpace::Luma).unwrap_or(ColorSpace::RGB);
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colours));
    let samples = decoder.decode().map_err(|cause| damaged!("{cause}"))?;
    let pixels = Tensor::from_slice(&samples, [height, width, colours.num_components()])?;
    Ok((pixels, orientation.map_or(1, Orientation::to_exif)))
}

fn undecodable(cause: ImageError) -> Error {
    match cause {
        ImageError::Unsupported(_) | ImageError::Limits(_) => error!(Io, "cannot be read; save it as PNG ({cause})"),
        _ => damaged!("{cause}"),
    }
}

fn check_size(height: usize, width: usize) -> Result<()> {
    ensure!(height.saturating_mul(width) <= MOST_PIXELS, Io, "has {width} x {height} pixels, and the limit is 2^28");
    Ok(())
}

fn converted<const N: usize>(samples: &[u8], shape: [usize; 3], convert: impl Fn([u8; N]) -> f32) -> Result<Tensor> {
    Tensor::from_fn::<f32>(shape.into(), |pixels| {
        pixels.iter_mut().zip(samples.as_chunks().0).for_each(|(pixel, &sample)| *pixel = convert(sample));
    })
}
