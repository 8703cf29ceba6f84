//! Resizing with the results of Pillow 13, byte for byte. Its rounding alone moves a ViT's logits by more than 1e-3.

use mindtorch::{Result, Tensor};

/// Weights are whole multiples of one over this.
const UNIT: i64 = 1 << 22;

#[derive(Clone, Copy)]
pub(super) enum Filter {
    Bilinear,
    Bicubic,
}

impl Filter {
    fn weight(self, distance: f64) -> f64 {
        match (self, distance.abs()) {
            (Self::Bilinear, x) => (1.0 - x).max(0.0),
            (Self::Bicubic, x @ ..1.0) => (1.5 * x - 2.5) * x * x + 1.0,
            (Self::Bicubic, x @ ..2.0) => -0.5 * (((x - 5.0) * x + 8.0) * x - 4.0),
            (Self::Bicubic, _) => 0.0,
        }
    }

    /// For each of `new` positions, the first of the `old` ones that it is made of, and their weights.
    fn windows(self, old: usize, new: usize) -> Vec<(usize, Vec<i64>)> {
        let scale = old as f64 / new as f64;
        let stretch = scale.max(1.0);
        let reach = stretch * if matches!(self, Self::Bicubic) { 2.0 } else { 1.0 };
        let window = |position: usize| {
            let centre = (position as f64 + 0.5) * scale;
            let [start, end] = [-reach, reach].map(|offset| ((centre + offset + 0.5) as usize).min(old));
            let weights: Vec<f64> = (start..end).map(|at| self.weight((at as f64 - centre + 0.5) / stretch)).collect();
            let total: f64 = weights.iter().sum();
            (start, weights.iter().map(|weight| (weight / total * UNIT as f64).round() as i64).collect())
        };
        (0..new).map(window).collect()
    }

    /// Resizes one dimension of an image of bytes.
    fn apply(self, image: &Tensor, dim: i64, new: usize) -> Result<Tensor> {
        let lines = image.transpose(dim, 2)?;
        let (shape, bytes) = (lines.shape().clone(), lines.to_vec::<u8>()?);
        let windows = self.windows(shape[2], new);
        let mix = |line: &[u8], (start, weights): &(usize, Vec<i64>)| {
            let sum: i64 = line[*start..].iter().zip(weights).map(|(&byte, weight)| i64::from(byte) * weight).sum();
            ((sum + UNIT / 2) / UNIT).clamp(0, 255) as u8
        };
        let resized: Vec<u8> =
            bytes.chunks(shape[2]).flat_map(|line| windows.iter().map(move |window| mix(line, window))).collect();
        mindtorch::tensor(resized)?.view([shape[0] as i64, shape[1] as i64, -1])?.transpose(dim, 2)
    }

    /// The image, of bytes and `[channels, height, width]`, at another height and width.
    pub(super) fn resize(self, image: &Tensor, [height, width]: [usize; 2]) -> Result<Tensor> {
        let [lower, narrower] = [(1, height), (2, width)].map(|(dim, new)| image.shape()[dim] as i64 - new as i64);
        // Each pass rounds, so their order shows.
        if lower > 0 && lower > 2 * narrower {
            self.apply(&self.apply(image, 1, height)?, 2, width)
        } else {
            self.apply(&self.apply(image, 2, width)?, 1, height)
        }
    }
}
