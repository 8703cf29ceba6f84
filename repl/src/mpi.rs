//! The `mpi` backend of `torch.distributed`, for tensors on the CPU.

use std::sync::Once;
use std::time::Duration;

use mindtorch::distributed::ReduceOp;
use mindtorch::internal::{Communicator, Placement, Watchdog, bail, ensure, error, register_communicator};
use mindtorch::{DType, Device, Element, Result, Tensor};
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::traits::{Communicator as _, CommunicatorCollectives, Equivalence, Root};

/// The process group makes one call at a time, but from any thread.
const THREADING: mpi::Threading = mpi::Threading::Serialized;

/// Offers the `mpi` backend to [`mindtorch::distributed::init_process_group`]. Later calls do nothing.
pub fn init_mpi() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| register_communicator("mpi", connect));
}

struct Mpi {
    /// Dropping it finalizes MPI, which waits for all ranks. A rank that fails must just exit, so that mpirun ends the job.
    universe: std::mem::ManuallyDrop<Universe>,
    place: Placement,
    timeout: Duration,
}

fn limit(timeout: Duration, what: &str) -> Result<Watchdog> {
    Watchdog::new(timeout, format!("not all ranks reached {what} within {timeout:?}"))
}

fn connect(launched: Option<Placement>, timeout: Duration) -> Result<Box<dyn Communicator>> {
    let _limit = limit(timeout, "init_process_group")?;
    let started = mpi::initialize_with_threading(THREADING);
    let (universe, granted) = started.ok_or_else(|| error!(Backend, "MPI can be started only once in a process"))?;
    let universe = std::mem::ManuallyDrop::new(universe);
    ensure!(
        granted >= THREADING,
        Backend,
        "this MPI grants only the threading level {granted:?}; use one that has MPI_THREAD_SERIALIZED"
    );
    let (rank, world_size) = (universe.world().rank() as usize, universe.world().size() as usize);
    let expected = launched.map_or(world_size, |place| place.world_size);
    ensure!(expected == world_size, Backend, "MPI sees {world_size} of the {expected} ranks; start them with mpirun");
    let place = Placement { rank, world_size, local_rank: launched.map_or(0, |place| place.local_rank) };
    Ok(Box::new(Mpi { universe, place, timeout }))
}

#[derive(Clone, Copy)]
enum Collective {
    Reduce(ReduceOp),
    Broadcast(usize),
    Gather,
}

impl Mpi {
    fn on_elements<T: Equivalence + Clone + Default>(
        &self,
        collective: Collective,
        mut sent: Vec<T>,
    ) -> Result<Vec<T>> {
        let (world, _limit) = (self.universe.world(), limit(self.timeout, "a collective")?);
        let count = sent.len() * if matches!(collective, Collective::Gather) { self.place.world_size } else { 1 };
        ensure!(i32::try_from(count).is_ok(), Shape, "MPI sends at most 2^31 elements at a time");
        let mut received = vec![T::default(); count];
        match collective {
            Collective::Reduce(op) => {
                let op = match op {
                    ReduceOp::Sum => SystemOperation::sum(),
                    ReduceOp::Product => SystemOperation::product(),
                    ReduceOp::Min => SystemOperation::min(),
                    ReduceOp::Max => SystemOperation::max(),
                    _ => bail!(Unsupported, "MPI has no such reduction"),
                };
                world.all_reduce_into(&sent[..], &mut received[..], op);
            }
            Collective::Gather => world.all_gather_into(&sent[..], &mut received[..]),
            Collective::Broadcast(source) => {
                world.process_at_rank(source as i32).broadcast_into(&mut sent[..]);
                return Ok(sent);
            }
        }
        Ok(received)
    }

    fn carried_as<T: Element + Equivalence + Default>(
        &self,
        collective: Collective,
        tensor: &Tensor,
    ) -> Result<Tensor> {
        let received = self.on_elements(collective, tensor.to(T::DTYPE)?.to_vec::<T>()?)?;
        Tensor::from_slice(&received, received.len())?.to(tensor.dtype())
    }

    /// MPI has no 16-bit floats, so each dtype travels as the common one that holds it.
    fn run(&self, collective: Collective, tensor: &Tensor) -> Result<Tensor> {
        match tensor.dtype() {
            DType::Float64 => self.carried_as::<f64>(collective, tensor),
            DType::Float16 | DType::BFloat16 | DType::Float32 => self.carried_as::<f32>(collective, tensor),
            DType::Bool | DType::UInt8 | DType::Int8 | DType::Int16 | DType::Int32 | DType::Int64 => {
                self.carried_as::<i64>(collective, tensor)
            }
            other => bail!(Unsupported, "the mpi backend does not carry {other}"),
        }
    }
}

impl Communicator for Mpi {
    fn placement(&self) -> Placement {
        self.place
    }

    fn device(&self) -> Device {
        Device::CPU
    }

    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.on_elements(Collective::Gather, bytes.to_vec())
    }

    fn all_reduce(&mut self, tensor: Tensor, op: ReduceOp) -> Result<Tensor> {
        self.run(Collective::Reduce(op), &tensor)
    }

    fn broadcast(&mut self, tensor: Tensor, source: usize) -> Result<Tensor> {
        self.run(Collective::Broadcast(source), &tensor)
    }

    fn all_gather(&mut self, tensor: Tensor) -> Result<Tensor> {
        self.run(Collective::Gather, &tensor)
    }

    fn close(self: Box<Self>) -> Result<()> {
        drop(std::mem::ManuallyDrop::into_inner(self.universe));
        Ok(())
    }
}
