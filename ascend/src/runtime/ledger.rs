//! The ranges of the indices that queued ops were given. The card writes them down, and the next wait reads them.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;

use super::Card;
use super::capture::capturing;
use super::stream::Lane;
use crate::cann::sys;
use crate::cann::types::{CopyKind, Shared};
use crate::error::{Error, Result};

/// The int64 cells of an entry. The least index is in the first, and the greatest a kernel's block of 32 bytes later.
pub(crate) const ENTRY: usize = 8;
pub(crate) const HIGHEST: usize = 4;
const ENTRY_BYTES: usize = size_of::<[i64; ENTRY]>();
/// A program that fills them all without waiting is made to wait once.
const ENTRIES: usize = 1024;
/// With the padding that operators expect after the last entry.
const BYTES: usize = (ENTRIES + 1) * ENTRY_BYTES;

/// The indices that an op takes.
pub(crate) struct Bounds {
    pub op: &'static str,
    pub allowed: Range<i64>,
}

impl Bounds {
    fn check(&self, entry: &[i64; ENTRY]) -> Option<Error> {
        let index = [entry[HIGHEST], entry[0]].into_iter().find(|index| !self.allowed.contains(index))?;
        Some(Error::WrongIndex { op: self.op, index, size: self.allowed.end as usize })
    }
}

/// Entries of a graph. They are never cleared, and each replay widens them, so none hides an earlier one's index.
struct Page {
    memory: Shared<*mut c_void>,
    bounds: Vec<Bounds>,
}

/// No queued work may use the entries.
fn download(memory: *mut c_void, count: usize) -> Result<Vec<[i64; ENTRY]>> {
    let (mut entries, size) = (vec![[0_i64; ENTRY]; count], count * ENTRY_BYTES);
    // SAFETY: both sides hold that many entries.
    unsafe { sys::aclrtMemcpy(entries.as_mut_ptr().cast(), size, memory, size, CopyKind::DEVICE_TO_HOST) }?;
    Ok(entries)
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Entries that no kernel has written hold zeros, which are in range, so a stream that stopped early blames no op.
    memory: Option<Shared<*mut c_void>>,
    /// The entries handed out since the ledger was last cleared.
    used: usize,
    /// How many of those threads are still queueing kernels for.
    open: usize,
    unread: Vec<(usize, Bounds)>,
    pages: HashMap<u32, Vec<Page>>,
    /// The graphs that have run since the last reading.
    replayed: Vec<u32>,
    /// The streams that may still be writing entries.
    lanes: Vec<Lane>,
}

impl Ledger {
    /// The streams that must be idle for a reading.
    pub fn lanes(&self) -> Vec<Lane> {
        self.lanes.clone()
    }

    fn add_lane(&mut self, lane: Lane) {
        if !self.lanes.contains(&lane) {
            self.lanes.push(lane);
        }
    }

    pub fn note_replay(&mut self, graph: u32, lane: Lane) {
        if self.pages.contains_key(&graph) {
            self.add_lane(lane);
            self.replayed.retain(|&other| other != graph);
            self.replayed.push(graph);
        }
    }

    /// The first wrong index in the entries so far. Their streams must be idle, and stay so meanwhile.
    pub fn read(&mut self) -> Result<Option<Error>> {
        for page in self.replayed.iter().filter_map(|graph| self.pages.get(graph)).flatten() {
            let entries = download(page.memory.0, page.bounds.len())?;
            if let Some(wrong) = page.bounds.iter().zip(&entries).find_map(|(bounds, entry)| bounds.check(entry)) {
                return Ok(Some(wrong));
            }
        }
        self.replayed.clear();
        let Some(Shared(memory)) = self.memory.filter(|_| self.used > 0) else {
            self.lanes.clear();
            return Ok(None);
        };
        let (entries, size) = (download(memory, self.used)?, self.used * ENTRY_BYTES);
        let wrong = self.unread.iter().find_map(|(entry, bounds)| bounds.check(&entries[*entry]));
        if self.open == 0 {
            // SAFETY: the memory holds that many bytes, and no queued work uses it.
            unsafe { sys::aclrtMemset(memory, size, 0, size) }?;
            self.used = 0;
            self.lanes.clear();
        }
        self.unread.clear();
        Ok(wrong)
    }

    /// Frees the memory, unless a thread is about to use it. The stream must be idle.
    pub fn release(&mut self) -> Result<()> {
        if self.open == 0 && self.unread.is_empty() { self.discard() } else { Ok(()) }
    }

    /// Frees the entries of a graph that will not run again.
    pub fn forget_graph(&mut self, graph: u32) -> Result<()> {
        let pages = self.pages.remove(&graph).unwrap_or_default();
        // SAFETY: the memory came from CANN, and no queued work uses it.
        pages.iter().map(|page| unsafe { sys::aclrtFree(page.memory.0) }).fold(Ok(()), Result::and)
    }

    /// For a card that closes.
    pub fn discard_all(&mut self) -> Result<()> {
        let graphs: Vec<u32> = self.pages.keys().copied().collect();
        graphs.into_iter().map(|graph| self.forget_graph(graph)).fold(Ok(()), Result::and).and(self.discard())
    }

    /// Frees the memory, which nothing may use again. The stream must be idle.
    fn discard(&mut self) -> Result<()> {
        let Some(Shared(memory)) = self.memory.take() else { return Ok(()) };
        self.used = 0;
        // SAFETY: it came from CANN, and no queued work uses it.
        unsafe { sys::aclrtFree(memory) }
    }
}

impl Card {
    /// Lets `measure` queue the kernels that fill an entry, whose address it is given. It is also told whether to
    /// widen what the entry holds, instead of overwriting it.
    ///
    /// With `ASCEND_LAUNCH_BLOCKING` a wrong index is refused here, before its op has run, so the card can go on.
    pub fn check_later(&self, bounds: Bounds, measure: impl FnOnce(*mut c_void, bool) -> Result<()>) -> Result<()> {
        if let Some(capture) = capturing() {
            return measure(self.open_graph_entry(capture.graph, bounds)?, true);
        }
        let (entry, address) = self.open_entry()?;
        let measured = measure(address, false);
        let mut ledger = self.ledger.lock();
        ledger.open -= 1;
        measured?;
        ledger.unread.push((entry, bounds));
        drop(ledger);
        if !self.settings.launch_blocking {
            return Ok(());
        }
        let _turn = self.queue()?;
        self.ledger.lock().read()?.map_or(Ok(()), Err)
    }

    fn open_graph_entry(&self, graph: u32, bounds: Bounds) -> Result<*mut c_void> {
        let _bound = self.bind()?;
        let has_room = |pages: &Vec<Page>| pages.last().is_some_and(|page| page.bounds.len() < ENTRIES);
        let is_full = !self.ledger.lock().pages.get(&graph).is_some_and(has_room);
        let fresh = is_full.then(|| self.blank_page()).transpose()?;
        let mut ledger = self.ledger.lock();
        let pages = ledger.pages.entry(graph).or_default();
        pages.extend(fresh.map(|memory| Page { memory: Shared(memory), bounds: Vec::new() }));
        let last = pages.len() - 1;
        let page = &mut pages[last];
        page.bounds.push(bounds);
        Ok(page.memory.0.wrapping_byte_add((page.bounds.len() - 1) * ENTRY_BYTES))
    }

    fn open_entry(&self) -> Result<(usize, *mut c_void)> {
        loop {
            let mut ledger = self.ledger.lock();
            match ledger.memory {
                Some(Shared(memory)) if ledger.used < ENTRIES => {
                    ledger.add_lane(self.lane());
                    (ledger.used, ledger.open) = (ledger.used + 1, ledger.open + 1);
                    return Ok((ledger.used - 1, memory.wrapping_byte_add((ledger.used - 1) * ENTRY_BYTES)));
                }
                // Both take a turn on the stream, which comes before this lock.
                Some(_) => {
                    drop(ledger);
                    self.queue()?.synchronize()?;
                }
                None => {
                    drop(ledger);
                    self.start_ledger()?;
                }
            }
        }
    }

    /// The context must be bound.
    fn blank_page(&self) -> Result<*mut c_void> {
        let (memory, _) = self.take_from_cann(BYTES, BYTES)?;
        // SAFETY: the memory is new, holds that many bytes, and is freed only if nothing will use it.
        unsafe { sys::aclrtMemset(memory, BYTES, 0, BYTES).inspect_err(|_| _ = sys::aclrtFree(memory)) }?;
        Ok(memory)
    }

    #[cold]
    fn start_ledger(&self) -> Result<()> {
        let _bound = self.bind()?;
        let memory = self.blank_page()?;
        let mut ledger = self.ledger.lock();
        if ledger.memory.is_none() {
            ledger.memory = Some(Shared(memory));
            return Ok(());
        }
        // SAFETY: it came from CANN, and nothing has used it.
        unsafe { sys::aclrtFree(memory) }
    }
}
