//! The arithmetic of weight and spectral normalization, which their hooks and parametrizations share.

use crate::base::{Result, Shape, ensure, wrap_dim};
use crate::nn::Module;
use crate::ops::{normalize, randn};
use crate::tensor::{Tensor, no_grad};

/// The matrix with a row for each position along `dim`.
pub(super) fn as_matrix(weight: &Tensor, dim: i64) -> Result<Tensor> {
    weight.movedim(dim, 0)?.unsqueeze(-1)?.flatten(1, -1)
}

/// The norm of each slice along `dim`, in a shape that broadcasts. As in PyTorch, -1 means the whole tensor.
pub(super) fn slice_norms(weight: &Tensor, dim: i64) -> Result<Tensor> {
    if dim == -1 {
        return weight.norm();
    }
    let kept = wrap_dim(dim, weight.dim())?;
    let shape: Shape = weight.shape().iter().enumerate().map(|(at, &size)| if at == kept { size } else { 1 }).collect();
    as_matrix(weight, dim)?.vector_norm(2.0, 1, false)?.reshape(shape)
}

/// `direction`, with each slice along `dim` scaled to its one of `lengths`.
pub(super) fn with_lengths(lengths: &Tensor, direction: &Tensor, dim: i64) -> Result<Tensor> {
    // In 16 bits, the two terms of the direction's gradient would cancel badly.
    let wide = direction.to_wide()?;
    wide.mul(lengths.div(slice_norms(&wide, dim)?)?)?.to_dtype(direction.dtype())
}

/// The dimension of a layer's outputs, unless one is given.
pub(super) fn output_dim(layer: &Module, dim: Option<i64>) -> i64 {
    dim.unwrap_or_else(|| layer.base_name().starts_with("ConvTranspose").into())
}

pub(super) fn check_iterations(count: usize) -> Result<()> {
    ensure!((1..=10_000).contains(&count), Argument, "n_power_iterations must be from 1 to 10000, not {count}");
    Ok(())
}

/// Random first estimates of the left and right singular vectors.
pub(super) fn first_vectors(matrix: &Tensor, eps: f64) -> Result<[Tensor; 2]> {
    let drawn = |dim| normalize(&randn(matrix.size(dim)?, matrix.options())?, 2.0, 0, eps);
    Ok([drawn(0)?, drawn(1)?])
}

/// Improves the singular vectors in place, the left one first.
pub(super) fn iterate(matrix: &Tensor, [left, right]: [&Tensor; 2], count: usize, eps: f64) -> Result<()> {
    let _untracked = no_grad();
    for _ in 0..count {
        crate::base::check_interrupt()?;
        left.copy_(&normalize(&matrix.mv(right)?, 2.0, 0, eps)?)?;
        right.copy_(&normalize(&matrix.t()?.mv(left)?, 2.0, 0, eps)?)?;
    }
    Ok(())
}

/// `weight` over the singular value of its `matrix` that belongs to the vectors.
pub(super) fn over_singular_value(weight: &Tensor, matrix: &Tensor, [left, right]: [&Tensor; 2]) -> Result<Tensor> {
    // Copies, because a discriminator runs twice before its backward pass.
    weight.div(left.copy()?.dot(&matrix.mv(&right.copy()?)?)?)
}
