//! The same values in other layouts, as differentiable copies.

use crate::base::Result;
use crate::ops::{full, stack};
use crate::tensor::Tensor;

/// A copy at an offset with a gap after each element. The gaps hold what would spoil a result that read them.
pub fn with_gaps(input: &Tensor) -> Result<Tensor> {
    let shape: Vec<usize> = input.shape().iter().copied().chain([2]).collect();
    let poison = if input.dtype().is_inexact() { f64::NAN } else { 99.0 };
    full(shape, poison, input.options())?.select(-1, 1)?.copy_(input)
}

/// A copy whose dimensions lie in memory in reverse order.
pub fn column_major(input: &Tensor) -> Result<Tensor> {
    let reversed: Vec<usize> = (0..input.dim()).rev().collect();
    input.copy()?.permute(&reversed[..])?.contiguous()?.permute(reversed)
}

/// A contiguous copy that does not start its storage.
pub fn at_an_offset(input: &Tensor) -> Result<Tensor> {
    stack(&[input.zeros_like()?, input.clone()], 0)?.select(0, 1)
}
