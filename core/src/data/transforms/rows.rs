//! Transforms and grids in scripts.

use std::sync::Arc;

use super::transform::Action;
use super::*;
use crate::base::{Ints, Result, bail, ensure, error};
use crate::ops::public::stack;
use crate::signature::{Callable, FromValue, OneOrMany, family};
use crate::tensor::Tensor;
use crate::value::Value;

impl FromValue for InterpolationMode {
    fn expected() -> String {
        "an InterpolationMode".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let mode = match value {
            Value::Str(name) => Self::ALL.into_iter().find(|mode| mode.name() == name),
            // Pillow's numbers, which older programs use.
            Value::Int(0) => Some(Self::Nearest),
            Value::Int(2) => Some(Self::Bilinear),
            Value::Int(3) => Some(Self::Bicubic),
            Value::Int(_) => None,
            _ => return Ok(None),
        };
        ensure!(
            mode.is_some(),
            Argument,
            "`interpolation` is NEAREST, NEAREST_EXACT, BILINEAR or BICUBIC, not {value}"
        );
        Ok(mode)
    }
}

fn border_mode(name: &str) -> Result<BorderMode> {
    Ok(match name {
        "constant" => BorderMode::Constant,
        "edge" => BorderMode::Edge,
        "reflect" => BorderMode::Reflect,
        "symmetric" => BorderMode::Symmetric,
        _ => bail!(Argument, "`padding_mode` is \"constant\", \"edge\", \"reflect\" or \"symmetric\", not {name:?}"),
    })
}

/// A number, or several as a list or a tensor.
struct Levels(Vec<f64>);

impl FromValue for Levels {
    fn expected() -> String {
        "a number or a list of numbers".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match value {
            Value::Tensor(levels) if levels.dim() <= 1 => Some(Self(levels.to_vec()?)),
            _ => OneOrMany::from_value(value)?.map(|levels| Self(levels.0)),
        })
    }
}

impl Levels {
    /// One number is the distance from `centre` to either end, and the range starts no lower than `least`.
    fn range(&self, centre: f64, least: f64) -> Result<(f64, f64)> {
        match self.0[..] {
            [reach] if reach >= 0.0 => Ok(((centre - reach).max(least), centre + reach)),
            [low, high] => Ok((low, high)),
            _ => bail!(Argument, "each amount is a number of at least 0, or a least and a greatest number"),
        }
    }
}

/// A batch, or a list of images.
struct Images(Tensor);

impl FromValue for Images {
    fn expected() -> String {
        "a Tensor or a list of them".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let listed = Vec::<Tensor>::from_value(value)?.map(|images| stack(&images, 0)).transpose()?;
        Ok(listed.or(Tensor::from_value(value)?).map(Self))
    }
}

fn attribute(transform: &Transform, name: &str) -> Result<Value> {
    if name == "transforms" && matches!(transform.action, Action::Compose(_)) {
        return Ok(transform.parts().to_vec().into());
    }
    let setting = transform.settings.iter().find(|setting| setting.0 == name);
    setting.map(|setting| setting.1.clone()).ok_or_else(|| error!(Argument, "{} has no `{name}`", transform.name))
}

family! {
    /// Transforms and functions one after another. Those before `ToTensor` round to bytes, as on Pillow's pictures.
    /// >>> transforms.Compose([transforms.Resize(4), transforms.ToTensor()])(torch.rand(3, 8, 12)).shape
    ["torchvision.transforms"] fn Compose(transforms: Vec<Callable>)
        => Transform::compose(transforms.into_iter().map(|step| Transform::of(step.0)).collect::<Vec<_>>());
    /// Gives an image of [channels, height, width] as floating point from 0 to 1.
    /// >>> transforms.ToTensor()(torch.full([1, 2, 2], 51, dtype=torch.uint8))
    ["torchvision.transforms"] fn ToTensor() => Transform::to_tensor();
    /// A function as a transform.
    /// >>> transforms.Lambda(|x| x.flatten())(torch.ones(1, 2, 2))
    ["torchvision.transforms"] fn Lambda(lambd: Callable) => Transform::of(lambd.0);
    /// Resizes to (height, width), or with one number to that length of the shorter side.
    /// >>> transforms.Resize(4)(torch.rand(3, 8, 12)).shape
    ["torchvision.transforms"] fn Resize(
        size: Ints, interpolation: InterpolationMode = "bilinear", max_size: Option<usize> = None,
        antialias: Option<bool> = true,
    ) => Transform::resize(size, ResizeOptions { interpolation, max_size, antialias: antialias == Some(true) });
    /// Takes the middle of an image, with a black border if it is too small.
    /// >>> transforms.CenterCrop(4)(torch.rand(3, 8, 12)).shape
    ["torchvision.transforms"] fn CenterCrop(size: Ints) => Transform::center_crop(size);
    /// Takes a part at a random place, after any `padding`: "constant", "edge", "reflect" or "symmetric".
    /// >>> transforms.RandomCrop(8, padding=2)(torch.rand(3, 8, 8)).shape
    ["torchvision.transforms"] fn RandomCrop(
        size: Ints, padding: Option<Ints> = None, pad_if_needed: bool = false, fill: Levels = 0,
        padding_mode: String = "constant",
    ) => {
        let (padding, padding_mode) = (padding.unwrap_or_default(), border_mode(&padding_mode)?);
        Transform::random_crop(size, CropOptions { padding, pad_if_needed, fill: fill.0, padding_mode })
    };
    /// Takes a part of random area, shape and place, and resizes it.
    /// >>> transforms.RandomResizedCrop(4, scale=(0.5, 1.0))(torch.rand(3, 8, 12)).shape
    ["torchvision.transforms"] fn RandomResizedCrop(
        size: Ints, scale: (f64, f64) = (0.08, 1.0), ratio: (f64, f64) = (3.0 / 4.0, 4.0 / 3.0),
        interpolation: InterpolationMode = "bilinear", antialias: Option<bool> = true,
    ) => {
        let antialias = antialias == Some(true);
        Transform::random_resized_crop(size, ResizedCropOptions { scale, ratio, interpolation, antialias })
    };
    /// Swaps left and right with probability `p`.
    /// >>> transforms.RandomHorizontalFlip(p=1.0)(torch.eye(2))
    ["torchvision.transforms"] fn RandomHorizontalFlip(p: f64 = 0.5) => Transform::random_horizontal_flip(p);
    /// Swaps top and bottom with probability `p`.
    /// >>> transforms.RandomVerticalFlip(p=1.0)(torch.eye(2))
    ["torchvision.transforms"] fn RandomVerticalFlip(p: f64 = 0.5) => Transform::random_vertical_flip(p);
    /// Changes colours by random amounts, in a random order. Each argument is the greatest change, or a range.
    /// >>> transforms.ColorJitter(brightness=0.4, hue=(-0.1, 0.2))(torch.rand(3, 2, 2))
    ["torchvision.transforms"] fn ColorJitter(
        brightness: Levels = 0, contrast: Levels = 0, saturation: Levels = 0, hue: Levels = 0,
    ) => Transform::color_jitter(JitterOptions {
        brightness: brightness.range(1.0, 0.0)?,
        contrast: contrast.range(1.0, 0.0)?,
        saturation: saturation.range(1.0, 0.0)?,
        hue: hue.range(0.0, f64::NEG_INFINITY)?,
    });
    /// Gives an image's brightness, in 1 channel or in 3 equal ones.
    /// >>> transforms.Grayscale()(torch.rand(3, 2, 2))
    ["torchvision.transforms"] fn Grayscale(num_output_channels: usize = 1)
        => Transform::grayscale(num_output_channels);
    /// Subtracts each channel's `mean`, and divides by its `std`.
    /// >>> transforms.Normalize([0.5], [0.25])(torch.ones(1, 2, 2))
    ["torchvision.transforms"] fn Normalize(mean: Levels, std: Levels, inplace: bool = false)
        => Transform::normalize(&mean.0, &std.0, inplace);
    /// A setting that the transform prints, or the `transforms` of a `Compose`.
    /// >>> transforms.Normalize([0.5], [0.25]).mean
    [Transform] fn __getattr__(transform: Arc<Transform>, name: String) => attribute(&transform, &name);

    /// The pixel in which a new one starts.
    /// >>> transforms.Resize(4, transforms.InterpolationMode.NEAREST)
    ["torchvision.transforms.InterpolationMode"] get NEAREST() => InterpolationMode::Nearest.name();
    /// The pixel in which a new one has its centre.
    /// >>> transforms.Resize(4, transforms.InterpolationMode.NEAREST_EXACT)
    ["torchvision.transforms.InterpolationMode"] get NEAREST_EXACT() => InterpolationMode::NearestExact.name();
    /// A linear mix of pixels.
    /// >>> transforms.Resize(4, transforms.InterpolationMode.BILINEAR)
    ["torchvision.transforms.InterpolationMode"] get BILINEAR() => InterpolationMode::Bilinear.name();
    /// A cubic mix of pixels.
    /// >>> transforms.Resize(4, transforms.InterpolationMode.BICUBIC)
    ["torchvision.transforms.InterpolationMode"] get BICUBIC() => InterpolationMode::Bicubic.name();

    /// A batch or a list of images as one, with `nrow` in each row. `normalize` scales `value_range`, or else the
    /// range of the elements, to go from 0 to 1.
    /// >>> make_grid(torch.rand(6, 1, 8, 8), nrow=3).shape
    ["torchvision.utils", builtins] fn make_grid(
        tensor: Images, nrow: usize = 8, padding: usize = 2, normalize: bool = false,
        value_range: Option<(f64, f64)> = None, scale_each: bool = false, pad_value: f64 = 0.0,
    ) => make_grid(&tensor.0, &GridOptions { nrow, padding, normalize, value_range, scale_each, pad_value });
    /// Writes the `make_grid` of images from 0 to 1, as PNG or JPEG.
    /// >>> save_image(torch.randn(6, 3, 8, 8), "samples.png", nrow=3, normalize=True)
    ["torchvision.utils", builtins] fn save_image(
        tensor: Images, fp: String; nrow: usize = 8, padding: usize = 2, normalize: bool = false,
        value_range: Option<(f64, f64)> = None, scale_each: bool = false, pad_value: f64 = 0.0,
    ) => save_image(&tensor.0, fp, &GridOptions { nrow, padding, normalize, value_range, scale_each, pad_value });
}
