//! The host's side of a graph on a card.
//!
//! A card replays the numbers that its kernels were given. So whatever changes from step to step, such as a rate or a
//! seed, is a *feed*: a tensor that the host fills before each replay, all of them with one copy. What the host would
//! have done in the step, such as counting it, is done after each replay. Anything else is refused during the capture.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::profile;
use crate::base::{DType, Device, Generator, Layout, Result, Stream, default_generator, ensure, error, named};
use crate::storage::{DeviceGraph, card_of};
use crate::tensor::{Tensor, TensorData, no_grad};

/// The bytes of the memory that feeds are cut from.
const PAGE: usize = 64 << 10;
/// The bytes of one feed, which is a kernel's block.
const FEED: usize = 32;

type Supply = Box<dyn Fn() -> Result<[u8; FEED]> + Send + Sync>;
type Errand = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// What the host does around each replay.
#[derive(Default)]
struct Routine {
    pages: Vec<TensorData>,
    before: Vec<Errand>,
    supplies: Vec<Supply>,
    after: Vec<Errand>,
}

struct Recording {
    device: Device,
    routine: Routine,
    /// The default generator as the capture found it.
    random_state: Vec<u8>,
    /// The feed of each seed drawn so far. Checkpointing draws the same seed again, and must get the same feed.
    seeds: HashMap<i64, Tensor>,
    /// What objects have noted about this capture, by their address and a number of their choice.
    notes: HashMap<(usize, usize), Option<Flag>>,
    /// Whether the optimizer's step in progress is to change nothing.
    skip: Option<Flag>,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// Whether this thread is capturing a graph.
pub fn is_capturing() -> bool {
    RECORDING.with_borrow(Option::is_some)
}

/// Refuses what the host would do once, and not in each replay.
pub fn refuse_in_capture(what: &str) -> Result<()> {
    ensure!(
        !is_capturing(),
        Argument,
        "{what} is not possible while a graph is being captured; do it before the capture, or between replays"
    );
    Ok(())
}

fn recording<T>(action: impl FnOnce(&mut Recording) -> T) -> Result<T> {
    let outcome = RECORDING.with_borrow_mut(|recording| recording.as_mut().map(action));
    outcome.ok_or_else(|| error!(Backend, "no graph is being captured"))
}

/// Whether the library may replace repeated work on a device with a graph. A profile wants to see each op.
pub fn can_capture(device: Device) -> bool {
    !is_capturing() && !profile::is_on() && card_of(device).is_some_and(|(backend, card)| backend.can_capture(card))
}

/// Runs `body` at once even during a capture, for what is set up once and must outlive the replays.
pub fn outside_capture<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    struct Resume(Option<Recording>);

    impl Drop for Resume {
        fn drop(&mut self) {
            RECORDING.set(self.0.take());
        }
    }

    let Some((backend, card)) = recording(|recording| card_of(recording.device)).ok().flatten() else { return body() };
    let (_paused, mut body, mut outcome) = (Resume(RECORDING.take()), Some(body), None);
    backend.outside_capture(card, &mut || outcome = body.take().map(|body| body()));
    outcome.unwrap_or_else(|| Err(error!(Backend, "the card has been closed")))
}

fn feed(count: usize, dtype: DType, supply: Supply) -> Result<Tensor> {
    let (device, offset) = recording(|own| (own.device, own.routine.supplies.len() * FEED % PAGE))?;
    let allocate = || TensorData::allocate(Layout::contiguous([PAGE].into()), DType::UInt8, device);
    let fresh = (offset == 0).then(|| outside_capture(allocate)).transpose()?;
    recording(|Recording { routine, .. }| {
        routine.pages.extend(fresh);
        routine.supplies.push(supply);
        let layout = Layout::contiguous([count].into()).at(offset / dtype.itemsize());
        Tensor::new(TensorData { dtype, ..routine.pages[routine.pages.len() - 1].with_layout(layout) }, None)
    })
}

/// At most eight float32 numbers on the card, each a 0-dim tensor, which `supply` gives anew before each replay.
pub(crate) fn feed_numbers<const N: usize>(
    supply: impl Fn() -> Result<[f64; N]> + Send + Sync + 'static,
) -> Result<[Tensor; N]> {
    let bytes = move || {
        let mut numbers = [0.0_f32; FEED / 4];
        numbers[..N].copy_from_slice(&supply()?.map(|number| number as f32));
        Ok(bytemuck::cast(numbers))
    };
    let numbers = feed(N, DType::Float32, Box::new(bytes))?.unbind(0)?;
    numbers.try_into().map_err(|_| error!(Backend, "expected {N} numbers"))
}

fn next_seed(generator: &Generator) -> i64 {
    (generator.lock().next_u64() >> 1) as i64
}

/// A seed for a card's generator, from the default one.
///
/// During a capture it comes with a feed that takes its place: each replay's seed, and an offset of 0, as int64.
pub(crate) fn draw_seed() -> Result<(i64, Option<Tensor>)> {
    let seed = next_seed(default_generator());
    let Ok(known) = recording(|recording| recording.seeds.get(&seed).cloned()) else { return Ok((seed, None)) };
    let supply = || Ok(bytemuck::cast([next_seed(default_generator()), 0, 0, 0]));
    let fed = known.map_or_else(|| feed(2, DType::Int64, Box::new(supply)), Ok)?;
    recording(|recording| recording.seeds.insert(seed, fed.clone()))?;
    Ok((seed, Some(fed)))
}

/// Has `check` run before each replay, which it may refuse. It must change nothing that the program can see.
pub(crate) fn before_replay(check: impl Fn() -> Result<()> + Send + Sync + 'static) -> Result<()> {
    recording(|recording| recording.routine.before.push(Box::new(check)))
}

/// Has `errand` run once each replay has been queued.
pub(crate) fn after_replay(errand: impl Fn() -> Result<()> + Send + Sync + 'static) -> Result<()> {
    recording(|recording| recording.routine.after.push(Box::new(errand)))
}

/// A 0-dim bool that a graph computes, and that the host reads at most once after each replay.
#[derive(Clone)]
pub(crate) struct Flag {
    pub(crate) tensor: Tensor,
    known: Arc<Mutex<Option<bool>>>,
}

impl Flag {
    pub(crate) fn new(tensor: Tensor) -> Result<Self> {
        let known = Arc::<Mutex<Option<bool>>>::default();
        let stale = known.clone();
        before_replay(move || {
            *stale.lock() = None;
            Ok(())
        })?;
        Ok(Self { tensor, known })
    }

    /// It waits for the replay.
    pub(crate) fn read(&self) -> Result<bool> {
        let mut known = self.known.lock();
        let value = known.map_or_else(|| self.tensor.item(), Ok)?;
        Ok(*known.insert(value))
    }
}

/// Notes something for the rest of the capture, and tells whether it is the first note under this key.
pub(crate) fn note(key: (usize, usize), flag: Option<Flag>) -> Result<bool> {
    recording(|recording| recording.notes.insert(key, flag).is_none())
}

pub(crate) fn has_note(key: (usize, usize)) -> Result<bool> {
    recording(|recording| recording.notes.contains_key(&key))
}

pub(crate) fn noted(key: (usize, usize)) -> Result<Option<Flag>> {
    recording(|recording| recording.notes.get(&key).cloned().flatten())
}

/// Runs an optimizer's `step`, which is to change nothing in a replay that sets `flag`.
pub(crate) fn skipping_if(flag: Flag, step: impl FnOnce() -> Result<()>) -> Result<()> {
    recording(|recording| recording.skip = Some(flag))?;
    step().and(recording(|recording| recording.skip = None))
}

/// The flag of [`skipping_if`].
pub(crate) fn skip_flag() -> Result<Option<Flag>> {
    recording(|recording| recording.skip.clone())
}

/// A capture in progress on the thread that began it. Dropping it abandons it.
pub struct Capture(Option<Box<dyn DeviceGraph>>);

impl Capture {
    /// Adds the host's side to a capture that a card has just begun.
    pub fn begin(device: Device, graph: Box<dyn DeviceGraph>) -> Self {
        let (random_state, (routine, seeds, notes)) = (default_generator().lock().to_bytes(), Default::default());
        RECORDING.set(Some(Recording { device, routine, random_state, seeds, notes, skip: None }));
        Self(Some(graph))
    }

    /// Ends it. No work has run, so the default generator goes back to where it was.
    pub fn end(mut self) -> Result<Graph> {
        let (Some(mut work), Some(recording)) = (self.0.take(), RECORDING.take()) else {
            return Err(error!(Argument, "a capture must end on the thread that began it"));
        };
        let drew_only_seeds = recording.rewind_generator()?;
        work.end()?;
        ensure!(
            drew_only_seeds,
            Argument,
            "the host's random generator was used or seeded during the capture, which no replay would repeat; draw \
             between replays, and copy the numbers into a tensor that the graph reads"
        );
        Ok(Graph { device: recording.device, work, routine: recording.routine })
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        if self.0.is_some() {
            RECORDING.take().map(|recording| recording.rewind_generator());
        }
    }
}

impl Recording {
    /// Undoes the draws of the seeds if they were the only ones, and tells whether they were.
    fn rewind_generator(&self) -> Result<bool> {
        let expected = Generator::new();
        *expected.lock() = Stream::from_bytes(&self.random_state)?;
        (0..self.seeds.len()).for_each(|_| _ = next_seed(&expected));
        let mut present = default_generator().lock();
        let is_expected = present.to_bytes() == expected.lock().to_bytes();
        if is_expected {
            *present = Stream::from_bytes(&self.random_state)?;
        }
        Ok(is_expected)
    }
}

/// Captured work.
pub struct Graph {
    device: Device,
    work: Box<dyn DeviceGraph>,
    routine: Routine,
}

impl Graph {
    /// Captures what `body` queues on a card, none of which runs.
    pub fn capture<T>(device: Device, body: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        let (backend, card) = card_of(device).ok_or_else(|| error!(Device, "{device} has no graphs"))?;
        let capture = Capture::begin(device, backend.capture(card)?);
        let result = body()?;
        Ok((capture.end()?, result))
    }

    /// Queues the work on the current stream.
    pub fn replay(&mut self) -> Result<()> {
        named("replay", || {
            refuse_in_capture("replaying another")?;
            let (_untracked, Routine { pages, before, supplies, after }) = (no_grad(), &self.routine);
            self.work.check()?;
            before.iter().try_for_each(|check| check())?;
            let values = supplies.iter().map(|supply| supply()).collect::<Result<Vec<_>>>()?;
            for (page, bytes) in pages.iter().zip(values.as_flattened().chunks(PAGE)) {
                page.storage.device_buffer().map_or(Ok(()), |buffer| buffer.upload(0, bytes, true))?;
            }
            profile::measure("replay", self.device, || self.work.replay())?;
            after.iter().try_for_each(|errand| errand())
        })
    }
}
