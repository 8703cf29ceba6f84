//! The transforms that change an image's scale.

use super::crop::{crop, two_sides};
use super::picture::{Form, check_sides, sides};
use super::resample::{InterpolationMode, resize_picture};
use super::transform::{Transform, offset, uniform};
use crate::base::{DType, Ints, Result, ensure, options};
use crate::ops::image::interpolate::{InterpolateMode, InterpolateOptions, interpolate};
use crate::tensor::Tensor;
use crate::value::Value;

/// How often a crop is drawn before the middle of the image is taken instead.
const ATTEMPTS: usize = 10;

options! {
    /// How [`Transform::resize`] resizes.
    pub struct ResizeOptions {
        /// How the new pixels are found.
        interpolation: InterpolationMode = InterpolationMode::Bilinear,
        /// The limit of the longer side, where the size is that of the shorter.
        max_size: Option<usize> = None,
        /// Whether shrinking averages all the pixels that a new one covers. Before `ToTensor` it always does.
        antialias: bool = true,
    }
}

options! {
    /// Which parts [`Transform::random_resized_crop`] takes, and how it resizes them.
    pub struct ResizedCropOptions {
        /// The least and the greatest share of the image's area.
        scale: (f64, f64) = (0.08, 1.0),
        /// The least and the greatest ratio of width to height.
        ratio: (f64, f64) = (3.0 / 4.0, 4.0 / 3.0),
        /// How the new pixels are found.
        interpolation: InterpolationMode = InterpolationMode::Bilinear,
        /// Whether shrinking averages all the pixels that a new one covers. Before `ToTensor` it always does.
        antialias: bool = true,
    }
}

fn resized(image: &Tensor, form: Form, size: [usize; 2], mode: InterpolationMode, antialias: bool) -> Result<Tensor> {
    let old = sides(image)?;
    if old == size {
        return Ok(image.clone());
    }
    if form == Form::Picture {
        return resize_picture(image, size, mode);
    }
    let (dtype, size) = (image.dtype(), check_sides(size)?);
    let planes = image.to_dtype(if dtype == DType::Float64 { dtype } else { DType::Float32 })?;
    let options = InterpolateOptions::default().size(size).mode(mode.name().parse::<InterpolateMode>()?);
    let planes = planes.reshape([1, -1, old[0] as i64, old[1] as i64])?;
    let planes = interpolate(&planes, options.antialias(antialias && mode.mixes()))?;
    let planes = planes.reshape(&[&image.shape()[..image.dim() - 2], &size].concat()[..])?;
    match dtype {
        DType::UInt8 => planes.clamp(0.0, 255.0)?.round()?.to_dtype(dtype),
        _ if dtype.is_floating_point() => planes.to_dtype(dtype),
        _ => planes.round()?.to_dtype(dtype),
    }
}

/// The sides in the same proportion, the shorter of which is `edge` unless the longer would pass `limit`.
fn with_shorter_side([height, width]: [usize; 2], edge: usize, limit: Option<usize>) -> [usize; 2] {
    let scaled = |side: usize, to: usize, from: usize| (side as f64 * to as f64 / from as f64) as usize;
    let long = scaled(height.max(width), edge, height.min(width));
    let [short, long] =
        limit.filter(|&limit| long > limit).map_or([edge, long], |limit| [scaled(edge, limit, long), limit]);
    if width <= height { [long, short] } else { [short, long] }
}

impl ResizedCropOptions {
    /// The corner and the sides of a part.
    fn draw(&self, [height, width]: [usize; 2]) -> Result<([usize; 2], [usize; 2])> {
        let whole = |length: f64| length.round_ties_even() as usize;
        // torchvision keeps the ratios in float32.
        let single = |number: f64| f64::from(number as f32);
        let logarithms = (single(single(self.ratio.0).ln()), single(single(self.ratio.1).ln()));
        for _ in 0..ATTEMPTS {
            let area = height as f64 * width as f64 * uniform(self.scale)?;
            let ratio = single(uniform(logarithms)?.exp());
            let part = [whole((area / ratio).sqrt()), whole((area * ratio).sqrt())];
            if (1..=height).contains(&part[0]) && (1..=width).contains(&part[1]) {
                return Ok(([offset(height - part[0])?, offset(width - part[1])?], part));
            }
        }
        let part = match width as f64 / height as f64 {
            ratio if ratio < self.ratio.0 => [whole(width as f64 / self.ratio.0).min(height), width],
            ratio if ratio > self.ratio.1 => [height, whole(height as f64 * self.ratio.1).min(width)],
            _ => [height, width],
        };
        Ok(([(height - part[0]) / 2, (width - part[1]) / 2], part))
    }
}

impl Transform {
    /// The image at a height and a width, or with one number at that length of its shorter side.
    pub fn resize(size: impl Into<Ints>, options: ResizeOptions) -> Result<Self> {
        let (size, ResizeOptions { interpolation, max_size, antialias }) = (size.into(), options);
        let (exact, is_edge) = (two_sides(&size)?, size.len() == 1);
        let is_limit = max_size.is_none_or(|limit| is_edge && limit > exact[0]);
        ensure!(is_limit, Argument, "`max_size` goes with one number as `size`, and must be greater");
        let settings = vec![
            ("size", if is_edge { exact[0].into() } else { Value::tuple(exact) }),
            ("interpolation", interpolation.name().into()),
            ("max_size", max_size.into()),
            ("antialias", antialias.into()),
        ];
        Ok(Self::fixed("Resize", settings, move |image, form| {
            let size = if is_edge { with_shorter_side(sides(image)?, exact[0], max_size) } else { exact };
            resized(image, form, size, interpolation, antialias)
        }))
    }

    /// A part of the image of random area, shape and place, resized to `size`.
    pub fn random_resized_crop(size: impl Into<Ints>, options: ResizedCropOptions) -> Result<Self> {
        let (size, ResizedCropOptions { scale, ratio, interpolation, antialias }) =
            (two_sides(&size.into())?, options.clone());
        let is_range = |(low, high): (f64, f64)| 0.0 <= low && low <= high && high.is_finite();
        let are_ranges = is_range(scale) && is_range(ratio) && ratio.0 > 0.0;
        ensure!(are_ranges, Argument, "`scale` and `ratio` are each a least and a greatest positive number");
        let shown = |(low, high): (f64, f64)| Value::tuple([low, high].map(|bound| (bound * 1e4).round() / 1e4));
        let settings = vec![
            ("size", Value::tuple(size)),
            ("scale", shown(scale)),
            ("ratio", shown(ratio)),
            ("interpolation", interpolation.name().into()),
            ("antialias", antialias.into()),
        ];
        Ok(Self::random("RandomResizedCrop", settings, move |image, form| {
            let (corner, part) = options.draw(sides(image)?)?;
            resized(&crop(image, corner, part)?, form, size, interpolation, antialias)
        }))
    }
}
