//! Borders, crops and flips, which move pixels and change none.

use super::picture::{check_sides, sides};
use super::transform::{Transform, offset, uniform};
use crate::base::{Ints, Result, bail, ensure, options};
use crate::ops::arrange::pad::{PadMode, pad};
use crate::ops::public::cat;
use crate::tensor::Tensor;
use crate::value::Value;

/// What a border is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BorderMode {
    /// The colour `fill`.
    #[default]
    Constant,
    /// The pixel at the edge.
    Edge,
    /// The mirror image, without the pixel at the edge.
    Reflect,
    /// The mirror image, with it.
    Symmetric,
}

options! {
    /// The border that [`Transform::random_crop`] adds first.
    pub struct CropOptions {
        /// One width for all sides, two for left and right and for top and bottom, or left, top, right and bottom.
        padding: Ints = Ints::default(),
        /// Whether an image that is still too small gets more.
        pad_if_needed: bool = false,
        /// A constant border's level, or one per channel. Before `ToTensor` levels go up to 255.
        fill: Vec<f64> = vec![0.0],
        /// What the border is made of.
        padding_mode: BorderMode = BorderMode::Constant,
    }
}

/// Above and below, then left and right.
type Widths = [[usize; 2]; 2];

impl BorderMode {
    /// The pixel that is seen at `position`, which may be outside the `length` pixels that there are.
    fn source(self, position: i64, length: i64) -> i64 {
        let folded = |period: i64, last: i64| position.rem_euclid(period).min(last - position.rem_euclid(period));
        match self {
            Self::Reflect if length > 1 => folded(2 * length - 2, 2 * length - 2),
            Self::Symmetric => folded(2 * length, 2 * length - 1),
            _ => position.clamp(0, length - 1),
        }
    }
}

impl CropOptions {
    fn widths(&self) -> Result<Widths> {
        let widths: Option<Vec<usize>> = self.padding.iter().map(|&width| width.try_into().ok()).collect();
        Ok(match widths.as_deref() {
            Some([]) => [[0; 2]; 2],
            Some(&[all]) => [[all; 2]; 2],
            Some(&[across, down]) => [[down; 2], [across; 2]],
            Some(&[left, top, right, bottom]) => [[top, bottom], [left, right]],
            _ => bail!(Argument, "`padding` is 1, 2 or 4 widths of at least 0"),
        })
    }

    fn surround(&self, image: &Tensor, widths: Widths) -> Result<Tensor> {
        let old = sides(image)?;
        if widths == [[0; 2]; 2] {
            return Ok(image.clone());
        }
        check_sides([0, 1].map(|axis| widths[axis].into_iter().fold(old[axis], usize::saturating_add)))?;
        let [[top, bottom], [left, right]] = widths.map(|pair| pair.map(|width| width as i64));
        if self.padding_mode != BorderMode::Constant {
            let extend = |image: &Tensor, dim: i64, length: i64, [before, after]: [i64; 2]| {
                let sources: Vec<_> =
                    (-before..length + after).map(|at| self.padding_mode.source(at, length)).collect();
                image.index_select(dim, &Tensor::from_slice(&sources, sources.len())?.to(image.device())?)
            };
            return extend(&extend(image, -2, old[0] as i64, [top, bottom])?, -1, old[1] as i64, [left, right]);
        }
        let filled =
            |image: &Tensor, level: f64| pad(image, [left, right, top, bottom], PadMode::Constant(level.into()));
        if let [level] = self.fill[..] {
            return filled(image, level);
        }
        let (channels, levels) = (image.size(-3)?, self.fill.len());
        ensure!(channels == levels, Argument, "`fill` has {levels} levels for {channels} channels");
        let planes = (0..).zip(&self.fill).map(|(channel, &level)| filled(&image.narrow(-3, channel, 1)?, level));
        cat(&planes.collect::<Result<Vec<_>>>()?, -3)
    }

    fn shown_padding(&self) -> Value {
        match self.padding[..] {
            [] => Value::None,
            [all] => all.into(),
            _ => Value::tuple(self.padding.to_vec()),
        }
    }
}

/// A height and a width from one number for both, or from two.
pub(super) fn two_sides(size: &Ints) -> Result<[usize; 2]> {
    match size[..] {
        [side] => check_sides([side.try_into().unwrap_or(0); 2]),
        [height, width] => check_sides([height, width].map(|side| side.try_into().unwrap_or(0))),
        _ => bail!(Argument, "`size` is one number, or a height and a width"),
    }
}

pub(super) fn crop(image: &Tensor, [top, left]: [usize; 2], [height, width]: [usize; 2]) -> Result<Tensor> {
    image.narrow(-2, top as i64, height)?.narrow(-1, left as i64, width)
}

fn flip(name: &'static str, dim: i64, p: f64) -> Result<Transform> {
    ensure!((0.0..=1.0).contains(&p), Argument, "`p` is from 0 to 1, not {p}");
    Ok(Transform::random(name, vec![("p", p.into())], move |image, _| {
        sides(image)?;
        if (uniform((0.0, 1.0))? as f32) < p as f32 { image.flip([dim]) } else { Ok(image.clone()) }
    }))
}

impl Transform {
    /// The middle of the image, with a black border if it is too small.
    pub fn center_crop(size: impl Into<Ints>) -> Result<Self> {
        let size = two_sides(&size.into())?;
        Ok(Self::fixed("CenterCrop", vec![("size", Value::tuple(size))], move |image, _| {
            let old = sides(image)?;
            let lacking = [0, 1].map(|axis| size[axis].saturating_sub(old[axis]));
            let image = CropOptions::default().surround(image, lacking.map(|count| [count / 2, count.div_ceil(2)]))?;
            let start = |axis: usize| (old[axis].saturating_sub(size[axis]) as f64 / 2.0).round_ties_even() as usize;
            crop(&image, [0, 1].map(start), size)
        }))
    }

    /// A part of the image at a random place.
    pub fn random_crop(size: impl Into<Ints>, options: CropOptions) -> Result<Self> {
        let (size, widths) = (two_sides(&size.into())?, options.widths()?);
        let settings = vec![("size", Value::tuple(size)), ("padding", options.shown_padding())];
        Ok(Self::random("RandomCrop", settings, move |image, _| {
            let mut image = options.surround(image, widths)?;
            if options.pad_if_needed {
                let old = sides(&image)?;
                image = options.surround(&image, [0, 1].map(|axis| [size[axis].saturating_sub(old[axis]); 2]))?;
            }
            let [height, width] = sides(&image)?;
            match (height.checked_sub(size[0]), width.checked_sub(size[1])) {
                (Some(0), Some(0)) => Ok(image),
                (Some(rows), Some(columns)) => crop(&image, [offset(rows)?, offset(columns)?], size),
                _ => bail!(
                    Shape,
                    "an image of {height} x {width} has no part of {} x {}; resize it first, or set `pad_if_needed`",
                    size[0],
                    size[1]
                ),
            }
        }))
    }

    /// Swaps left and right with probability `p`.
    pub fn random_horizontal_flip(p: f64) -> Result<Self> {
        flip("RandomHorizontalFlip", -1, p)
    }

    /// Swaps top and bottom with probability `p`.
    pub fn random_vertical_flip(p: f64) -> Result<Self> {
        flip("RandomVerticalFlip", -2, p)
    }
}
