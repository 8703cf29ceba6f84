//! The process's job: joining it, its groups, and leaving it.

use std::time::Duration;

use parking_lot::Mutex;

use super::backend::{self, Communicator, Meeting};
use super::group::ProcessGroup;
use super::placement::Placement;
use crate::base::{Device, Result, ensure, error, named, options};
use crate::storage::resolve_device;

options! {
    /// How [`init_process_group`] joins the other ranks.
    pub struct InitOptions {
        /// `hccl` or `mpi`. By default: none for a world of one, else `hccl` if there is a card, else `mpi`.
        backend: Option<String> = None,
        /// How long a rank waits for the others, here and in each collective.
        timeout: Duration = Duration::from_secs(600),
        /// This process's rank, in place of the launcher's.
        rank: Option<usize> = None,
        /// The number of ranks, in place of the launcher's.
        world_size: Option<usize> = None,
        /// Where HCCL's ranks meet: `env://`, `tcp://HOST:PORT` or `file:///PATH`. MPI's find each other without it.
        init_method: Option<String> = None,
    }
}

#[derive(Clone)]
struct Job {
    backend: &'static str,
    placement: Placement,
    world: ProcessGroup,
}

static JOB: Mutex<Option<Job>> = Mutex::new(None);
static SUBGROUPS: Mutex<Vec<ProcessGroup>> = Mutex::new(Vec::new());

fn job(op: &'static str) -> Result<Job> {
    let missing = || error!(Argument, "there is no process group; call init_process_group() first");
    named(op, || JOB.lock().clone().ok_or_else(missing))
}

fn meeting_of(init_method: &str) -> Result<Meeting> {
    let address = |place: &str| {
        let (host, port) = place.rsplit_once(':').filter(|(host, _)| !host.is_empty())?;
        Some(Meeting::Address(host.trim_matches(['[', ']']).into(), port.parse().ok().filter(|&port| port != 0)?))
    };
    let meeting = match init_method.split_once("://").filter(|_| !init_method.contains('?')) {
        Some(("env", "")) => Some(Meeting::Environment),
        Some(("tcp", place)) => address(place),
        Some(("file", path)) if path.starts_with('/') => Some(Meeting::File(path.into())),
        _ => None,
    };
    let forms = "\"env://\", \"tcp://HOST:PORT\" or \"file:///PATH\"";
    meeting.ok_or_else(|| error!(Argument, "`init_method` must be {forms}, not {init_method:?}"))
}

fn join(options: &InitOptions) -> Result<Job> {
    let is_sane = (Duration::from_millis(1)..=Duration::from_secs(1 << 30)).contains(&options.timeout);
    ensure!(is_sane, Argument, "a timeout lies between a millisecond and 2^30 seconds");
    let meeting = meeting_of(options.init_method.as_deref().unwrap_or("env://"))?;
    let placement = Placement::find(options.rank, options.world_size, &|name| std::env::var(name).ok())?;
    let card = || resolve_device(Device::NPU).ok();
    let job = |backend, placement: Placement, device, communicator: Option<Box<dyn Communicator>>| {
        let world = ProcessGroup::new((0..placement.world_size).collect(), placement.rank, device, communicator);
        Job { backend, placement, world }
    };
    let name = match options.backend.as_deref() {
        Some(name) => name,
        None if placement.is_none_or(|placement| placement.world_size == 1) => {
            return Ok(job("single", Placement::ALONE, card().unwrap_or(Device::CPU), None));
        }
        None if card().is_some() => "hccl",
        None => "mpi",
    };
    let (backend, connect) = backend::find(name).ok_or_else(|| match name {
        "mpi" => error!(
            Unsupported,
            "ranks on the CPU need MPI, which this build lacks; install libopenmpi-dev and libclang-dev, build \
             mindtorch-repl with `--features mpi`, and start it with mpirun"
        ),
        "hccl" => error!(Unsupported, "HCCL needs the Ascend backend, which this build lacks"),
        _ => error!(Argument, "there is no backend {name:?}; use \"hccl\" for NPUs, or \"mpi\" for the CPU"),
    })?;
    let communicator = connect(placement, &meeting, options.timeout)?;
    Ok(job(backend, communicator.placement(), communicator.device(), Some(communicator)))
}

/// Joins the job that launched this process. Without a launcher, the process is a world of one.
pub fn init_process_group(options: &InitOptions) -> Result<()> {
    named("init_process_group", || {
        let mut job = JOB.lock();
        ensure!(job.is_none(), Argument, "the process group exists already");
        *job = Some(join(options)?);
        Ok(())
    })
}

/// Leaves every group. A process that ends without this counts as failed for the ranks that are still running.
pub fn destroy_process_group() -> Result<()> {
    let Job { world, .. } = job("destroy_process_group")?;
    let subgroups = std::mem::take(&mut *SUBGROUPS.lock());
    JOB.lock().take();
    named("destroy_process_group", || subgroups.iter().chain([&world]).try_for_each(ProcessGroup::close))
}

/// The group of all ranks.
pub fn world() -> Result<ProcessGroup> {
    world_for("world")
}

pub(super) fn world_for(op: &'static str) -> Result<ProcessGroup> {
    job(op).map(|job| job.world)
}

/// The group of these ranks. Every rank of the world must call it, members or not.
pub fn new_group(ranks: &[usize]) -> Result<ProcessGroup> {
    let (Job { world, placement, .. }, mut ranks) = (job("new_group")?, ranks.to_vec());
    named("new_group", || {
        ranks.sort_unstable();
        ensure!(!ranks.is_empty(), Argument, "a group needs a rank");
        ensure!(ranks.windows(2).all(|pair| pair[0] != pair[1]), Argument, "{ranks:?} lists a rank twice");
        ranks.iter().try_for_each(|&rank| world.position_of(rank).map(drop))?;
        let connect = |world: &mut dyn Communicator| if ranks.len() > 1 { world.subgroup(&ranks) } else { Ok(None) };
        let communicator = world.agreed(&format!("new_group of {ranks:?}"), true, connect)?.flatten();
        let group = ProcessGroup::new(ranks, placement.rank, world.device(), communicator);
        SUBGROUPS.lock().push(group.clone());
        Ok(group)
    })
}

/// Whether there is a group.
pub fn is_initialized() -> bool {
    JOB.lock().is_some()
}

/// This process's number, from 0.
pub fn get_rank() -> Result<usize> {
    job("get_rank").map(|job| job.placement.rank)
}

/// This process's number among those of its host.
pub fn get_local_rank() -> Result<usize> {
    job("get_local_rank").map(|job| job.placement.local_rank)
}

/// The number of processes.
pub fn get_world_size() -> Result<usize> {
    job("get_world_size").map(|job| job.placement.world_size)
}

/// `hccl`, `mpi`, or `single` for a world of one without a backend.
pub fn get_backend() -> Result<&'static str> {
    job("get_backend").map(|job| job.backend)
}

/// The device that this rank should compute on: its card, or the CPU.
pub fn get_device() -> Result<Device> {
    job("get_device").map(|job| job.world.device())
}
