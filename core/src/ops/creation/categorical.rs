//! Drawing positions in proportion to their weights.

use super::create::zeros;
use super::random::holds_everywhere;
use crate::base::{DType, Device, DeviceType, Generator, Result, default_generator, ensure, named};
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::Tensor;

impl Tensor {
    /// Draws `count` int64 positions from this vector of weights, or from each row of this matrix.
    pub fn multinomial(&self, count: usize, replacement: bool) -> Result<Self> {
        default_generator().multinomial(self, count, replacement)
    }
}

impl Generator {
    /// [`Tensor::multinomial`] from this generator.
    pub fn multinomial(&self, weights: &Tensor, count: usize, replacement: bool) -> Result<Tensor> {
        named("multinomial", || {
            let (mut shape, device) = (weights.shape(), weights.device());
            require_float(weights.dtype())?;
            ensure!(matches!(shape.len(), 1 | 2), Shape, "the weights must be a vector or a matrix, not {shape}");
            ensure!(count > 0, Argument, "it must draw at least one sample");
            let last = shape.len() - 1;
            let choices = std::mem::replace(&mut shape[last], count);
            ensure!(replacement || count <= choices, Argument, "{count} samples of {choices} need replacement=True");
            if device.device_type() == DeviceType::Meta {
                return zeros(shape, weights.options().dtype(DType::Int64));
            }
            let weights = weights.detach().to_device(Device::CPU)?;
            let are_valid = holds_everywhere(&(weights.ge(0)? & weights.isfinite())?)?;
            ensure!(are_valid, Argument, "every weight must be finite and 0 or more");
            ensure!(holds_everywhere(&weights.any_dim(-1, false)?)?, Argument, "the weights must not all be 0");
            let drawn = if replacement && count > 1 {
                let totals = weights.to_wide()?.cumsum(-1)?;
                let shares = totals.div(totals.narrow(-1, -1, 1)?)?.double()?;
                shares.searchsorted(self.rand(shape, DType::Float64)?, false)?
            } else {
                // A race: each position waits for an exponential time over its weight, and the first to arrive win.
                // In float16 short times would be zero, and speeds would overflow.
                let weights = if weights.dtype() == DType::Float16 { weights.float()? } else { weights };
                let speeds = weights.div(self.exponential_(&weights.zeros_like()?, 1.0)?)?;
                speeds.masked_fill(&weights.eq(0)?, -1)?.topk(count, -1, true)?.1
            };
            drawn.to_device(device)
        })
    }
}

family! {
    /// Draws positions in proportion to a vector of weights, or to each row of a matrix.
    /// >>> torch.multinomial(torch.tensor([0.1, 0.6, 0.3]), 2)
    [torch, Tensor] fn multinomial(input: Tensor, num_samples: usize, replacement: bool = false; generator: Generator = None)
        => generator.multinomial(&input, num_samples, replacement);
}
