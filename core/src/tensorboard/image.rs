//! An image or a batch of them, as one PNG.

use super::message::Message;
use crate::base::{DType, Device, Result, bail, ensure};
use crate::data::transforms::{GridOptions, make_grid};
use crate::io::image::encode_png;
use crate::tensor::Tensor;

/// TensorBoard's `Summary.Image`. `layout` has a letter for each dimension, such as `NCHW`.
pub(super) fn image(images: &Tensor, layout: &str) -> Result<Message> {
    let (letters, rank) = (layout.to_uppercase(), images.dim());
    let wanted = "NCHW".get(4_usize.wrapping_sub(rank)..).filter(|_| rank >= 2 && letters.len() == rank);
    let order = wanted.and_then(|wanted| wanted.chars().map(|letter| letters.find(letter)).collect::<Option<Vec<_>>>());
    let Some(order) = order else {
        bail!(Shape, "dataformats={layout:?} does not fit shape {}; it orders HW, CHW or NCHW", images.shape());
    };
    let images = images.detach().to(Device::CPU)?.permute(order)?;
    let channels = if rank == 2 { 1 } else { images.size(-3)? };
    ensure!(
        (1..=4).contains(&channels),
        Shape,
        "by dataformats={layout:?} an image has {channels} channels, not 1 to 4"
    );
    let bytes = match images.dtype() {
        DType::UInt8 => images,
        _ => {
            let levels = images.to_dtype(DType::Float32)?.mul(255)?;
            levels.masked_fill(&levels.isnan()?, 0.0)?.clamp(0.0, 255.0)?.to_dtype(DType::UInt8)?
        }
    };
    let grid = make_grid(&bytes, &GridOptions::default().padding(0_usize))?;
    let (channels, height, width) = (grid.size(0)? as i64, grid.size(1)? as i64, grid.size(2)? as i64);
    Ok(Message::default().int(1, height).int(2, width).int(3, channels).bytes(4, encode_png(&grid)?))
}
