//! What the activations share.

use crate::ops::pointwise::elementwise::map_reals;
use crate::ops::prelude::*;

/// For operators whose tensors all have one dtype and shape.
pub fn alike<const N: usize>(
    inputs: [Tensor; N],
    out: Tensor,
    function: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
) -> Result<Kernel> {
    inputs.iter().try_for_each(|input| input.like(out).map(drop))?;
    map_reals(inputs, CORE_FLOATS, out, function)
}
