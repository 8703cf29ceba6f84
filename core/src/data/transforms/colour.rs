//! The transforms that change an image's levels.

use super::picture::Form;
use super::shade;
use super::transform::{Transform, on_cpu, uniform};
use crate::base::{DType, Result, bail, default_generator, ensure, options};
use crate::ops::public::{cat, choose};
use crate::tensor::Tensor;
use crate::value::Value;

options! {
    /// The ranges from which [`Transform::color_jitter`] draws. The defaults change nothing.
    pub struct JitterOptions {
        /// Factors of the distance from black.
        brightness: (f64, f64) = (1.0, 1.0),
        /// Factors of the distance from the image's mean grey.
        contrast: (f64, f64) = (1.0, 1.0),
        /// Factors of the distance from each pixel's grey.
        saturation: (f64, f64) = (1.0, 1.0),
        /// Shares of the colour circle to turn by, from -0.5 to 0.5.
        hue: (f64, f64) = (0.0, 0.0),
    }
}

/// In the order in which torchvision numbers them.
#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Brightness,
    Contrast,
    Saturation,
    Hue,
}

fn has_colours(image: &Tensor) -> Result<bool> {
    let is_image = image.dtype() == DType::UInt8 || image.dtype().is_floating_point();
    ensure!(is_image, DType, "an image is uint8, or floating point from 0 to 1, not {}", image.dtype());
    match image.shape()[..] {
        [.., channels @ (1 | 3), _, _] => Ok(channels == 3),
        _ => bail!(Shape, "the image must have shape [1 or 3 channels, height, width], not {}", image.shape()),
    }
}

fn channels(image: &Tensor) -> Result<[Tensor; 3]> {
    Ok([image.narrow(-3, 0, 1)?, image.narrow(-3, 1, 1)?, image.narrow(-3, 2, 1)?])
}

fn grey(image: &Tensor) -> Result<Tensor> {
    if !has_colours(image)? {
        return image.copy();
    }
    let [red, green, blue] = channels(image)?;
    red.mul(0.2989)?.add(green.mul(0.587)?)?.add(blue.mul(0.114)?)?.to_dtype(image.dtype())
}

/// The image, moved to `factor` times its distance from `base`.
fn blend(image: &Tensor, base: &Tensor, factor: f64) -> Result<Tensor> {
    let white = if image.dtype() == DType::UInt8 { 255.0 } else { 1.0 };
    image.mul(factor)?.add(base.mul(1.0 - factor)?)?.clamp(0.0, white)?.to_dtype(image.dtype())
}

fn turn_hue(image: &Tensor, turn: f64) -> Result<Tensor> {
    let (floats, is_bytes) = (image.to_dtype(DType::Float32)?, image.dtype() == DType::UInt8);
    let floats = if is_bytes { floats.div(255)? } else { floats };
    let [red, green, blue] = channels(&floats)?;
    let high = red.maximum(&green)?.maximum(&blue)?;
    let range = high.sub(red.minimum(&green)?.minimum(&blue)?)?;
    let divisor = range.masked_fill(&range.eq(0.0)?, 1.0)?;
    let sixths = |start: f64, next: &Tensor, previous: &Tensor| next.sub(previous)?.div(&divisor)?.add(start);
    let unless_red = choose(&high.eq(&green)?, sixths(2.0, &blue, &red)?, sixths(4.0, &red, &green)?)?;
    let hue = choose(&high.eq(&red)?, sixths(0.0, &green, &blue)?, unless_red)?.add(6.0 * turn)?;
    // A channel is highest within a sixth of its own hue, and lowest within a sixth of the opposite one.
    let level = |own: f64| {
        let distance = hue.add(3.0 - own)?.remainder(6.0)?.sub(3.0)?.abs()?;
        high.sub(range.mul(distance.sub(1.0)?.clamp(0.0, 1.0)?)?)
    };
    let turned = cat(&[level(0.0)?, level(2.0)?, level(4.0)?], -3)?;
    if is_bytes { turned.mul(255.999)? } else { turned }.to_dtype(image.dtype())
}

impl Aspect {
    fn adjust(self, image: &Tensor, form: Form, amount: f64) -> Result<Tensor> {
        match (self, form, has_colours(image)?) {
            (Self::Saturation | Self::Hue, _, false) => Ok(image.clone()),
            (Self::Brightness, Form::Picture, _) => shade::brightness(image, amount),
            (Self::Contrast, Form::Picture, _) => shade::contrast(image, amount),
            (Self::Saturation, Form::Picture, _) => shade::saturation(image, amount),
            (Self::Hue, Form::Picture, _) => shade::hue(image, amount),
            (Self::Brightness, ..) => blend(image, &image.zeros_like()?, amount),
            (Self::Contrast, ..) => {
                let dtype = if image.dtype() == DType::UInt8 { DType::Float32 } else { image.dtype() };
                blend(image, &grey(image)?.to_dtype(dtype)?.mean_dim([-3, -2, -1], true)?, amount)
            }
            (Self::Saturation, ..) => blend(image, &grey(image)?, amount),
            (Self::Hue, ..) => turn_hue(image, amount),
        }
    }
}

impl Transform {
    /// Changes brightness, contrast, saturation and hue by random amounts, in a random order.
    pub fn color_jitter(options: JitterOptions) -> Result<Self> {
        let (mut settings, mut ranges) = (Vec::new(), Vec::new());
        for (aspect, name, (low, high)) in [
            (Aspect::Brightness, "brightness", options.brightness),
            (Aspect::Contrast, "contrast", options.contrast),
            (Aspect::Saturation, "saturation", options.saturation),
            (Aspect::Hue, "hue", options.hue),
        ] {
            let (least, neutral, most) =
                if aspect == Aspect::Hue { (-0.5, 0.0, 0.5) } else { (0.0, 1.0, f64::INFINITY) };
            let is_range = least <= low && low <= high && high <= most;
            ensure!(is_range, Argument, "`{name}` must be a range within {least} to {most}, not {low} to {high}");
            let changes = (low, high) != (neutral, neutral);
            settings.push((name, changes.then(|| Value::tuple([low, high])).into()));
            ranges.push(changes.then_some((aspect, (low, high))));
        }
        Ok(Self::random("ColorJitter", settings, move |image, form| {
            let order = default_generator().randperm(ranges.len(), on_cpu(DType::Int64))?.to_vec::<i64>()?;
            let draw = |(aspect, range)| Ok((aspect, uniform(range)?));
            let amounts = ranges.iter().map(|range| range.map(draw).transpose()).collect::<Result<Vec<_>>>()?;
            let mut changes = order.into_iter().filter_map(|position| amounts[position as usize]);
            changes.try_fold(image.clone(), |image, (aspect, amount)| aspect.adjust(&image, form, amount))
        }))
    }

    /// The image's brightness, in 1 channel or in 3 equal ones.
    pub fn grayscale(channels: usize) -> Result<Self> {
        ensure!(matches!(channels, 1 | 3), Argument, "`num_output_channels` is 1 or 3, not {channels}");
        Ok(Self::fixed("Grayscale", vec![("num_output_channels", channels.into())], move |image, form| {
            let plane = if form == Form::Picture { shade::grey(image)? } else { grey(image)? };
            // torchvision leaves a grey tensor with one channel.
            if channels == 1 || (form == Form::Tensor && !has_colours(image)?) {
                Ok(plane)
            } else {
                cat(&[plane.clone(), plane.clone(), plane], -3)
            }
        }))
    }

    /// Subtracts `mean` and divides by `std`, each of which has one number, or one per channel.
    pub fn normalize(mean: &[f64], std: &[f64], inplace: bool) -> Result<Self> {
        ensure!(!std.contains(&0.0), Argument, "`std` has a zero, by which it cannot divide");
        let (mean, std) = (mean.to_vec(), std.to_vec());
        let settings = vec![("mean", mean.clone().into()), ("std", std.clone().into())];
        Ok(Self::fixed("Normalize", settings, move |image, _| {
            let dtype = image.dtype();
            ensure!(dtype.is_floating_point(), DType, "it takes floating point, not {dtype}; put it after ToTensor");
            let [.., channels, _, _] = image.shape()[..] else {
                bail!(Shape, "an image has shape [channels, height, width], not {}", image.shape());
            };
            let column = |name: &str, numbers: &[f64]| {
                let count = numbers.len();
                ensure!(count == 1 || count == channels, Shape, "`{name}` has {count} numbers for {channels} channels");
                Tensor::from_slice(numbers, [count, 1, 1])?.to_dtype(dtype)?.to(image.device())
            };
            let (mean, std) = (column("mean", &mean)?, column("std", &std)?);
            if inplace { image.sub_(mean)? } else { image.sub(mean)? }.div_(std)
        }))
    }
}
