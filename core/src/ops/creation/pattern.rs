//! The identity matrix, and evenly spaced numbers.

use super::create::{TensorOptions, arange, factories};
use crate::base::{DType, Device, DeviceType, Layout, Result, Shape, ensure, named};
use crate::ops::operand::Operand;
use crate::ops::pointwise::select::choose;
use crate::signature::family;
use crate::tensor::Tensor;

/// A matrix with ones on its diagonal and zeros elsewhere.
pub fn eye(rows: usize, columns: usize, options: impl Into<TensorOptions>) -> Result<Tensor> {
    let layout = Layout::contiguous(crate::Ints::from([rows, columns]).to_shape()?);
    named("eye", || options.into().create(layout, DType::default(), |matrix| matrix.zero_()?.fill_diagonal_(1)))
}

/// `steps` evenly spaced numbers from `start` to `end`, which are numbers or 0-dim tensors. Both ends are exact.
pub fn linspace<'s, 'e>(
    start: impl Into<Operand<'s>>,
    end: impl Into<Operand<'e>>,
    steps: usize,
    options: impl Into<TensorOptions>,
) -> Result<Tensor> {
    named("linspace", || spaced([&start.into(), &end.into()], steps, None, &options.into()))
}

/// `base` to the power of each number of a [`linspace`].
pub fn logspace<'s, 'e>(
    start: impl Into<Operand<'s>>,
    end: impl Into<Operand<'e>>,
    steps: usize,
    base: f64,
    options: impl Into<TensorOptions>,
) -> Result<Tensor> {
    named("logspace", || spaced([&start.into(), &end.into()], steps, Some(base), &options.into()))
}

fn spaced(ends: [&Operand<'_>; 2], steps: usize, base: Option<f64>, options: &TensorOptions) -> Result<Tensor> {
    let dtype = options.dtype.unwrap_or_default();
    ensure!(dtype != DType::Bool || steps < 2, DType, "a range cannot be bool");
    // The host has float64 whatever the card, and gives every device the same numbers.
    let device = if options.device.device_type() == DeviceType::Meta { options.device } else { Device::CPU };
    let [start, end] = ends.map(|end| {
        let end = end.to_tensor(if base.is_some() { DType::Float64 } else { dtype }, device)?;
        ensure!(end.dim() == 0, Shape, "each end must be a number or a 0-dim tensor, not of shape {}", end.shape());
        end.to_device(device)?.double()
    });
    let (start, end, last) = (start?, end?, steps.saturating_sub(1).max(1));
    options.create(Layout::contiguous(Shape::from([steps])), dtype, |range| {
        let (positions, step) = (arange(0, steps, 1, start.options())?, end.sub(&start)?.div(last)?);
        let (rising, falling) = ((positions.mul(&step)? + &start)?, (positions.sub(last)?.mul(&step)? + &end)?);
        let numbers = choose(&positions.lt((steps / 2).max(1))?, rising, falling)?;
        range.copy_(&if let Some(base) = base { start.full_like(base)?.pow(numbers)? } else { numbers })
    })
}

factories! {
    ops: [];

    /// A matrix of `n` rows and `m` columns, or else `n`, with ones on its diagonal and zeros elsewhere.
    /// >>> torch.eye(2, 3)
    [torch] fn eye(n: usize, m: Option<usize> = None) => |options| eye(n, m.unwrap_or(n), options(Device::default().into()));
    /// `steps` evenly spaced numbers from `start` to `end`.
    /// >>> torch.linspace(0, 1, 5)
    [torch] fn linspace(start: Operand, end: Operand, steps: usize)
        => |options| linspace(start, end, steps, options(Device::default().into()));
    /// `base` to the power of `steps` evenly spaced numbers from `start` to `end`.
    /// >>> torch.logspace(-2, 0, 3)
    [torch] fn logspace(start: Operand, end: Operand, steps: usize, base: f64 = 10)
        => |options| logspace(start, end, steps, base, options(Device::default().into()));

    @also
}
