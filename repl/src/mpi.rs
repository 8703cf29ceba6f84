//! The `mpi` backend of `torch.distributed`, for tensors on the CPU. A collective has finished when it returns.

use std::mem::ManuallyDrop;
use std::sync::Once;
use std::time::Duration;

use mindtorch::distributed::ReduceOp;
use mindtorch::internal::{Collective, Communicator, Meeting, Pending, Placement, Watchdog};
use mindtorch::internal::{bail, ensure, error, register_communicator};
use mindtorch::{DType, Device, Element, Result, Tensor};
use mpi::collective::SystemOperation;
use mpi::datatype::{Partition, PartitionMut};
use mpi::environment::Universe;
use mpi::point_to_point::send_receive_into;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator as _, CommunicatorCollectives, Destination, Equivalence, Root, Source};
use parking_lot::{Mutex, MutexGuard};

/// Calls take turns, but come from any thread.
const THREADING: mpi::Threading = mpi::Threading::Serialized;
static TURN: Mutex<()> = Mutex::new(());
/// The room for what two ranks say before a transfer.
const LETTER_SIZE: usize = 1024;

/// Offers the `mpi` backend to [`mindtorch::distributed::init_process_group`]. Later calls do nothing.
pub fn init_mpi() {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| register_communicator("mpi", connect));
}

/// Releasing MPI waits for all ranks. A rank that fails must just exit, so that mpirun ends the job.
struct Mpi {
    /// Only the world has it.
    universe: Option<ManuallyDrop<Universe>>,
    group: ManuallyDrop<SimpleCommunicator>,
    place: Placement,
    timeout: Duration,
}

// SAFETY: at the threading level that was granted, any thread may use a communicator while it has the turn.
unsafe impl Send for Mpi {}

fn limit(timeout: Duration, what: &str) -> Result<(MutexGuard<'static, ()>, Watchdog)> {
    let watchdog = Watchdog::new(timeout, format!("not all ranks reached {what} within {timeout:?}"))?;
    Ok((TURN.lock(), watchdog))
}

fn connect(launched: Option<Placement>, _: &Meeting, timeout: Duration) -> Result<Box<dyn Communicator>> {
    let _limit = limit(timeout, "init_process_group")?;
    let started = mpi::initialize_with_threading(THREADING);
    let (universe, granted) = started.ok_or_else(|| error!(Backend, "MPI can be started only once in a process"))?;
    let universe = ManuallyDrop::new(universe);
    ensure!(
        granted >= THREADING,
        Backend,
        "this MPI grants only the threading level {granted:?}; use one that has MPI_THREAD_SERIALIZED"
    );
    let group = ManuallyDrop::new(universe.world());
    let (rank, world_size) = (group.rank() as usize, group.size() as usize);
    let place = launched.unwrap_or(Placement { rank, world_size, local_rank: 0 });
    let Placement { rank: claimed, world_size: expected, .. } = place;
    ensure!(expected == world_size, Backend, "MPI sees {world_size} of the {expected} ranks; start them with mpirun");
    ensure!(claimed == rank, Backend, "this process is MPI's rank {rank}, so it cannot be rank {claimed}");
    Ok(Box::new(Mpi { universe: Some(universe), group, place, timeout }))
}

fn operation(op: ReduceOp) -> Result<SystemOperation> {
    Ok(match op {
        ReduceOp::Sum => SystemOperation::sum(),
        ReduceOp::Product => SystemOperation::product(),
        ReduceOp::Min => SystemOperation::min(),
        ReduceOp::Max => SystemOperation::max(),
        _ => bail!(Unsupported, "MPI has no such reduction"),
    })
}

fn check_count(count: usize) -> Result<()> {
    ensure!(i32::try_from(count).is_ok(), Shape, "MPI sends at most 2^31 elements at a time");
    Ok(())
}

/// The lengths of consecutive runs, whose sum has been checked, and where each starts.
fn runs(lengths: &[usize]) -> (Vec<i32>, Vec<i32>) {
    let lengths = lengths.iter().map(|&length| length as i32);
    lengths.scan(0, |end, length| Some((length, std::mem::replace(end, *end + length)))).unzip()
}

impl Mpi {
    /// The output's `count` elements, if this rank gets any.
    fn on_elements<T: Equivalence + Clone + Default>(
        &self,
        collective: Collective<'_>,
        mut sent: Vec<T>,
        count: usize,
    ) -> Result<Option<Vec<T>>> {
        check_count(count.max(sent.len()))?;
        let (group, _limit) = (&*self.group, limit(self.timeout, "a collective")?);
        let (mut received, process) = (vec![T::default(); count], |rank: usize| group.process_at_rank(rank as i32));
        match collective {
            Collective::AllReduce(op) => group.all_reduce_into(&sent[..], &mut received[..], operation(op)?),
            Collective::Reduce(op, root) if root == self.place.rank => {
                process(root).reduce_into_root(&sent[..], &mut received[..], operation(op)?);
            }
            Collective::Reduce(op, root) => {
                process(root).reduce_into(&sent[..], operation(op)?);
                return Ok(None);
            }
            Collective::ReduceScatter(op) => {
                group.reduce_scatter_block_into(&sent[..], &mut received[..], operation(op)?);
            }
            Collective::AllGather => group.all_gather_into(&sent[..], &mut received[..]),
            Collective::Broadcast(source) => {
                process(source).broadcast_into(&mut sent[..]);
                return Ok(Some(sent).filter(|_| source != self.place.rank));
            }
            Collective::AllToAll { sent: going, received: coming } => {
                let (going, coming) = (runs(going), runs(coming));
                let mut into = PartitionMut::new(&mut received[..], coming.0, coming.1);
                group.all_to_all_varcount_into(&Partition::new(&sent[..], going.0, going.1), &mut into);
            }
            Collective::Send(peer) => {
                process(peer).send(&sent[..]);
                return Ok(None);
            }
            Collective::Receive(peer) => _ = process(peer).receive_into(&mut received[..]),
        }
        Ok(Some(received))
    }

    fn carried_as<T: Element + Equivalence + Default>(
        &self,
        collective: Collective<'_>,
        input: &Tensor,
        output: &Tensor,
    ) -> Result<()> {
        let Some(received) = self.on_elements(collective, input.to_vec::<T>()?, output.numel())? else { return Ok(()) };
        output.copy_(&Tensor::from_slice(&received, received.len())?).map(drop)
    }
}

impl Communicator for Mpi {
    fn placement(&self) -> Placement {
        self.place
    }

    fn device(&self) -> Device {
        Device::CPU
    }

    fn exchange(&mut self, bytes: &[u8]) -> Result<Vec<Option<Vec<u8>>>> {
        let _limit = limit(self.timeout, "a collective")?;
        // An empty slice of bytes has the address 1, which to Open MPI means MPI_IN_PLACE.
        let bytes = &[bytes, &[0]].concat()[..];
        let mut lengths = vec![0_usize; self.place.world_size];
        self.group.all_gather_into(&bytes.len(), &mut lengths[..]);
        check_count(lengths.iter().sum())?;
        let (mut joined, (counts, starts)) = (vec![0_u8; lengths.iter().sum()], runs(&lengths));
        self.group.all_gather_varcount_into(bytes, &mut PartitionMut::new(&mut joined[..], counts, &starts[..]));
        let unpadded = |(&start, length): (&i32, usize)| Some(joined[start as usize..][..length - 1].into());
        Ok(starts.iter().zip(lengths).map(unpadded).collect())
    }

    fn exchange_with(&mut self, peer: usize, bytes: &[u8]) -> Result<Vec<u8>> {
        let (peer, _limit) = (self.group.process_at_rank(peer as i32), limit(self.timeout, "a send or recv")?);
        let mut theirs = vec![0_u8; LETTER_SIZE];
        let status = send_receive_into(&bytes[..bytes.len().min(LETTER_SIZE)], &peer, &mut theirs[..], &peer);
        theirs.truncate(status.count(u8::equivalent_datatype()) as usize);
        Ok(theirs)
    }

    /// MPI has no 16-bit floats, so each dtype travels as the common one that holds it.
    fn start(
        &mut self,
        collective: Collective<'_>,
        input: &Tensor,
        output: &Tensor,
    ) -> Result<Option<Box<dyn Pending>>> {
        match input.dtype() {
            DType::Float64 => self.carried_as::<f64>(collective, input, output),
            DType::Float16 | DType::BFloat16 | DType::Float32 => self.carried_as::<f32>(collective, input, output),
            DType::Bool | DType::UInt8 | DType::Int8 | DType::Int16 | DType::Int32 | DType::Int64 => {
                self.carried_as::<i64>(collective, input, output)
            }
            other => bail!(Unsupported, "the mpi backend does not carry {other}"),
        }
        .map(|()| None)
    }

    fn subgroup(&mut self, ranks: &[usize]) -> Result<Option<Box<dyn Communicator>>> {
        let _limit = limit(self.timeout, "new_group")?;
        let color = if ranks.contains(&self.place.rank) { Color::with_value(0) } else { Color::undefined() };
        Ok(self.group.split_by_color(color).map(|group| {
            let place = Placement { rank: group.rank() as usize, world_size: ranks.len(), ..self.place };
            Box::new(Self { universe: None, group: ManuallyDrop::new(group), place, timeout: self.timeout }) as _
        }))
    }

    fn close(self: Box<Self>) -> Result<()> {
        let _turn = TURN.lock();
        drop((ManuallyDrop::into_inner(self.group), self.universe.map(ManuallyDrop::into_inner)));
        Ok(())
    }
}
