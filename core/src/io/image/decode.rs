//! From a file's bytes to its pixels.

use std::io::Cursor;

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::base::{DType, Result, bail, ensure, error};
use crate::io::files::{MAX_INFLATION, damaged, refuse_impostor};
use crate::tensor::Tensor;

/// Those of the files that torchvision takes for images.
pub(crate) const EXTENSIONS: [&str; 3] = ["png", "jpg", "jpeg"];
/// Above any camera's. A few bytes of header can claim a size that would take all memory.
pub(super) const MOST_PIXELS: usize = 1 << 28;

/// Float32 of shape `[height, width, channels]`, and its orientation as EXIF numbers them.
pub(super) fn decode(bytes: &[u8]) -> Result<(Tensor, u8)> {
    if bytes.starts_with(b"\xff\xd8") {
        return decode_jpeg(bytes);
    }
    if !bytes.starts_with(b"\x89PNG") {
        refuse_impostor(&bytes[..bytes.len().min(512)])?;
        bail!(Io, "is neither PNG nor JPEG");
    }
    Ok((decode_png(bytes)?, 1))
}

fn orientation_in(exif: &[u8]) -> Option<u8> {
    let (tag, at): (&[u8], _) = if exif.starts_with(b"MM") { (b"\x01\x12\0\x03", 9) } else { (b"\x12\x01\x03\0", 8) };
    exif.windows(12).find(|entry| entry.starts_with(tag)).map(|entry| entry[at])
}

fn decode_png(bytes: &[u8]) -> Result<Tensor> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|cause| damaged!("{cause}"))?;
    let (height, width) = (reader.info().height as usize, reader.info().width as usize);
    check_size(height, width)?;
    if reader.info().raw_bytes() as u64 / MAX_INFLATION > bytes.len() as u64 {
        return Err(damaged!("it is too short for its {width} x {height} pixels"));
    }
    let (size, mut samples) = (reader.output_buffer_size().unwrap_or(usize::MAX), Vec::new());
    samples.try_reserve_exact(size).map_err(|_| error!(OutOfMemory, "its pixels do not fit in memory"))?;
    samples.resize(size, 0);
    let frame = reader.next_frame(&mut samples).map_err(|cause| damaged!("{cause}"))?;
    let shape = [frame.height as usize, frame.width as usize, frame.color_type.samples()];
    let samples = &samples[..frame.buffer_size()];
    if frame.bit_depth != png::BitDepth::Sixteen {
        return scaled(samples, shape);
    }
    Tensor::from_fn::<f32>(shape.into(), |pixels| {
        for (pixel, &sample) in pixels.iter_mut().zip(samples.as_chunks().0) {
            *pixel = f32::from(u16::from_be_bytes(sample)) / f32::from(u16::MAX);
        }
    })
}

fn decode_jpeg(bytes: &[u8]) -> Result<(Tensor, u8)> {
    let longest = u16::MAX.into();
    let options = DecoderOptions::default().set_max_width(longest).set_max_height(longest);
    // Cameras leave spare bytes between the headers, so only the pixels are read strictly.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(|cause| damaged!("{cause}"))?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_size(height, width)?;
    let orientation = decoder.exif().and_then(|exif| orientation_in(exif));
    let colours = decoder.input_colorspace().filter(|&space| space == ColorSpace::Luma).unwrap_or(ColorSpace::RGB);
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(colours));
    let samples = decoder.decode().map_err(|cause| damaged!("{cause}"))?;
    Ok((scaled(&samples, [height, width, colours.num_components()])?, orientation.unwrap_or(1)))
}

fn check_size(height: usize, width: usize) -> Result<()> {
    ensure!(height.saturating_mul(width) <= MOST_PIXELS, Io, "has {width} x {height} pixels, and the limit is 2^28");
    Ok(())
}

fn scaled(samples: &[u8], shape: [usize; 3]) -> Result<Tensor> {
    Tensor::from_slice(samples, shape)?.to_dtype(DType::Float32)?.div_(255)
}
