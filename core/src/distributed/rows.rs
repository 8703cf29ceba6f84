//! `torch.distributed` in scripts.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::collective_rows::or_world;
use super::data_parallel::pause;
use super::world::world_for;
use super::*;
use crate::base::error;
use crate::data::{Dataset, sampler_value};
use crate::nn::Module;
use crate::signature::family;
use crate::value::{Object, ObjectType, Value};

/// What `no_sync()` gives to `with`: the module, and a guard for each open block.
struct Pause(Module, Mutex<Vec<NoSync>>);

impl ObjectType for Pause {
    fn type_name(&self) -> &'static str {
        "NoSync"
    }
}

family! {
    /// Joins the job that launched this process, or else makes it a world of one. `backend` is "hccl" or "mpi", and by
    /// default the one that fits. `init_method` is "env://", "tcp://HOST:PORT" or "file:///PATH". `timeout` is the
    /// seconds that a rank waits for the others.
    /// >>> torch.distributed.init_process_group(); torch.distributed.destroy_process_group()
    ["torch.distributed"] fn init_process_group(
        backend: Option<String> = None, init_method: Option<String> = None, timeout: f64 = 600,
        world_size: Option<usize> = None, rank: Option<usize> = None,
    ) => {
        let timeout = Duration::try_from_secs_f64(timeout).map_err(|_| error!(Argument, "{timeout} is no timeout"))?;
        init_process_group(&InitOptions { backend, timeout, rank, world_size, init_method })
    };
    /// Leaves the group.
    /// >>> torch.distributed.init_process_group(); torch.distributed.destroy_process_group()
    ["torch.distributed"] fn destroy_process_group() => destroy_process_group();
    /// Whether there is a group.
    /// >>> torch.distributed.is_initialized()
    ["torch.distributed"] fn is_initialized() => is_initialized();
    /// This process's number, from 0, in the world or in `group`; -1 if it is not a member.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.get_rank()); dist.destroy_process_group()
    ["torch.distributed"] fn get_rank(group: Option<ProcessGroup> = None)
        => or_world("get_rank", group)?.rank().map_or(-1, |rank| rank as i64);
    /// This process's number among those of its host.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.get_local_rank()); dist.destroy_process_group()
    ["torch.distributed"] fn get_local_rank() => get_local_rank();
    /// The number of processes in the world or in `group`; -1 if this one is not a member.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.get_world_size()); dist.destroy_process_group()
    ["torch.distributed"] fn get_world_size(group: Option<ProcessGroup> = None)
        => or_world("get_world_size", group).map(|group| group.rank().map_or(-1, |_| group.size() as i64));
    /// "hccl", "mpi", or "single" for a world of one without a backend.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.get_backend()); dist.destroy_process_group()
    ["torch.distributed"] fn get_backend() => get_backend();
    /// The device that this rank should compute on: its card, or the CPU.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.get_device()); dist.destroy_process_group()
    ["torch.distributed"] fn get_device() => get_device();
    /// The group of these ranks, or of all, for the `group` of a collective. Every rank must call it, members or not.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.new_group([0])); dist.destroy_process_group()
    ["torch.distributed"] fn new_group(ranks: Option<Vec<usize>> = None)
        => new_group(&ranks.map_or_else(|| world_for("new_group").map(|all| all.ranks().to_vec()), Ok)?);
    /// The numbers in the world of a group's ranks.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(dist.get_process_group_ranks(dist.group.WORLD)); dist.destroy_process_group()
    ["torch.distributed"] fn get_process_group_ranks(group: Option<ProcessGroup>)
        => or_world("get_process_group_ranks", group)?.ranks().to_vec();
    /// The group of all ranks, or None before there is one.
    /// >>> torch.distributed.group.WORLD
    ["torch.distributed.group"] get WORLD() => world().ok();

    /// Gives every rank's module rank 0's state, and from then on averages its gradients during backward. Unused
    /// parameters are always handled, gradients are always views of the buckets, and the module stays where it is, so
    /// the last four arguments change nothing.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> print(nn.parallel.DistributedDataParallel(nn.Linear(2, 1))); dist.destroy_process_group()
    ["torch.nn.parallel"] fn DistributedDataParallel(
        module: Module; broadcast_buffers: bool = true, bucket_cap_mb: f64 = 25,
        process_group: Option<ProcessGroup> = None, find_unused_parameters: bool = false,
        gradient_as_bucket_view: bool = false, device_ids: Value = None, output_device: Value = None,
    ) => {
        _ = (find_unused_parameters, gradient_as_bucket_view, device_ids, output_device);
        let options = DataParallelOptions { broadcast_buffers, bucket_cap_mb, process_group };
        Module::from(DistributedDataParallel::new(module, &options)?)
    };
    /// Inside a `with` block, a DistributedDataParallel's gradients accumulate without being averaged.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> with nn.parallel.DistributedDataParallel(nn.Linear(2, 1)).no_sync() { 1 }; dist.destroy_process_group()
    [Module] fn no_sync(module: Module) => pause(&module).map(|_| Object::new(Pause(module, Mutex::default())));
    /// Starts the block.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> with nn.parallel.DistributedDataParallel(nn.Linear(2, 1)).no_sync() { 1 }; dist.destroy_process_group()
    [NoSync] fn __enter__(block: Arc<Pause>) => block.1.lock().push(pause(&block.0)?);
    /// Ends the block.
    /// >>> const dist = torch.distributed; dist.init_process_group();
    /// >>> with nn.parallel.DistributedDataParallel(nn.Linear(2, 1)).no_sync() { 1 }; dist.destroy_process_group()
    [NoSync] fn __exit__(block: Arc<Pause>) => drop(block.1.lock().pop());
    /// One rank's share of a data set, in an order that follows from `seed` and `set_epoch`.
    /// >>> list(torch.utils.data.DistributedSampler(torch.ones(5), num_replicas=2, rank=1))
    ["torch.utils.data", "torch.utils.data.distributed"] fn DistributedSampler(
        dataset: Arc<dyn Dataset>, num_replicas: Option<usize> = None, rank: Option<usize> = None, shuffle: bool = true,
        seed: i64 = 0, drop_last: bool = false,
    ) => {
        let options = DistributedSamplerOptions { num_replicas, rank, shuffle, seed: seed as u64, drop_last };
        sampler_value("DistributedSampler", Arc::new(DistributedSampler::new(dataset.len()?, options)?))
    };
}
