//! Models whose weights are split over the ranks.

use mindtorch::distributed::fsdp::{ShardOptions, fully_shard};
use mindtorch::distributed::world;
use mindtorch::nn::Module;
use mindtorch::{Device, Result, Tensor};

use super::PreTrainedModel;

/// The layers of the outermost lists.
fn blocks(module: &Module) -> Vec<Module> {
    match module.class_name() {
        "ModuleList" => module.children(),
        _ => module.children().iter().flat_map(blocks).collect(),
    }
}

impl PreTrainedModel {
    /// Shards each block, and then the rest of the model. Call it again after adding an adapter.
    pub fn fully_shard(&self, options: &ShardOptions) -> Result<()> {
        blocks(self).iter().chain([&**self]).try_for_each(|module| fully_shard(module, options))
    }
}

pub(crate) fn is_sharded(module: &Module) -> bool {
    module.parameters().iter().any(|parameter| parameter.shard().is_some())
}

/// Gives `write` the tensors, whole. Those of a sharded model go to rank 0's host, one at a time, and only it writes.
pub(crate) fn write_whole(
    model: &Module,
    tensors: Vec<(String, Tensor)>,
    write: impl FnOnce(Vec<(String, Tensor)>) -> Result<()>,
) -> Result<()> {
    if !is_sharded(model) {
        return write(tensors);
    }
    let (world, mut whole) = (world()?, Vec::new());
    let is_writer = world.rank() == Some(0);
    for (name, tensor) in tensors {
        let tensor = tensor.full_tensor()?;
        whole.extend(is_writer.then(|| tensor.to(Device::CPU)).transpose()?.map(|tensor| (name, tensor)));
    }
    world.unanimous("save_pretrained", if is_writer { write(whole) } else { Ok(()) })
}
