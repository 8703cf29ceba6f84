//! Image files, to and from tensors of shape `[channels, height, width]`.

mod decode;
mod read;
mod write;

pub(crate) use decode::{EXTENSIONS, MOST_PIXELS};
pub(crate) use read::read_as_stored;
pub use read::{ImageMode, ImageOptions, read_image, read_image_with};
pub use write::{encode_png, write_image};
