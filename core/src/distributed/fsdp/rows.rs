//! `torch.distributed.fsdp` in scripts.

use std::sync::Arc;

use super::{MixedPrecisionPolicy, ShardOptions, fully_shard, set_requires_gradient_sync};
use crate::base::DType;
use crate::nn::Module;
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::{Object, ObjectType};

impl ObjectType for MixedPrecisionPolicy {
    fn type_name(&self) -> &'static str {
        "MixedPrecisionPolicy"
    }
}

family! {
    /// Splits a module's parameters, and so their gradients and optimizer state, over the ranks, and gives the module.
    /// They are whole only while it runs. Call it on each block, then on the model, and then make the optimizer.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.fsdp.fully_shard(nn.Linear(2, 4))); dist.destroy_process_group()
    ["torch.distributed.fsdp"] fn fully_shard(
        module: Module; reshard_after_forward: Option<bool> = None, mp_policy: Option<Arc<MixedPrecisionPolicy>> = None,
    ) => {
        let mp_policy = mp_policy.map(Arc::unwrap_or_clone).unwrap_or_default();
        fully_shard(&module, &ShardOptions { reshard_after_forward, mp_policy }).map(|()| module)
    };
    /// For `fully_shard`: the dtypes of the gathered weights, of the gradients while they are averaged, and of results.
    /// >>> torch.distributed.fsdp.MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.float32)
    ["torch.distributed.fsdp"] fn MixedPrecisionPolicy(
        param_dtype: Option<DType> = None, reduce_dtype: Option<DType> = None, output_dtype: Option<DType> = None,
        cast_forward_inputs: bool = true,
    ) => Object::new(MixedPrecisionPolicy { param_dtype, reduce_dtype, output_dtype, cast_forward_inputs });
    /// Sets whether backward averages a sharded module's gradients, or only adds them up, whole, for a later pass.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> dist.fsdp.fully_shard(nn.Linear(2, 4)).set_requires_gradient_sync(False); dist.destroy_process_group()
    [Module] fn set_requires_gradient_sync(module: Module, requires_gradient_sync: bool; recurse: bool = true)
        => set_requires_gradient_sync(&module, requires_gradient_sync, recurse);
    /// The whole of a sharded parameter or gradient, for which every rank must call it. Other tensors stay as they are.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.fsdp.fully_shard(nn.Linear(2, 4)).weight.full_tensor().shape); dist.destroy_process_group()
    [Tensor] fn full_tensor(shard: Tensor) => shard.full_tensor();
}
