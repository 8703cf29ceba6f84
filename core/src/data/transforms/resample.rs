//! Resizing with the results of Pillow 13, byte for byte. Its rounding alone moves a ViT's logits by more than 1e-3.

use super::picture::{check_sides, redraw, to_picture};
use crate::base::Result;
use crate::tensor::Tensor;

/// Weights are whole multiples of two to the minus this.
const PRECISION: u32 = 22;
const HALF: i32 = 1 << (PRECISION - 1);

/// How a resized image's pixels are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InterpolationMode {
    /// The pixel in which a new one starts; before `ToTensor`, as [`Self::NearestExact`].
    Nearest,
    /// The pixel in which a new one has its centre.
    NearestExact,
    /// A linear mix.
    #[default]
    Bilinear,
    /// A cubic mix.
    Bicubic,
}

/// The first of the old pixels that a new one is made of, and their weights.
type Window = (usize, Vec<i32>);

impl InterpolationMode {
    pub(super) const ALL: [Self; 4] = [Self::Nearest, Self::NearestExact, Self::Bilinear, Self::Bicubic];

    pub(super) fn name(self) -> &'static str {
        ["nearest", "nearest-exact", "bilinear", "bicubic"][self as usize]
    }

    pub(super) fn mixes(self) -> bool {
        matches!(self, Self::Bilinear | Self::Bicubic)
    }

    fn weight(self, distance: f64) -> f64 {
        match (self, distance.abs()) {
            (Self::Bicubic, x @ ..1.0) => (1.5 * x - 2.5) * x * x + 1.0,
            (Self::Bicubic, x @ ..2.0) => -0.5 * (((x - 5.0) * x + 8.0) * x - 4.0),
            (_, x) => (1.0 - x).max(0.0),
        }
    }

    fn windows(self, old: usize, new: usize) -> Vec<Window> {
        let scale = old as f64 / new as f64;
        if !self.mixes() {
            // Pillow adds up the steps, and the sum's rounding shows.
            let centres = std::iter::successors(Some(scale / 2.0), |centre| Some(centre + scale));
            return centres.take(new).map(|centre| ((centre as usize).min(old - 1), vec![1 << PRECISION])).collect();
        }
        let stretch = scale.max(1.0);
        let reach = stretch * if self == Self::Bicubic { 2.0 } else { 1.0 };
        let window = |position: usize| {
            let centre = (position as f64 + 0.5) * scale;
            let [start, end] = [-reach, reach].map(|offset| ((centre + offset + 0.5) as usize).min(old));
            let weights: Vec<f64> = (start..end).map(|at| self.weight((at as f64 - centre + 0.5) / stretch)).collect();
            let total: f64 = weights.iter().sum();
            (start, weights.iter().map(|weight| (weight / total * f64::from(1 << PRECISION)).round() as i32).collect())
        };
        (0..new).map(window).collect()
    }

    fn change_width(self, picture: &Tensor, new: usize) -> Result<Tensor> {
        let (channels, height, old) = (picture.size(0)?, picture.size(1)?, picture.size(2)?);
        if old == new {
            return Ok(picture.clone());
        }
        let (windows, mix) = (self.windows(old, new), if channels == 1 { mix_pixels::<1> } else { mix_pixels::<3> });
        redraw(picture, [channels, height, new], &|from, to| {
            for (from, to) in from.chunks(old * channels).zip(to.chunks_mut(new * channels)) {
                mix(&windows, from, to);
            }
        })
    }

    fn change_height(self, picture: &Tensor, new: usize) -> Result<Tensor> {
        let (channels, old, width) = (picture.size(0)?, picture.size(1)?, picture.size(2)?);
        if old == new {
            return Ok(picture.clone());
        }
        let (windows, length) = (self.windows(old, new), width * channels);
        redraw(picture, [channels, new, width], &|from, to| {
            let mut sums = vec![0; length];
            for ((start, weights), to) in windows.iter().zip(to.chunks_mut(length)) {
                sums.fill(HALF);
                for (row, &weight) in from[start * length..].chunks(length).zip(weights) {
                    sums.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += i32::from(byte) * weight);
                }
                to.iter_mut().zip(&sums).for_each(|(byte, &sum)| *byte = level(sum));
            }
        })
    }
}

fn level(sum: i32) -> u8 {
    (sum >> PRECISION).clamp(0, 255) as u8
}

/// Resizes one row.
fn mix_pixels<const CHANNELS: usize>(windows: &[Window], from: &[u8], to: &mut [u8]) {
    let (from, to) = (from.as_chunks::<CHANNELS>().0, to.as_chunks_mut::<CHANNELS>().0);
    for ((start, weights), to) in windows.iter().zip(to) {
        let mut sums = [HALF; CHANNELS];
        for (pixel, &weight) in from[*start..].iter().zip(weights) {
            sums.iter_mut().zip(pixel).for_each(|(sum, &byte)| *sum += i32::from(byte) * weight);
        }
        *to = sums.map(level);
    }
}

/// An image of 1 or 3 channels, as bytes at another height and width.
pub fn resize_picture(image: &Tensor, sides: [usize; 2], mode: InterpolationMode) -> Result<Tensor> {
    let (picture, [height, width]) = (to_picture(image)?, check_sides(sides)?);
    let [lower, narrower] = [(1, height), (2, width)].map(|(dim, new)| picture.shape()[dim] as i64 - new as i64);
    // Each pass rounds, so their order shows.
    if lower > 0 && lower > 2 * narrower {
        mode.change_width(&mode.change_height(&picture, height)?, width)
    } else {
        mode.change_height(&mode.change_width(&picture, width)?, height)
    }
}
