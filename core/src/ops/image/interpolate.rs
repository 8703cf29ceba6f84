//! Resizing signals, images and volumes.

use std::str::FromStr;

use super::filter::{Filter, Interpolation};
use super::resample::{Resample, ResampleBackward};
use super::window::{Adaptive, Pair};
use crate::base::{DType, Error, Ints, Result, bail, ensure, error, named, options};
use crate::dispatch::call;
use crate::ops::operand::require_float;
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::Value;

/// How [`interpolate`] finds values between the input's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InterpolateMode {
    /// The element in which an output starts.
    #[default]
    Nearest,
    /// The element in which an output has its centre, as in image libraries.
    NearestExact,
    /// Linear, for one spatial dimension.
    Linear,
    /// Linear, for two.
    Bilinear,
    /// Linear, for three.
    Trilinear,
    /// Cubic, for two.
    Bicubic,
    /// Adaptive average pooling.
    Area,
}

impl InterpolateMode {
    const ALL: [Self; 7] =
        [Self::Nearest, Self::NearestExact, Self::Linear, Self::Bilinear, Self::Trilinear, Self::Bicubic, Self::Area];

    /// PyTorch's name for it.
    pub const fn name(self) -> &'static str {
        ["nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic", "area"][self as usize]
    }

    /// The filter, unless it averages, and the number of spatial dimensions if it needs a certain one.
    fn parts(self) -> (Option<Filter>, Option<usize>) {
        match self {
            Self::Nearest => (Some(Filter::Nearest), None),
            Self::NearestExact => (Some(Filter::NearestExact), None),
            Self::Linear => (Some(Filter::Linear), Some(1)),
            Self::Bilinear => (Some(Filter::Linear), Some(2)),
            Self::Trilinear => (Some(Filter::Linear), Some(3)),
            Self::Bicubic => (Some(Filter::Cubic), Some(2)),
            Self::Area => (None, None),
        }
    }
}

impl FromStr for InterpolateMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || error!(Argument, "mode must be one of {}, not {name:?}", Self::ALL.map(Self::name).join(", "));
        Self::ALL.into_iter().find(|mode| mode.name() == name).ok_or_else(unknown)
    }
}

options! {
    /// The options of [`interpolate`], which needs either `size` or `scale_factor`.
    pub struct InterpolateOptions {
        /// The output's size: one for all spatial dimensions, or one for each.
        size: Ints = Ints::default(),
        /// What the sizes are multiplied by: one for all spatial dimensions, or one for each.
        scale_factor: Vec<f64> = Vec::new(),
        /// How values between the input's are found.
        mode: InterpolateMode = InterpolateMode::Nearest,
        /// For the linear and cubic modes: whether the corner elements keep their centres.
        align_corners: Option<bool> = None,
        /// Whether positions follow the ratio of the rounded sizes instead of `scale_factor`.
        recompute_scale_factor: bool = false,
        /// For the bilinear and bicubic modes: whether shrinking averages all the elements that an output covers.
        antialias: bool = false,
    }
}

impl InterpolateOptions {
    fn check(&self, axes: usize, dtype: DType) -> Result<()> {
        let (name, (filter, needed)) = (self.mode.name(), self.mode.parts());
        if let Some(needed) = needed.filter(|&needed| needed != axes) {
            bail!(Shape, "mode {name:?} needs an input of {} dimensions, not {}", needed + 2, axes + 2);
        }
        ensure!(self.align_corners.is_none() || needed.is_some(), Argument, "mode {name:?} takes no align_corners");
        ensure!(!self.antialias || needed == Some(2), Argument, "antialias needs the mode \"bilinear\" or \"bicubic\"");
        let either = self.size.is_empty() != self.scale_factor.is_empty();
        ensure!(either, Argument, "exactly one of size and scale_factor must be given");
        let recomputes_size = self.recompute_scale_factor && !self.size.is_empty();
        ensure!(!recomputes_size, Argument, "recompute_scale_factor goes with scale_factor, not with size");
        let given = self.size.len().max(self.scale_factor.len());
        ensure!(given == 1 || given == axes, Argument, "{given} sizes were given for {axes} spatial dimensions");
        let takes_bytes = filter.is_some() && matches!(needed, None | Some(2));
        if dtype == DType::UInt8 && takes_bytes { Ok(()) } else { require_float(dtype) }
    }

    /// The output's size along a spatial dimension of `len` elements, and the scale that positions follow.
    fn target(&self, axis: usize, len: usize) -> Result<(usize, Option<f64>)> {
        let scale = self.scale_factor.get(axis).or(self.scale_factor.first()).copied();
        let size = match scale {
            Some(scale) => (len as f64 * scale) as i64,
            None => self.size[axis.min(self.size.len() - 1)],
        };
        ensure!(size > 0, Argument, "a dimension of size {len} cannot be resized to {size}");
        Ok((usize::try_from(size).unwrap_or(usize::MAX), scale.filter(|_| !self.recompute_scale_factor)))
    }

    fn resize_planes(&self, input: &Tensor, targets: [(usize, Option<f64>); 2]) -> Result<Tensor> {
        let (size, scales): (Pair, _) = (targets.map(|target| target.0), targets.map(|target| target.1));
        let (align_corners, antialias) = (self.align_corners == Some(true), self.antialias);
        match self.mode.parts().0 {
            Some(filter) => call(&Resample(Interpolation { filter, size, scales, align_corners, antialias }), &[input]),
            None => call(&Resample(Adaptive { size }), &[input]),
        }
    }

    fn resize(&self, input: &Tensor) -> Result<Tensor> {
        let shape = input.shape();
        let target = |axis: usize| self.target(axis, shape[2 + axis]);
        match shape.len() {
            3 => self.resize_planes(&input.unsqueeze(2)?, [(1, None), target(0)?])?.squeeze_dim(2),
            4 => self.resize_planes(input, [target(0)?, target(1)?]),
            _ => {
                let (wide, targets) = (input.to_wide()?, [target(1)?, target(2)?]);
                let slices = self.resize_planes(&wide.flatten(1, 2)?, targets)?.flatten(2, 3)?;
                let (area, slices) = (slices.size(2)?, slices.unflatten(1, &shape[1..3])?);
                let volumes = self.resize_planes(&slices, [target(0)?, (area, None)])?;
                volumes.unflatten(3, targets.map(|target| target.0))?.to_dtype(input.dtype())
            }
        }
    }
}

/// Resizes the dimensions after the first two of `[N, C, L]`, `[N, C, H, W]` or `[N, C, D, H, W]`.
pub fn interpolate(input: &Tensor, options: InterpolateOptions) -> Result<Tensor> {
    named("interpolate", || {
        let shape = input.shape();
        let ranked = (3..=5).contains(&shape.len()) && !shape[1..].contains(&0);
        ensure!(ranked, Shape, "the input must be [N, C] and one to three sizes, none but N zero, not {shape}");
        options.check(shape.len() - 2, input.dtype())?;
        if input.dtype() != DType::UInt8 {
            return options.resize(input);
        }
        let resized = options.resize(&input.to_dtype(DType::Float32)?)?;
        resized.add(0.5)?.maximum(0.0)?.minimum(255.0)?.to_dtype(DType::UInt8)
    })
}

/// One number or a list of them.
pub(crate) struct Factors(pub(crate) Vec<f64>);

impl FromValue for Factors {
    fn expected() -> String {
        "a number or a list of numbers".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Vec::from_value(value)?.or(f64::from_value(value)?.map(|factor| vec![factor])).map(Self))
    }
}

family! {
    ops: [Resample<Interpolation> = "upsample", ResampleBackward<Interpolation> = "upsample_backward"];

    /// Resizes the dimensions after the first two, to `size` or by `scale_factor`.
    /// The modes are "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic" and "area".
    /// >>> F.interpolate(torch.arange(4.0).view(1, 1, 2, 2), scale_factor=2, mode="bilinear")
    [F] fn interpolate(
        input: Tensor, size: Option<Ints> = None, scale_factor: Option<Factors> = None, mode: String = "nearest",
        align_corners: Option<bool> = None, recompute_scale_factor: Option<bool> = None, antialias: bool = false,
    ) => interpolate(&input, InterpolateOptions {
        size: size.unwrap_or_default(),
        scale_factor: scale_factor.map(|factors| factors.0).unwrap_or_default(),
        mode: mode.parse()?,
        align_corners,
        recompute_scale_factor: recompute_scale_factor == Some(true),
        antialias,
    });
}
