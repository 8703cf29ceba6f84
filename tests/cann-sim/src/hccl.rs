//! HCCL between the processes of one host, after hicann/hccl docs/zh/api_ref. Messages are files in a temporary folder.
//!
//! A rank sends when it makes the call, since its peers cannot wait for its next synchronisation. It receives in stream
//! order, and waits for a lost peer as long as HCCL does by default.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use crate::base::abi::*;
use crate::base::number::DType::{self, *};
use crate::base::number::Num;
use crate::base::settings::{is_310b, is_310p, is_910b, is_950};
use crate::base::status::{Failure, Result, code, require};
use crate::card::entry::exports;
use crate::card::objects::Object;
use crate::card::queue::Access;
use crate::card::state::Sim;

const PATIENCE: Duration = Duration::from_secs(1836);
const FOLDER_PREFIX: &str = "cann-sim-hccl-";

#[derive(Clone)]
struct Communicator {
    folder: PathBuf,
    ranks: usize,
    rank: usize,
    card: usize,
    /// The number of the current round of messages.
    round: u64,
}

impl Object for Communicator {
    const KIND: &'static str = "communicator";
}

exports! { Collectives, sim;
    fn HcclGetRootInfo(root: Ptr<HcclRootInfo>) -> HcclResult {
        sim.card()?;
        require!(!is_310b(), HCCL_UNSUPPORTED, "this chip has no HCCL");
        let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let (name, mut info) = (format!("{FOLDER_PREFIX}{}-{moment}", std::process::id()), [0; 4108]);
        fs::create_dir(std::env::temp_dir().join(&name)).map_err(internal)?;
        info[..name.len()].copy_from_slice(name.as_bytes());
        root.write(HcclRootInfo(info))
    }
    fn HcclCommInitRootInfo(ranks: u32, root: Ptr<HcclRootInfo>, rank: u32, comm: Ptr<HcclComm>) -> HcclResult {
        join(sim, ranks, root, rank, comm)
    }
    fn HcclCommInitRootInfoConfig(
        ranks: u32, root: Ptr<HcclRootInfo>, rank: u32, _config: Handle<HcclCommConfig>, comm: Ptr<HcclComm>
    ) -> HcclResult {
        join(sim, ranks, root, rank, comm)
    }
    fn HcclGetCommAsyncError(comm: HcclComm, error: Ptr<HcclResult>) -> HcclResult {
        sim.objects.get::<Communicator>(comm.0)?;
        error.write(HcclResult(0))
    }
    fn HcclCommDestroy(comm: HcclComm) -> HcclResult {
        // This fails until the last rank has taken its messages.
        let _ = fs::remove_dir(sim.objects.remove::<Communicator>(comm.0)?.folder);
        Ok(())
    }
    fn HcclAllReduce(
        from: Address, to: Address, count: u64, dtype: HcclDataType, op: HcclReduceOp, comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        let (dtype, op) = (element(dtype)?, op.0);
        require!((0..4).contains(&op), HCCL_PARAMETER, "there is no reduction {op}");
        let is_unlisted = match dtype {
            Uint8 => true,
            Float64 => !is_950(),
            Int64 => is_310p(),
            Int16 => op == 1 || (is_310p() && op != 0),
            Bfloat16 => op == 1,
            _ => false,
        };
        require!(!is_unlisted, HCCL_UNSUPPORTED, "reduction {op} does not take {dtype:?}");
        let combine: fn(Num, Num) -> Num = [|a, b| a + b, |a, b| a * b, Num::max, Num::min][op as usize];
        let spans = [from, to].map(|start| span(start, count, dtype));
        launch(sim, comm, stream, format!("reduce {op} {count} {dtype:?}"), spans, move |mut parts| {
            let mut total = parts.remove(0);
            for part in parts {
                for (ours, theirs) in total.chunks_mut(dtype.size()).zip(part.chunks(dtype.size())) {
                    dtype.store(combine(dtype.load(ours), dtype.load(theirs)), ours);
                }
            }
            total
        })
    }
    fn HcclBroadcast(buffer: Address, count: u64, dtype: HcclDataType, root: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult {
        require!(!is_310p(), HCCL_UNSUPPORTED, "this chip has no broadcast");
        let (dtype, root) = (element(dtype)?, root as usize);
        require!(root < sim.objects.get::<Communicator>(comm.0)?.ranks, HCCL_PARAMETER, "there is no rank {root}");
        let spans = [buffer; 2].map(|start| span(start, count, dtype));
        launch(sim, comm, stream, format!("broadcast {root} {count} {dtype:?}"), spans, move |mut parts| parts.remove(root))
    }
    fn HcclAllGather(from: Address, to: Address, count: u64, dtype: HcclDataType, comm: HcclComm, stream: aclrtStream) -> HcclResult {
        let (dtype, ranks) = (element(dtype)?, sim.objects.get::<Communicator>(comm.0)?.ranks as u64);
        let spans = [span(from, count, dtype), span(to, count * ranks, dtype)];
        launch(sim, comm, stream, format!("gather {count} {dtype:?}"), spans, |parts| parts.concat())
    }
}

fn join(sim: &mut Sim, ranks: u32, root: Ptr<HcclRootInfo>, rank: u32, comm: Ptr<HcclComm>) -> Result<()> {
    let name = String::from_utf8_lossy(&root.read(1)?[0].0).trim_end_matches('\0').to_owned();
    require!(rank < ranks && name.starts_with(FOLDER_PREFIX), HCCL_PARAMETER, "the rank or the root info is invalid");
    let (folder, card) = (std::env::temp_dir().join(name), sim.card()?);
    let communicator = Communicator { folder, ranks: ranks as usize, rank: rank as usize, card, round: 0 };
    let visible = std::env::var("ASCEND_RT_VISIBLE_DEVICES").unwrap_or_default();
    let physical = visible.split(',').nth(card).and_then(|id| id.parse().ok()).unwrap_or(card as u8);
    communicator.send("init", &[physical])?;
    let cards = communicator.receive("init")?;
    let sharers = cards.iter().filter(|other| **other == [physical]).count();
    require!(sharers == 1, HCCL_PARAMETER, "several ranks use card {physical}");
    comm.write(HcclComm(sim.objects.add(communicator)))
}

fn internal(cause: std::io::Error) -> Failure {
    Failure::new(code::HCCL_INTERNAL, cause.to_string())
}

fn element(dtype: HcclDataType) -> Result<DType> {
    let known = [(0, Int8), (1, Int16), (2, Int32), (3, Float16), (4, Float32), (5, Int64), (7, Uint8), (10, Float64)];
    let mut known = known.into_iter().chain(is_910b().then_some((11, Bfloat16)));
    let unknown = || Failure::new(code::HCCL_UNSUPPORTED, format!("HcclDataType {} is not supported", dtype.0));
    known.find(|&(code, _)| code == dtype.0).map(|(_, dtype)| dtype).ok_or_else(unknown)
}

fn span(start: Address, count: u64, dtype: DType) -> Range<usize> {
    start.0..start.0.saturating_add(count as usize * dtype.size())
}

fn launch(
    sim: &mut Sim,
    comm: HcclComm,
    stream: aclrtStream,
    call: String,
    [from, to]: [Range<usize>; 2],
    combine: impl FnOnce(Vec<Vec<u8>>) -> Vec<u8> + Send + 'static,
) -> Result<()> {
    let (stream, card) = (sim.stream(stream.0)?, sim.card()?);
    let communicator = sim.objects.get::<Communicator>(comm.0)?;
    require!(communicator.card == card, misuse HCCL_PARAMETER, "the communicator belongs to another card");
    communicator.round += 1;
    let communicator = communicator.clone();
    sim.memory.find_on(card, &from, "the send buffer")?;
    sim.memory.find_on(card, &to, "the receive buffer")?;
    let earlier = sim.mark(stream);
    sim.run_to(earlier);
    communicator.send(&call, sim.memory.bytes(from.clone()))?;
    let accesses = vec![Access { span: from, writes: false }, Access { span: to.clone(), writes: true }];
    sim.launch(stream, accesses, move |memory| {
        memory.bytes(to).copy_from_slice(&combine(communicator.receive(&call)?));
        Ok(())
    });
    Ok(())
}

impl Communicator {
    fn message(&self, from: usize, to: usize) -> PathBuf {
        self.folder.join(format!("{}-{from}-{to}", self.round))
    }

    fn send(&self, call: &str, bytes: &[u8]) -> Result<()> {
        let draft = self.folder.join(format!("draft-{}", self.rank));
        (0..self.ranks).try_for_each(|to| {
            fs::write(&draft, [call.as_bytes(), b"\n", bytes].concat()).map_err(internal)?;
            fs::rename(&draft, self.message(self.rank, to)).map_err(internal)
        })
    }

    fn receive(&self, call: &str) -> Result<Vec<Vec<u8>>> {
        let start = Instant::now();
        let from = |rank: usize| {
            let path = self.message(rank, self.rank);
            while !path.exists() {
                require!(start.elapsed() < PATIENCE, HCCL_TIMEOUT, "rank {rank} never made the call");
                std::thread::sleep(Duration::from_millis(1));
            }
            let message =
                fs::read(&path).and_then(|message| fs::remove_file(&path).map(|()| message)).map_err(internal)?;
            let bytes = message.strip_prefix(format!("{call}\n").as_bytes()).map(<[u8]>::to_vec);
            bytes.ok_or_else(|| {
                Failure::misuse(code::HCCL_PARAMETER, format!("rank {rank} made another call than `{call}`"))
            })
        };
        (0..self.ranks).map(from).collect()
    }
}
