//! Sampling planes and volumes at the points of a grid.

use crate::ops::prelude::*;

operators! {
    // CV image/grid_sample
    Cv GridSampler2D(x: In, grid: In, mode: i64, padding: i64, aligned: bool, out: Out) =
        Sampler::new(2, x, grid, mode, padding, aligned)?.forward(out);
    Cv GridSampler3D(x: In, grid: In, mode: i64, padding: i64, aligned: bool, out: Out) =
        Sampler::new(3, x, grid, mode, padding, aligned)?.forward(out);
    // CV image/grid_sampler2_d_grad and image/grid_sampler3_d_grad
    Cv GridSampler2DBackward(
        grad: In, x: In, grid: In, mode: i64, padding: i64, aligned: bool, mask: Bools, grad_x: Out, grad_grid: Out
    ) = Sampler::new(2, x, grid, mode, padding, aligned)?.backward(grad, &mask, [grad_x, grad_grid]);
    Cv GridSampler3DBackward(
        grad: In, x: In, grid: In, mode: i64, padding: i64, aligned: bool, mask: Bools, grad_x: Out, grad_grid: Out
    ) = Sampler::new(3, x, grid, mode, padding, aligned)?.backward(grad, &mask, [grad_x, grad_grid]);
}

const BILINEAR: i64 = 0;
const NEAREST: i64 = 1;
const BICUBIC: i64 = 2;
const ZEROS: i64 = 0;
const REFLECTION: i64 = 2;

/// An element that a point reads.
struct Tap {
    position: usize,
    weight: f64,
    /// The weight's derivative by each coordinate, from the outermost axis on.
    slopes: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Sampler {
    x: Tensor,
    grid: Tensor,
    mode: i64,
    padding: i64,
    aligned: bool,
    /// The output's.
    shape: Dims,
}

/// The cubic convolution kernel at a distance up to 2, and its derivative.
fn cubic(distance: f64) -> (f64, f64) {
    const A: f64 = -0.75;
    let (d, sign) = (distance.abs(), distance.signum());
    match d <= 1.0 {
        true => {
            ((A + 2.0) * d.powi(3) - (A + 3.0) * d * d + 1.0, sign * (3.0 * (A + 2.0) * d * d - 2.0 * (A + 3.0) * d))
        }
        false => (A * (d.powi(3) - 5.0 * d * d + 8.0 * d - 4.0), sign * A * (3.0 * d * d - 10.0 * d + 8.0)),
    }
}

impl Sampler {
    fn new(axes: usize, x: Tensor, grid: Tensor, mode: i64, padding: i64, aligned: bool) -> Result<Self> {
        x.typed(FLOATS)?.ranked(axes + 2..=axes + 2)?.channels_first()?;
        grid.of_type(x.dtype)?.ranked(axes + 2..=axes + 2)?;
        let last_mode = if axes == 2 && is_910b() { BICUBIC } else { NEAREST };
        require!((BILINEAR..=last_mode).contains(&mode), "interpolationMode cannot be {mode}");
        require!((ZEROS..=REFLECTION).contains(&padding), "paddingMode cannot be {padding}");
        let fits = grid.shape[0] == x.shape[0] && grid.shape[axes + 1] == axes && !x.shape[2..].contains(&0);
        require!(fits, "grid {:?} does not fit the input {:?}", grid.shape, x.shape);
        let shape = Dims::new(&[&x.shape[..2], &grid.shape[1..=axes]].concat());
        Ok(Self { x, grid, mode, padding, aligned, shape })
    }

    /// Where the padding puts a position, and the derivative of that.
    fn padded(&self, mut at: f64, size: f64) -> (f64, f64) {
        let ((low, span), mut slope) = (if self.aligned { (0.0, size - 1.0) } else { (-0.5, size) }, 1.0);
        if self.padding == REFLECTION && span > 0.0 {
            let phase = (at - low).rem_euclid(2.0 * span);
            (at, slope) = if phase <= span { (low + phase, 1.0) } else { (low + 2.0 * span - phase, -1.0) };
        }
        let is_free = self.padding == ZEROS || (at > 0.0 && at < size - 1.0);
        if is_free { (at, slope) } else { (at.clamp(0.0, size - 1.0), 0.0) }
    }

    /// The positions along one axis that a coordinate reads, each with its weight and that weight's derivative.
    fn along(&self, coordinate: f64, size: f64) -> Vec<(usize, f64, f64)> {
        let scale = if self.aligned { size - 1.0 } else { size } / 2.0;
        let exact = coordinate * scale + (size - 1.0) / 2.0;
        let (at, slope) = self.padded(exact, size);
        let taps = match self.mode {
            NEAREST => vec![(at.round_ties_even(), 1.0, 0.0)],
            BILINEAR => vec![(at.floor(), 1.0 - (at - at.floor()), -slope), (at.floor() + 1.0, at - at.floor(), slope)],
            _ => Vec::from([-1.0, 0.0, 1.0, 2.0].map(|step| {
                let (weight, slope) = cubic(exact - exact.floor() - step);
                (self.padded(exact.floor() + step, size).0, weight, slope)
            })),
        };
        let inside = taps.into_iter().filter(|tap| (0.0..size).contains(&tap.0));
        inside.map(|(at, weight, slope)| (at as usize, weight, slope * scale)).collect()
    }

    /// A point lists its coordinates from the innermost axis on.
    fn taps(&self, point: &[f64]) -> Vec<Tap> {
        let mut taps = vec![Tap { position: 0, weight: 1.0, slopes: Vec::new() }];
        for (&coordinate, &size) in point.iter().rev().zip(&self.x.shape[2..]) {
            let next = self.along(coordinate, size as f64);
            let pairs = taps.iter().flat_map(|tap| next.iter().map(move |next| (tap, *next)));
            let joined = pairs.map(|(tap, (at, weight, slope))| Tap {
                position: tap.position * size + at,
                weight: tap.weight * weight,
                slopes: tap.slopes.iter().map(|earlier| earlier * weight).chain([tap.weight * slope]).collect(),
            });
            taps = joined.collect();
        }
        taps
    }

    /// Visits each tap in each channel, with its point's number and its positions in the output and the input.
    fn each_term(&self, grid: &[f64], mut visit: impl FnMut(&Tap, usize, usize, usize)) {
        let (channels, points, plane) =
            (self.shape[1], shape::count(&self.shape[2..]), shape::count(&self.x.shape[2..]));
        for (number, point) in runs(grid, self.x.rank() - 2).enumerate() {
            for tap in self.taps(point) {
                for channel in (0..channels).map(|channel| number / points * channels + channel) {
                    visit(&tap, number, channel * points + number % points, channel * plane + tap.position);
                }
            }
        }
    }

    fn forward(self, out: Tensor) -> Result<Kernel> {
        out.of_type(self.x.dtype)?.shaped(&self.shape)?.channels_first()?;
        kernel(move |memory| {
            let (x, mut result) = (memory.reals(self.x), vec![0.0; out.count()]);
            self.each_term(&memory.reals(self.grid), |tap, _, output, input| result[output] += tap.weight * x[input]);
            memory.write(out, result)
        })
    }

    /// Both outputs must be given, and only those in the mask are written.
    fn backward(self, grad: Tensor, mask: &[bool], outputs: [Tensor; 2]) -> Result<Kernel> {
        require!(mask.len() == 2, "outputMask has {} entries, not 2", mask.len());
        grad.of_type(self.x.dtype)?.shaped(&self.shape)?;
        outputs[0].like(self.x).and(outputs[1].like(self.grid))?;
        let outputs = [0, 1].map(|which| mask[which].then_some(outputs[which]));
        kernel(move |memory| {
            let ([g, x, grid], axes) =
                ([grad, self.x, self.grid].map(|tensor| memory.reals(tensor)), self.x.rank() - 2);
            let (mut grad_x, mut grad_grid) = (vec![0.0; x.len()], vec![0.0; grid.len()]);
            self.each_term(&grid, |tap, point, output, input| {
                grad_x[input] += g[output] * tap.weight;
                for (coordinate, slope) in tap.slopes.iter().rev().enumerate() {
                    grad_grid[point * axes + coordinate] += g[output] * x[input] * slope;
                }
            });
            write_given(memory, outputs, [grad_x, grad_grid])
        })
    }
}
