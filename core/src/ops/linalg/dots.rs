//! Dot products along a dimension of two tensors that broadcast.

use super::contract::Term;
use crate::base::{DeviceType, Result, wrap_dim};
use crate::tensor::Tensor;

/// Both with the rank that they broadcast to, and with its size along `dim` alone.
pub(crate) fn as_vectors(x: &Tensor, y: &Tensor, dim: i64) -> Result<[Tensor; 2]> {
    let whole = x.shape().broadcast(&y.shape())?;
    let dim = wrap_dim(dim, whole.len())?;
    let vectors = |operand: &Tensor| {
        let mut shape = [&vec![1; whole.len() - operand.dim()][..], &operand.shape()[..]].concat();
        shape.iter_mut().zip(whole.iter()).skip(dim).take(1).for_each(|(own, &size)| *own = size);
        operand.expand(shape)
    };
    Ok([vectors(x)?, vectors(y)?])
}

/// The sums of products of [`as_vectors`]. Where each vector meets many others, no array of all products is made.
pub(crate) fn dots(x: &Tensor, y: &Tensor, dim: i64) -> Result<Tensor> {
    const FEW: usize = 1 << 16;
    let whole = x.shape().broadcast(&y.shape())?;
    // A card's matrix unit may round float32.
    if whole.numel() <= FEW.max(4 * (x.numel() + y.numel())) || x.device().device_type() != DeviceType::Cpu {
        return x.mul(y)?.sum_dim(dim, false);
    }
    let _exact = crate::dispatch::autocast::suspend();
    let (dim, labels): (_, Vec<_>) = (wrap_dim(dim, whole.len())?, (0..whole.len()).collect());
    let term = |operand: &Tensor| {
        Term { tensor: operand.clone(), labels: labels.clone() }.without_broadcast(|label| whole[label])
    };
    let kept: Vec<_> = labels.iter().copied().filter(|&label| label != dim).collect();
    term(x)?.contract(term(y)?, |label| label != dim)?.aligned(&kept)?.contiguous()
}
