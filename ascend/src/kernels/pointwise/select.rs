//! Choosing by a mask.

use mindtorch::internal::ops;

use super::elementwise::pointwise;
use crate::kernels::registry::kernel;
use crate::launch::DTypes;
use crate::substitutes::select;

pub(super) fn register() {
    kernel(|_: &ops::Where, on, inputs, [out]| {
        let operands = [&inputs[0], &inputs[1], &inputs[2]];
        pointwise(on, DTypes::ALL, operands, out, |[mask, a, b], out| select(on, mask, a, b, out))
    });
}
