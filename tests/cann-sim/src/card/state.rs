//! The state of the simulated machine.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CString;

use super::capture::Capture;
use super::memory::Memory;
use super::objects::{Object, Objects};
use super::queue::Queue;
use super::trace::Trace;
use crate::base::faults::{Effect, Rule};
use crate::base::report::Report;
use crate::base::settings::SETTINGS;
use crate::base::status::{Result, require};

thread_local! {
    // No destructor, so calls made while a thread or the process ends still work.
    static THREAD: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
pub struct Thread {
    pub context: usize,
    pub error: Option<String>,
    /// The last string handed to this thread.
    pub lent: CString,
    /// Its aclmdlRICaptureMode.
    pub capture_mode: i32,
}

pub struct Context {
    pub card: usize,
}

impl Object for Context {
    const KIND: &'static str = "context";
}

#[derive(Clone, Default)]
pub struct Card {
    pub default_context: usize,
    /// Calls of aclrtSetDevice that no aclrtResetDevice has answered.
    pub users: usize,
    pub peers: Vec<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Loaded,
    Initialised,
    Finalised,
}

#[derive(Default)]
pub struct Sim {
    pub stage: Stage,
    pub cards: Vec<Card>,
    pub memory: Memory,
    /// Pinned host memory by its address; each block ends in guard bytes.
    pub pinned: BTreeMap<usize, Vec<u8>>,
    pub objects: Objects,
    pub queues: BTreeMap<usize, Queue>,
    /// How many tasks have been queued on all streams.
    pub submitted: u64,
    pub captures: Vec<Capture>,
    /// The lines of the op models loaded so far.
    pub models: Vec<String>,
    pub has_model_dir: bool,
    /// Whether the op compiler was told never to lower a dtype.
    pub keeps_dtypes: bool,
    /// The values of aclSysParamOpt.
    pub system_options: [i64; 3],
    /// The options that the op compiler was given.
    pub compiler_options: BTreeMap<i32, String>,
    threads: Vec<Thread>,

    /// The function being called, and the fault injected into that call.
    pub function: &'static str,
    pub injected: Option<Effect>,
    pub rules: Vec<Rule>,
    pub calls: BTreeMap<&'static str, u64>,
    pub counts: Report,
    pub trace: Trace,
}

impl Sim {
    pub fn new() -> Self {
        let rules = Rule::parse_list(&SETTINGS.faults).unwrap_or_else(|problem| panic!("cann-sim: {problem}"));
        Self { cards: vec![Card::default(); visible_cards()], rules, trace: Trace::from_env(), ..Self::default() }
    }

    pub fn thread(&mut self) -> &mut Thread {
        if THREAD.get() == 0 {
            self.threads.push(Thread::default());
            THREAD.set(self.threads.len());
        }
        &mut self.threads[THREAD.get() - 1]
    }

    /// A number that no other thread has.
    pub fn thread_number(&mut self) -> usize {
        self.thread();
        THREAD.get()
    }

    pub fn initialised(&self) -> Result<()> {
        require!(self.stage == Stage::Initialised, NOT_INITIALISED, "aclInit was not called, or aclFinalize was");
        Ok(())
    }

    /// This thread's current context.
    pub fn context(&mut self) -> Result<usize> {
        self.initialised()?;
        let context = self.thread().context;
        require!(self.objects.has(context), NO_CONTEXT, "this thread has no current context");
        Ok(context)
    }

    /// The card of this thread's current context.
    pub fn card(&mut self) -> Result<usize> {
        let context = self.context()?;
        Ok(self.objects.get::<Context>(context)?.card)
    }

    pub fn report(&self) -> Report {
        let mut report = self.counts.clone();
        report.calls = self.calls.iter().map(|(&name, &count)| (name.into(), count)).collect();
        let memory = std::iter::repeat_n("memory", self.memory.allocation_count());
        for kind in self.objects.kinds().chain(memory).chain(self.pinned.keys().map(|_| "pinned")) {
            *report.live.entry(kind.into()).or_default() += 1;
        }
        report
    }
}

/// The list must ascend, and ends at its first bad entry.
fn visible_cards() -> usize {
    let Ok(list) = std::env::var("ASCEND_RT_VISIBLE_DEVICES") else { return SETTINGS.devices };
    let ids: Vec<usize> = list.split(',').map_while(|id| id.parse().ok().filter(|&id| id < SETTINGS.devices)).collect();
    if ids.is_sorted_by(|left, right| left < right) { ids.len() } else { 0 }
}
