//! Cutting one tensor into shards, and joining them again.

use crate::base::{Device, Layout, Result, Shape, ensure, named};
use crate::distributed::backend::Collective;
use crate::distributed::group::ProcessGroup;
use crate::distributed::world::world_for;
use crate::ops::cat;
use crate::tensor::{Shard, Tensor};

pub(super) fn empty(shape: impl Into<Shape>, like: &Tensor) -> Result<Tensor> {
    Tensor::allocate(Layout::contiguous(shape.into()), like.dtype(), like.device())
}

/// The elements in a vector, with zeros after them up to `length`.
pub(super) fn padded(tensor: &Tensor, length: usize) -> Result<Tensor> {
    let (flat, lack) = (tensor.detach().reshape([tensor.numel()])?, length - tensor.numel());
    if lack == 0 { Ok(flat) } else { cat(&[&flat, &flat.new_zeros([lack])?], 0) }
}

fn stacked(purpose: &str, tensor: &Tensor) -> Result<Tensor> {
    let world = world_for("fully_shard")?;
    let all = empty(Shape([world.size()].iter().chain(tensor.shape().iter()).copied().collect()), tensor)?;
    world.run(purpose, Collective::AllGather, tensor, &all)?.wait().map(|()| all)
}

/// This rank's part of a tensor of that shape, which has a dimension.
pub(in crate::distributed) fn shard_of(shape: Shape, group: &ProcessGroup) -> Shard {
    Shard { shape, rank: group.rank().unwrap_or(0), ranks: group.size(), gather: stacked }
}

/// Leaves a parameter only this rank's rows, on this rank's device unless it is on meta. A shard stays as it is.
pub fn shard_parameter(parameter: &Tensor) -> Result<Shard> {
    let world = world_for("fully_shard")?;
    if let Some(shard) = parameter.shard() {
        let fits = (Some(shard.rank), shard.ranks) == (world.rank(), world.size());
        ensure!(fits, Argument, "a parameter was sharded for another process group");
        return Ok(shard);
    }
    ensure!(parameter.dim() > 0, Shape, "a parameter without dimensions cannot be sharded; give it the shape [1]");
    let shard = shard_of(parameter.shape(), &world);
    let device = if parameter.device() == Device::META { Device::META } else { world.device() };
    let own = Tensor::allocate(Layout::contiguous(shard.own_shape()), parameter.dtype(), device)?;
    own.copy_(&shard.cut(&parameter.detach())?)?;
    parameter.set_grad(None)?;
    parameter.set_data(&own)?;
    parameter.mark_as(Some(shard.clone()));
    Ok(shard)
}

impl Tensor {
    /// The whole of a sharded parameter, or of its gradient, without a history. Every rank must call this.
    ///
    /// Any other tensor is given as it is.
    pub fn full_tensor(&self) -> Result<Self> {
        let Some(shard) = self.shard() else { return Ok(self.clone()) };
        named("full_tensor", || {
            let own = padded(self, shard.most_rows() * shard.row_length())?;
            let all = (shard.gather)(&format!("a whole tensor {} from shards", shard.shape), &own)?;
            all.view([all.numel()])?.narrow(0, 0, shard.shape.numel())?.view(&shard.shape)
        })
    }
}
