//! Volumes as batches of planes, which is how their convolutions and pools are computed.

use crate::base::{Ints, Result, ensure};
use crate::tensor::Tensor;

/// One setting for three axes, as that of the depth and that of the plane. An empty one stays empty.
pub(super) fn split(name: &str, values: &[i64]) -> Result<[Ints; 2]> {
    let counted = matches!(values.len(), 0 | 1 | 3);
    ensure!(counted, Argument, "{name} must be one int, or one for each of 3 dimensions, not {values:?}");
    Ok(if values.len() == 3 { [values[..1].into(), values[1..].into()] } else { [values.into(), values.into()] })
}

/// `input` as `[N, C, D, H, W]`, and those sizes.
pub(super) fn batched(input: &Tensor) -> Result<(Tensor, [usize; 5])> {
    let shape = input.shape();
    let ranked = (4..=5).contains(&shape.len());
    ensure!(ranked, Shape, "the input must be [N, C, D, H, W] or [C, D, H, W], not of shape {shape}");
    let volumes = if shape.len() == 4 { input.unsqueeze(0)? } else { input.clone() };
    let shape = volumes.shape();
    Ok((volumes, std::array::from_fn(|dim| shape[dim])))
}

/// Takes the batch off a result if `input` has none.
pub(super) fn unbatched(result: Tensor, input: &Tensor) -> Result<Tensor> {
    if input.dim() == 4 { result.squeeze_dim(0) } else { Ok(result) }
}
