//! Images in scripts.

use std::path::PathBuf;
use std::sync::Arc;

use super::{ImageFolder, ImageSet};
use crate::base::{Result, bail};
use crate::data::dataset_value;
use crate::io::image::{ImageMode, ImageOptions, read_image_with, write_image};
use crate::signature::{Callable, family};
use crate::value::{Object, Value};

fn image_mode(name: Option<String>) -> Result<ImageMode> {
    match name.map(|name| name.to_lowercase()).as_deref() {
        None | Some("unchanged") => Ok(ImageMode::Unchanged),
        Some("gray" | "grey" | "l") => Ok(ImageMode::Gray),
        Some("rgb") => Ok(ImageMode::Rgb),
        Some(other) => bail!(Argument, "`mode` is \"rgb\", \"gray\" or None, not {other:?}"),
    }
}

/// As in torchvision, a root may start with `~/`.
fn expanded(root: &str) -> PathBuf {
    root.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| root.into())
}

fn object(function: Option<Callable>) -> Option<Object> {
    function.map(|function| function.0)
}

/// `download` asks for nothing if the files are there, and if they are not, the reader has said so.
fn stored(name: &'static str, set: ImageSet, target_transform: Option<Callable>, _download: bool) -> Value {
    dataset_value(name, Arc::new(set.target_transform(object(target_transform))))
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
    /// >>> try { datasets.ImageFolder("photos", transform=|x| x[:, :32, :32]); } catch (problem) { print(problem); }
    [datasets, "torchvision.datasets"] fn ImageFolder | image_folder(
        root: String, transform: Option<Callable> = None, target_transform: Option<Callable> = None;
        apply_exif_orientation: bool = false,
    ) => {
        let folder = ImageFolder::new(expanded(&root), object(transform))?.target_transform(object(target_transform));
        dataset_value("ImageFolder", Arc::new(folder.apply_exif_orientation(apply_exif_orientation)))
    };
    /// CIFAR-10 as a data set of (image, class). `root` holds its archive or what that unpacks to; nothing is
    /// downloaded. It has `data`, `targets` and `classes`.
    /// >>> try { datasets.CIFAR10("data", transform=transforms.ToTensor()); } catch (problem) { print(problem); }
    [datasets, "torchvision.datasets"] fn CIFAR10(
        root: String, train: bool = true, transform: Option<Callable> = None,
        target_transform: Option<Callable> = None, download: bool = false,
    ) => {
        let set = ImageSet::cifar10(expanded(&root), train, object(transform))?;
        stored("CIFAR10", set, target_transform, download)
    };
    /// MNIST as a data set of (image, class), from IDX files in `root` or its `MNIST/raw`; nothing is downloaded.
    /// >>> try { datasets.MNIST("data", transform=transforms.ToTensor()); } catch (problem) { print(problem); }
    [datasets, "torchvision.datasets"] fn MNIST(
        root: String, train: bool = true, transform: Option<Callable> = None,
        target_transform: Option<Callable> = None, download: bool = false,
    ) => {
        let set = ImageSet::mnist(expanded(&root), train, object(transform))?;
        stored("MNIST", set, target_transform, download)
    };
    /// As `MNIST`, from `root` or its `FashionMNIST/raw`.
    /// >>> try { datasets.FashionMNIST("data", transform=transforms.ToTensor()); } catch (problem) { print(problem); }
    [datasets, "torchvision.datasets"] fn FashionMNIST(
        root: String, train: bool = true, transform: Option<Callable> = None,
        target_transform: Option<Callable> = None, download: bool = false,
    ) => {
        let set = ImageSet::fashion_mnist(expanded(&root), train, object(transform))?;
        stored("FashionMNIST", set, target_transform, download)
    };
}
