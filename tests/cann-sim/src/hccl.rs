//! HCCL between the processes of one host, after hicann/hccl docs/zh/api_ref. Messages are files in a temporary folder.
//!
//! A rank sends and receives in stream order, and waits for a lost peer as long as HCCL does by default. Its peers cannot
//! wait for its next synchronisation, so a thread runs its stream up to the send once one of them has got there.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant, SystemTime};

use crate::base::abi::*;
use crate::base::number::DType::{self, *};
use crate::base::number::Num;
use crate::base::settings::{is_310b, is_310p, is_910b, is_950};
use crate::base::status::{Failure, Result, code, require};
use crate::card::entry::{exports, lock};
use crate::card::objects::Object;
use crate::card::queue::{Access, Mark};
use crate::card::state::Sim;

const PATIENCE: Duration = Duration::from_secs(1836);
const POLL: Duration = Duration::from_millis(1);
/// How many of the oldest queued sends are looked at, which is enough for the streams of several groups.
const WATCHED: usize = 64;
const FOLDER_PREFIX: &str = "cann-sim-hccl-";

#[derive(Clone)]
struct Communicator {
    folder: PathBuf,
    ranks: usize,
    rank: usize,
    card: usize,
    /// The number of the current round of messages.
    round: u64,
    /// The same between this rank and each other one alone.
    transfers: Vec<u64>,
}

/// One rank's part in one call.
#[derive(Clone)]
struct Round {
    /// How the names of its files start.
    stem: PathBuf,
    rank: usize,
    /// The ranks that take part, this one too.
    members: Vec<usize>,
    /// What they must agree on.
    call: String,
}

/// The sends that are queued, each with the point in its stream that follows it.
static QUEUED: Mutex<Vec<(Round, Mark)>> = Mutex::new(Vec::new());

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
        let Communicator { folder, ranks, rank, .. } = sim.objects.remove::<Communicator>(comm.0)?;
        // Other ranks may still send to each other, so the last to go removes the folder.
        let farewell = |rank| folder.join(format!("gone-{rank}"));
        if fs::write(farewell(rank), "").is_ok() && (0..ranks).all(|rank| farewell(rank).exists()) {
            let _ = fs::remove_dir_all(&folder);
        }
        Ok(())
    }
    fn HcclAllReduce(
        from: Address, to: Address, count: u64, dtype: HcclDataType, op: HcclReduceOp, comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        let (dtype, combine) = reduction(dtype, op)?;
        let round = everyone(sim, comm, format!("all-reduce {} {count} {dtype:?}", op.0))?;
        launch(sim, round, stream, [from, to].map(|start| Some(span(start, count, dtype))), whole, combine)
    }
    fn HcclReduce(
        from: Address, to: Address, count: u64, dtype: HcclDataType, op: HcclReduceOp, root: u32,
        comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        require!(!is_310p(), HCCL_UNSUPPORTED, "this chip has no reduce");
        let ((dtype, combine), root) = (reduction(dtype, op)?, member(sim, comm, root)?);
        let round = everyone(sim, comm, format!("reduce {} {root} {count} {dtype:?}", op.0))?;
        let spans = [Some(span(from, count, dtype)), (round.rank == root).then(|| span(to, count, dtype))];
        launch(sim, round, stream, spans, whole, combine)
    }
    fn HcclReduceScatter(
        from: Address, to: Address, count: u64, dtype: HcclDataType, op: HcclReduceOp,
        comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        let (dtype, combine) = reduction(dtype, op)?;
        let round = everyone(sim, comm, format!("reduce-scatter {} {count} {dtype:?}", op.0))?;
        let spans = [span(from, count * round.members.len() as u64, dtype), span(to, count, dtype)];
        let size = spans[1].len();
        launch(sim, round, stream, spans.map(Some), move |rank, _| rank * size..(rank + 1) * size, combine)
    }
    fn HcclBroadcast(
        buffer: Address, count: u64, dtype: HcclDataType, root: u32, comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        require!(!is_310p(), HCCL_UNSUPPORTED, "this chip has no broadcast");
        let (dtype, root) = (element(dtype)?, member(sim, comm, root)?);
        let round = everyone(sim, comm, format!("broadcast {root} {count} {dtype:?}"))?;
        let spans = [round.rank == root, round.rank != root].map(|is_used| is_used.then(|| span(buffer, count, dtype)));
        launch(sim, round, stream, spans, whole, |parts| parts.concat())
    }
    fn HcclAllGather(
        from: Address, to: Address, count: u64, dtype: HcclDataType, comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        let dtype = element(dtype)?;
        let round = everyone(sim, comm, format!("gather {count} {dtype:?}"))?;
        let spans = [span(from, count, dtype), span(to, count * round.members.len() as u64, dtype)];
        launch(sim, round, stream, spans.map(Some), whole, |parts| parts.concat())
    }
    fn HcclAlltoAllV(
        from: Address, sent: Bytes, sent_at: Bytes, sent_dtype: HcclDataType,
        to: Address, received: Bytes, received_at: Bytes, received_dtype: HcclDataType,
        comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        require!(from.0 != to.0 && from.0 != 0 && to.0 != 0, HCCL_PARAMETER, "the buffers must be two");
        let ranks = sim.objects.get::<Communicator>(comm.0)?.ranks;
        let sent = runs(sent, sent_at, element(sent_dtype)?, ranks)?;
        let received = runs(received, received_at, element(received_dtype)?, ranks)?;
        let is_dense = received.iter().try_fold(0, |end, run| (run.start == end).then_some(run.end)).is_some();
        require!(is_dense, HCCL_UNSUPPORTED, "gaps in the receive buffer are not simulated");
        let extent = |start: Address, runs: &[Range<usize>]| {
            runs.iter().map(|run| run.end).max().filter(|&end| end > 0).map(|end| start.0..start.0 + end)
        };
        let (spans, round) = ([extent(from, &sent), extent(to, &received)], everyone(sim, comm, "all-to-all".into())?);
        launch(sim, round, stream, spans, move |rank, _| sent[rank].clone(), |parts| parts.concat())
    }
    fn HcclSend(
        from: Address, count: u64, dtype: HcclDataType, peer: u32, comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        let (round, dtype) = (pair(sim, comm, peer, true, count)?, element(dtype)?);
        let own = round.rank;
        let for_peer = move |rank, size| if rank == own { 0..0 } else { 0..size };
        launch(sim, round, stream, [Some(span(from, count, dtype)), None], for_peer, |parts| parts.concat())
    }
    fn HcclRecv(
        to: Address, count: u64, dtype: HcclDataType, peer: u32, comm: HcclComm, stream: aclrtStream
    ) -> HcclResult {
        let (round, dtype) = (pair(sim, comm, peer, false, count)?, element(dtype)?);
        launch(sim, round, stream, [None, Some(span(to, count, dtype))], whole, |parts| parts.concat())
    }
}

fn join(sim: &mut Sim, ranks: u32, root: Ptr<HcclRootInfo>, rank: u32, comm: Ptr<HcclComm>) -> Result<()> {
    let name = String::from_utf8_lossy(&root.read(1)?[0].0).trim_end_matches('\0').to_owned();
    require!(rank < ranks && name.starts_with(FOLDER_PREFIX), HCCL_PARAMETER, "the rank or the root info is invalid");
    let (folder, card) = (std::env::temp_dir().join(name), sim.card()?);
    let (ranks, rank) = (ranks as usize, rank as usize);
    let mut communicator = Communicator { folder, ranks, rank, card, round: 0, transfers: vec![0; ranks] };
    let visible = std::env::var("ASCEND_RT_VISIBLE_DEVICES").unwrap_or_default();
    let physical = visible.split(',').nth(card).and_then(|id| id.parse().ok()).unwrap_or(card as u8);
    let round = communicator.next_round("init".into());
    round.send(|_| std::slice::from_ref(&physical))?;
    let cards = round.receive()?;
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

fn runs(counts: Bytes, starts: Bytes, dtype: DType, ranks: usize) -> Result<Vec<Range<usize>>> {
    let (counts, starts) = (counts.read(ranks * 8)?, starts.read(ranks * 8)?);
    let bytes = |raw: &[u8; 8]| u64::from_ne_bytes(*raw) as usize * dtype.size();
    let run = |(count, start)| bytes(start)..bytes(start) + bytes(count);
    Ok(counts.as_chunks().0.iter().zip(starts.as_chunks().0).map(run).collect())
}

fn whole(_rank: usize, size: usize) -> Range<usize> {
    0..size
}

type Parts = Vec<Vec<u8>>;

fn reduction(dtype: HcclDataType, op: HcclReduceOp) -> Result<(DType, impl FnOnce(Parts) -> Vec<u8>)> {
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
    Ok((dtype, move |mut parts: Parts| {
        let mut total = parts.remove(0);
        for part in parts {
            for (ours, theirs) in total.chunks_mut(dtype.size()).zip(part.chunks(dtype.size())) {
                dtype.store(combine(dtype.load(ours), dtype.load(theirs)), ours);
            }
        }
        total
    }))
}

fn member(sim: &mut Sim, comm: HcclComm, rank: u32) -> Result<usize> {
    require!((rank as usize) < communicator(sim, comm)?.ranks, HCCL_PARAMETER, "there is no rank {rank}");
    Ok(rank as usize)
}

fn communicator(sim: &mut Sim, comm: HcclComm) -> Result<&mut Communicator> {
    let card = sim.card()?;
    let communicator = sim.objects.get::<Communicator>(comm.0)?;
    require!(communicator.card == card, misuse HCCL_PARAMETER, "the communicator belongs to another card");
    Ok(communicator)
}

fn everyone(sim: &mut Sim, comm: HcclComm, call: String) -> Result<Round> {
    Ok(communicator(sim, comm)?.next_round(call))
}

/// A send ends only when its receive has begun, as the document says.
fn pair(sim: &mut Sim, comm: HcclComm, peer: u32, is_sender: bool, count: u64) -> Result<Round> {
    require!(!is_310p(), HCCL_UNSUPPORTED, "this chip has no send or receive");
    let peer = member(sim, comm, peer)?;
    let Communicator { folder, rank, transfers, .. } = communicator(sim, comm)?;
    require!(peer != *rank, HCCL_PARAMETER, "a rank cannot be its own peer");
    transfers[peer] += 1;
    let (low, high) = (peer.min(*rank), peer.max(*rank));
    let call = format!("transfer {count} from {}", if is_sender { *rank } else { peer });
    Ok(Round {
        stem: folder.join(format!("{low}+{high}+{}", transfers[peer])),
        rank: *rank,
        members: vec![low, high],
        call,
    })
}

/// Queues a call that sends each rank its `share` of one span, and fills the other with what comes, combined.
fn launch(
    sim: &mut Sim,
    round: Round,
    stream: aclrtStream,
    [from, to]: [Option<Range<usize>>; 2],
    share: impl Fn(usize, usize) -> Range<usize> + Send + 'static,
    combine: impl FnOnce(Vec<Vec<u8>>) -> Vec<u8> + Send + 'static,
) -> Result<()> {
    let (stream, card) = (sim.stream(stream.0)?, sim.card()?);
    let mut accesses = Vec::new();
    for (span, name, writes) in [(&from, "the send buffer", false), (&to, "the receive buffer", true)] {
        if let Some(span) = span {
            sim.memory.find_on(card, span, name)?;
            accesses.push(Access { span: span.clone(), writes });
        }
    }
    let sender = round.clone();
    let send = move |sim: &mut Sim| {
        let bytes = from.map_or(&[][..], |from| sim.memory.bytes(from));
        sender.send(|rank| &bytes[share(rank, bytes.len())])
    };
    sim.submit(stream, accesses.clone(), Box::new(send));
    let sent = sim.mark(stream);
    QUEUED.lock().expect("nothing panics under it").push((round.clone(), sent));
    static SERVER: Once = Once::new();
    SERVER.call_once(|| _ = std::thread::spawn(serve_waiting_peers));
    sim.launch(stream, accesses, move |memory| {
        let (result, Some(to)) = (combine(round.receive()?), to) else { return Ok(()) };
        require!(result.len() == to.len(), misuse HCCL_PARAMETER, "the ranks disagree about a size");
        memory.bytes(to).copy_from_slice(&result);
        Ok(())
    });
    Ok(())
}

fn serve_waiting_peers() {
    loop {
        std::thread::sleep(POLL);
        let mut sim = lock();
        let mut queued = QUEUED.lock().expect("nothing panics under it");
        queued.retain(|(_, sent)| !sim.has_reached(*sent));
        let is_awaited = |round: &Round| round.members.iter().any(|&rank| round.message(rank, round.rank).exists());
        if let Some((_, sent)) = queued.iter().take(WATCHED).find(|(round, _)| is_awaited(round)) {
            sim.run_to(*sent);
        }
    }
}

impl Communicator {
    fn next_round(&mut self, call: String) -> Round {
        self.round += 1;
        let stem = self.folder.join(self.round.to_string());
        Round { stem, rank: self.rank, members: (0..self.ranks).collect(), call }
    }
}

impl Round {
    fn message(&self, from: usize, to: usize) -> PathBuf {
        self.stem.with_extension(format!("{from}-{to}"))
    }

    fn send<'a>(&self, bytes_for: impl Fn(usize) -> &'a [u8]) -> Result<()> {
        let draft = self.stem.with_extension(format!("draft-{}", self.rank));
        self.members.iter().try_for_each(|&to| {
            fs::write(&draft, [self.call.as_bytes(), b"\n", bytes_for(to)].concat()).map_err(internal)?;
            fs::rename(&draft, self.message(self.rank, to)).map_err(internal)
        })
    }

    fn receive(&self) -> Result<Vec<Vec<u8>>> {
        let (start, call) = (Instant::now(), &self.call);
        let from = |&rank: &usize| {
            let path = self.message(rank, self.rank);
            while !path.exists() {
                require!(start.elapsed() < PATIENCE, HCCL_TIMEOUT, "rank {rank} never made the call");
                std::thread::sleep(POLL);
            }
            let message =
                fs::read(&path).and_then(|message| fs::remove_file(&path).map(|()| message)).map_err(internal)?;
            let bytes = message.strip_prefix(format!("{call}\n").as_bytes()).map(<[u8]>::to_vec);
            bytes.ok_or_else(|| {
                Failure::misuse(code::HCCL_PARAMETER, format!("rank {rank} made another call than `{call}`"))
            })
        };
        self.members.iter().map(from).collect()
    }
}
