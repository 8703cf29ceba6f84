//! Adding up short gradients, for which an op's checks would take several times as long as the additions.

use super::locked::{Outputs, with_locks};
use super::profile;
use crate::base::{DType, Device, Result};
use crate::tensor::{Tensor, TensorData, is_grad_enabled};

/// Beyond it, the kernel's wider vectors make up for the call.
const LONGEST: usize = 1024;

/// Adds `term` to `total`, which has the same shape and memory that nothing else can see, and tells whether it could.
#[inline]
pub(crate) fn add_if_short(total: &Tensor, term: &Tensor) -> Result<bool> {
    let operands = [total.snapshot(), term.snapshot()];
    let is_plain = |data: &TensorData| {
        let is_short = (1..=LONGEST).contains(&data.layout.numel());
        is_short && (data.dtype, data.device()) == (DType::Float32, Device::CPU) && data.layout.is_contiguous()
    };
    if !operands.iter().all(is_plain) || is_grad_enabled() || profile::is_on() {
        return Ok(false);
    }
    let [sums, terms] = operands.each_ref().map(|data| data.layout.span());
    with_locks(&operands, 1, &mut Outputs::new(), Device::CPU, |call| {
        let terms = &call.input(1).elements::<f32>()[terms];
        call.output().into_elements::<f32>()[sums].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        Ok(true)
    })
}
