//! The norm of tensors that are split over the ranks.

use crate::base::{DType, Result, ensure};
use crate::ops::public::stack;
use crate::tensor::{Tensor, shards_exist};

/// The joint norm of the whole tensors, the same on every rank, if any of these is a shard.
pub(super) fn norm_of_shards(tensors: &[Tensor], order: f64) -> Result<Option<Tensor>> {
    let Some((first, shard)) = tensors.iter().filter(|_| shards_exist()).find_map(|one| Some((one, one.shard()?)))
    else {
        return Ok(None);
    };
    ensure!(order > 0.0, Unsupported, "the norm of sharded tensors must have an order above 0, not {order}");
    let dtype = if first.dtype() == DType::Float64 { DType::Float64 } else { DType::Float32 };
    let norm = |tensor: &Tensor| tensor.vector_norm(order, (), false)?.to(first.device())?.to(dtype);
    let (mut own, mut common) = (vec![first.new_zeros([0_i64; 0])?.to(dtype)?], Vec::new());
    for tensor in tensors.iter().filter(|tensor| tensor.numel() > 0) {
        if tensor.shard().is_some() { &mut own } else { &mut common }.push(norm(tensor)?);
    }
    common.push(norm(&(shard.gather)("the norm of shards", &norm(&stack(&own, 0)?)?)?)?);
    norm(&stack(&common, 0)?).map(Some)
}
