//! Sampling images and volumes at the points of a grid, whose coordinates run from -1 to 1.

use super::whole::{Composite, Whole, WholeBackward, whole};
use crate::base::{Ints, Result, bail, ensure, named};
use crate::dispatch::autocast;
use crate::ops::composite::in_float;
use crate::ops::operand::require_float;
use crate::ops::{GridIndexing, arange, choose, meshgrid, stack};
use crate::signature::family;
use crate::tensor::Tensor;

/// One of the elements that each point reads. Each field is `[N, 1, points]`.
struct Tap {
    position: Tensor,
    inside: Tensor,
    weight: Tensor,
}

impl Tap {
    /// The tap that also is `next` along a further axis of `size` elements.
    fn and(&self, next: &Self, size: usize) -> Result<Self> {
        Ok(Self {
            position: next.position.add_scaled(&self.position, size)?,
            inside: (&self.inside & &next.inside)?,
            weight: self.weight.mul(&next.weight)?,
        })
    }
}

/// Keys' cubic kernel at distances up to 1, and at those from 1 to 2.
fn cubic_weights(t: &Tensor) -> Result<[Tensor; 2]> {
    const A: f64 = -0.75;
    let near = t.mul(A + 2.0)?.sub(A + 3.0)?.mul(t)?.mul(t)?.add(1)?;
    Ok([near, t.sub(1)?.square()?.mul(t)?.mul(A)?])
}

/// `grid_sample` of input 0 at the points of input 1.
#[derive(Clone)]
pub struct Sampling {
    /// "bilinear", "nearest" or "bicubic".
    pub mode: String,
    /// "zeros", "border" or "reflection".
    pub padding_mode: String,
    /// Whether -1 and 1 are the centres of the outermost elements, or else their edges.
    pub align_corners: bool,
}

impl Sampling {
    /// Where positions along an axis of `size` elements are read.
    ///
    /// What is not finite goes where PyTorch's CPU kernels put it, which differs between planes and volumes.
    fn padded(&self, x: &Tensor, size: f64, in_volume: bool) -> Result<Tensor> {
        let (low, span) = if self.align_corners { (0.0, size - 1.0) } else { (-0.5, size) };
        let edge = if in_volume { size - 1.0 } else { 0.0 };
        match self.padding_mode.as_str() {
            // So far out, every tap misses, and no weight is infinite.
            "zeros" if in_volume => x.masked_fill(&x.isnan()?, -3)?.clamp(-3.0, size + 2.0),
            "zeros" => x.clamp(-3.0, size + 2.0)?.masked_fill(&x.isinf()?, f64::NAN),
            "reflection" if span > 0.0 => {
                let from_end = choose(&x.isfinite()?, x, edge)?.sub(low)?.remainder(2.0 * span)?.sub(span)?.abs()?;
                (low + span - from_end)?.clamp(0.0, size - 1.0)
            }
            "reflection" | "border" => x.masked_fill(&x.isnan()?, edge)?.clamp(0.0, size - 1.0),
            other => bail!(Argument, "padding_mode is \"zeros\", \"border\" or \"reflection\", not {other:?}"),
        }
    }

    fn taps(&self, coordinate: &Tensor, size: f64, in_volume: bool) -> Result<Vec<Tap>> {
        let x = match self.align_corners {
            true => coordinate.add(1)?.mul((size - 1.0) / 2.0)?,
            false => coordinate.add(1)?.mul(size / 2.0)?.sub(0.5)?,
        };
        let tap = |position: Tensor, weight: Tensor| {
            let inside = (position.ge(0)? & position.lt(size))?;
            Ok(Tap { position: choose(&inside, position.detach(), 0)?.long()?, inside, weight })
        };
        let is_padded_first = self.mode != "bicubic" || self.padding_mode == "zeros";
        let x = if is_padded_first { self.padded(&x, size, in_volume)? } else { x };
        let floor = x.detach().floor()?;
        let past = x.sub(&floor)?;
        let short = (1.0 - &past)?;
        match self.mode.as_str() {
            "bilinear" => Ok(vec![tap(floor.clone(), short)?, tap(floor.add(1)?, past)?]),
            // The weight is 1, and gives the grid its gradient of zero.
            "nearest" => Ok(vec![tap(x.round()?, choose(&x.isnan()?, 1, x.abs()?.add(1)?.sign()?)?)?]),
            "bicubic" => {
                let ([second, first], [third, fourth]) = (cubic_weights(&past)?, cubic_weights(&short)?);
                let at = |(step, weight): (i32, Tensor)| tap(self.padded(&floor.add(step)?, size, in_volume)?, weight);
                (-1..).zip([first, second, third, fourth]).map(at).collect()
            }
            other => bail!(Argument, "mode is \"bilinear\", \"nearest\" or \"bicubic\", not {other:?}"),
        }
    }

    fn sample(self, input: &Tensor, grid: &Tensor) -> Result<Tensor> {
        let (input, grid) = (input.autocast_float32()?, grid.autocast_float32()?);
        let (shape, points, dtype) = (input.shape(), grid.shape(), input.dtype());
        let axes = shape.len().saturating_sub(2);
        let fits = (2..=3).contains(&axes) && points.len() == shape.len() && points[axes + 1] == axes;
        ensure!(fits, Shape, "it needs [N, C, H, W] and [N, H, W, 2], or their like in 3-D, not {shape} and {points}");
        ensure!(points[0] == shape[0], Shape, "there are {} grids for a batch of {}", points[0], shape[0]);
        ensure!(!shape[2..].contains(&0), Shape, "only the batch and the channels of the input can be empty");
        ensure!(self.mode != "bicubic" || axes == 2, Argument, "the mode \"bicubic\" needs an input of 4 dimensions");
        ensure!(grid.dtype() == dtype, DType, "the input is {dtype} but the grid is {}", grid.dtype());
        require_float(dtype)?;
        in_float([&input, &grid], |[input, grid]| whole(self, &[input, grid]))
    }
}

impl Composite for Sampling {
    fn compose(&self, inputs: &[&Tensor]) -> Result<Tensor> {
        let (input, grid) = (inputs[0], inputs[1]);
        let (shape, points, axes) = (input.shape(), grid.shape(), input.dim() - 2);
        let (flat, grid) = (input.flatten(2, -1)?, grid.flatten(1, -2)?.unsqueeze(1)?);
        // A point lists its coordinates from the last dimension to the first.
        let along =
            |axis: usize| self.taps(&grid.select(3, (axes - 1 - axis) as i64)?, shape[2 + axis] as f64, axes == 3);
        let mut taps = along(0)?;
        for axis in 1..axes {
            let (next, size) = (along(axis)?, shape[2 + axis]);
            let pairs = taps.iter().flat_map(|tap| next.iter().map(move |next| tap.and(next, size)));
            taps = pairs.collect::<Result<_>>()?;
        }
        let mut sum = flat.new_zeros([shape[0], shape[1], grid.size(2)?])?;
        for tap in taps {
            let values = flat.gather(2, &tap.position.expand(sum.shape())?)?;
            sum = sum.add(choose(&tap.inside, values, 0)?.mul(tap.weight)?)?;
        }
        sum.reshape([&shape[..2], &points[1..=axes]].concat())
    }
}

fn affine_grid(theta: &Tensor, size: &Ints, align_corners: bool) -> Result<Tensor> {
    require_float(theta.dtype())?;
    let (size, shape) = (size.to_shape()?, theta.shape());
    let axes = size.len().saturating_sub(2);
    let fits = (2..=3).contains(&axes) && shape == [size[0], axes, axes + 1] && !size.contains(&0);
    ensure!(fits, Shape, "it needs [N, 2, 3] and a size [N, C, H, W], or their like in 3-D, not {shape} and {size}");
    let _exact = autocast::suspend();
    theta.in_wide_dtype(|theta| {
        let line = |&count: &usize| {
            let (last, steps) = (count as f64 - 1.0, arange(0, count, 1, theta.options())?);
            steps.mul(2)?.sub(last)?.div(if align_corners { last.max(1.0) } else { last + 1.0 })
        };
        let mut columns = meshgrid(&size[2..].iter().map(line).collect::<Result<Vec<_>>>()?, GridIndexing::Ij)?;
        columns.reverse();
        columns.push(columns[0].ones_like()?);
        stack(&columns, -1)?.flatten(0, -2)?.matmul(&theta.transpose(1, 2)?)?.unflatten(1, &size[2..])
    })
}

family! {
    ops: [Whole<Sampling> = "grid_sample", WholeBackward<Sampling> = "grid_sample_backward"];

    /// The values of `[N, C, H, W]` at the points `(x, y)` of `[N, H, W, 2]`, or their like in 3-D. `mode` is
    /// "bilinear", "nearest" or "bicubic", and `padding_mode` is "zeros", "border" or "reflection".
    /// >>> F.grid_sample(torch.arange(4.0).view(1, 1, 2, 2), torch.zeros(1, 1, 1, 2), align_corners=False)
    [F] fn grid_sample(
        input: Tensor, grid: Tensor, mode: String = "bilinear", padding_mode: String = "zeros",
        align_corners: Option<bool> = None,
    ) => named("grid_sample", || {
        Sampling { mode, padding_mode, align_corners: align_corners == Some(true) }.sample(&input, &grid)
    });
    /// The grid with which `grid_sample` applies the affine maps `theta` to give images of `size`.
    /// >>> F.affine_grid(torch.eye(2, 3).unsqueeze(0), (1, 1, 2, 2), align_corners=False)
    [F] fn affine_grid(theta: Tensor, size: Ints, align_corners: Option<bool> = None)
        => named("affine_grid", || affine_grid(&theta, &size, align_corners == Some(true)));
}
