//! `transformers.DistributedConfig`.

use mindtorch::distributed::fsdp::{MixedPrecisionPolicy, ShardOptions};
use mindtorch::distributed::{InitOptions, get_world_size, init_process_group, is_initialized};
use mindtorch::internal::{ensure, family};
use mindtorch::{DType, Object, ObjectType, Result};

pub(super) struct Distributed {
    ranks: usize,
    is_mixed: bool,
}

impl ObjectType for Distributed {
    fn type_name(&self) -> &'static str {
        "DistributedConfig"
    }
}

impl Distributed {
    /// As in transformers, it joins the job if the script has not.
    pub fn sharding(&self) -> Result<ShardOptions> {
        if !is_initialized() {
            init_process_group(&InitOptions::default())?;
        }
        let (asked, ranks) = (self.ranks, get_world_size()?);
        ensure!(asked == ranks, Argument, "`fsdp_size` is {asked}, but the job has {ranks} rank(s)");
        let mixed = MixedPrecisionPolicy::default().param_dtype(DType::BFloat16).reduce_dtype(DType::Float32);
        Ok(ShardOptions::default().mp_policy(if self.is_mixed { mixed } else { MixedPrecisionPolicy::default() }))
    }
}

family! {
    /// As `distributed_config` of `from_pretrained`, has each rank load only its shards, and shards each block and the
    /// model. `fsdp_size` is the number of ranks. Mixed precision computes in bfloat16, and averages in float32.
    /// >>> transformers.DistributedConfig(fsdp_size=8)
    [transformers] fn DistributedConfig(; fsdp_size: usize, fsdp_mixed_precision: bool = false)
        => Object::new(Distributed { ranks: fsdp_size, is_mixed: fsdp_mixed_precision });
}
