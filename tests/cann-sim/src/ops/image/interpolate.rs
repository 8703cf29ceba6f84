//! Resizing planes.

use crate::ops::prelude::*;

operators! {
    // CV image/upsample_nearest3d and image/upsample_nearest2d_grad
    Cv UpsampleNearest2dV2(x: In, size: Ints, scale_h: f32, scale_w: f32, out: Out) =
        Resize::new(x, out, &size, [scale_h, scale_w], Reading::Nearest)?.forward();
    Cv UpsampleNearest2dBackward(grad: In, size: Ints, shape: Ints, scale_h: f64, scale_w: f64, out: Out) =
        Resize::new(out, grad, &size, [scale_h, scale_w], Reading::Nearest)?.backward(&shape);
    // CV image/upsample_bilinear2d and image/upsample_bilinear2d_grad
    Cv UpsampleBilinear2d(x: In, size: Ints, aligned: bool, scale_h: f64, scale_w: f64, out: Out) = {
        require!(scale_h >= 0.0 && scale_w >= 0.0, "scalesH and scalesW cannot be negative");
        Resize::new(x, out, &size, [scale_h, scale_w], Reading::Linear { aligned })?.forward()
    };
    Cv UpsampleBilinear2dBackwardV2(
        grad: In, size: Ints, shape: Ints, aligned: bool, scale_h: f64, scale_w: f64, out: Out
    ) = Resize::new(out, grad, &size, [scale_h, scale_w], Reading::Linear { aligned })?.backward(&shape);
}

#[derive(Clone, Copy)]
enum Reading {
    Nearest,
    Linear { aligned: bool },
}

#[derive(Clone, Copy)]
struct Resize {
    before: Tensor,
    after: Tensor,
    scales: [f64; 2],
    reading: Reading,
}

fn lists(tensor: Tensor, first: usize, sizes: &[i64]) -> bool {
    tensor.shape[first..].iter().map(|&size| size as i64).eq(sizes.iter().copied())
}

impl Resize {
    fn new(before: Tensor, after: Tensor, size: &[i64], scales: [f64; 2], reading: Reading) -> Result<Self> {
        before.typed(CORE_FLOATS)?.ranked(4..=4)?.channels_first()?;
        after.of_type(before.dtype)?.ranked(4..=4)?.channels_first()?;
        let fits = before.shape[..2] == after.shape[..2] && lists(after, 2, size);
        require!(fits, "outputSize {size:?} does not lead from {:?} to {:?}", before.shape, after.shape);
        require!(!before.shape[1..].contains(&0) && !size.contains(&0), "only the batch may be empty");
        Ok(Self { before, after, scales, reading })
    }

    /// The two positions that an output reads along an axis, with their weights.
    fn taps(&self, axis: usize, output: usize) -> [(usize, f64); 2] {
        let (from, to) = (self.before.shape[2 + axis], self.after.shape[2 + axis]);
        let is_scaled = self.scales.iter().all(|&scale| scale > 0.0) && from != to;
        let step = if is_scaled { self.scales[axis].recip() } else { from as f64 / to as f64 };
        let at = match self.reading {
            Reading::Nearest => f64::from((output as f32 * step as f32).floor()),
            Reading::Linear { aligned: true } => (output * (from - 1)) as f64 / (to - 1).max(1) as f64,
            Reading::Linear { aligned: false } => ((output as f64 + 0.5) * step - 0.5).max(0.0),
        };
        [(at as usize, 1.0 - at.fract()), (at as usize + 1, at.fract())].map(|tap| (tap.0.min(from - 1), tap.1))
    }

    /// Visits each weight with its positions after and before.
    fn each_term(&self, mut visit: impl FnMut(f64, usize, usize)) {
        let (before, after) = (self.before.shape, self.after.shape);
        for output in 0..self.after.count() {
            let (plane, row, column) =
                (output / (after[2] * after[3]), output / after[3] % after[2], output % after[3]);
            for (row, down) in self.taps(0, row) {
                for (column, across) in self.taps(1, column).into_iter().filter(|tap| tap.1 * down != 0.0) {
                    visit(down * across, output, (plane * before[2] + row) * before[3] + column);
                }
            }
        }
    }

    fn forward(self) -> Result<Kernel> {
        kernel(move |memory| {
            let (x, mut result) = (memory.reals(self.before), vec![0.0; self.after.count()]);
            self.each_term(|weight, output, input| result[output] += weight * x[input]);
            memory.write(self.after, result)
        })
    }

    fn backward(self, shape: &[i64]) -> Result<Kernel> {
        require!(lists(self.before, 0, shape), "inputSize {shape:?} is not the shape {:?}", self.before.shape);
        kernel(move |memory| {
            let (grad, mut result) = (memory.reals(self.after), vec![0.0; self.before.count()]);
            self.each_term(|weight, output, input| result[input] += weight * grad[output]);
            memory.write(self.before, result)
        })
    }
}
