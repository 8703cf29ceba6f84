//! Images in scripts.

use std::sync::Arc;

use super::ImageFolder;
use crate::base::{Result, bail};
use crate::data::dataset_value;
use crate::io::image::{ImageMode, ImageOptions, read_image_with, write_image};
use crate::signature::{Callable, family};

fn image_mode(name: Option<String>) -> Result<ImageMode> {
    match name.map(|name| name.to_lowercase()).as_deref() {
        None | Some("unchanged") => Ok(ImageMode::Unchanged),
        Some("gray" | "grey" | "l") => Ok(ImageMode::Gray),
        Some("rgb") => Ok(ImageMode::Rgb),
        Some(other) => bail!(Argument, "`mode` is \"rgb\", \"gray\" or None, not {other:?}"),
    }
}

family! {
    /// A PNG, JPEG, BMP, WebP, TIFF, GIF or PNM file as float32 from 0 to 1, of shape [channels, height, width].
    /// `mode` is "rgb" or "gray". `apply_exif_orientation` turns a photo upright, as viewers do.
    /// >>> write_image(torch.rand(1, 4, 6), "noise.png"); read_image("noise.png", mode="rgb").shape
    [datasets, builtins] fn read_image(path: String, mode: Option<String> = None, apply_exif_orientation: bool = false)
        => read_image_with(path, &ImageOptions { mode: image_mode(mode)?, apply_exif_orientation });
    /// Writes [channels, height, width] or [height, width], in uint8 or from 0 to 1, as PNG or JPEG.
    /// >>> write_image(torch.rand(3, 4, 6), "noise.jpg")
    [datasets, builtins] fn write_image(image: crate::Tensor, path: String) => write_image(&image, path);
    /// The images below each folder in `root`, as a data set of (RGB image, class). It has `classes` and `targets`.
    /// >>> try { datasets.image_folder("photos", transform=|x| x[:, :32, :32]); } catch (problem) { print(problem); }
    [datasets] fn image_folder | ImageFolder(
        root: String, transform: Option<Callable> = None; apply_exif_orientation: bool = false,
    ) => {
        let folder = ImageFolder::new(root, transform.map(|function| function.0))?;
        dataset_value("ImageFolder", Arc::new(folder.apply_exif_orientation(apply_exif_orientation)))
    };
}
