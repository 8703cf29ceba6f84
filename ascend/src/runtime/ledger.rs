//! The ranges of the indices that queued ops were given. The card writes them down, and the next wait reads them.

use std::ffi::c_void;
use std::ops::Range;

use super::Card;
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

#[derive(Default)]
pub(super) struct Ledger {
    /// Entries that no kernel has written hold zeros, which are in range, so a stream that stopped early blames no op.
    memory: Option<Shared<*mut c_void>>,
    /// The entries handed out since the ledger was last cleared.
    used: usize,
    /// How many of those threads are still queueing kernels for.
    open: usize,
    unread: Vec<(usize, Bounds)>,
}

impl Ledger {
    /// The first wrong index in the entries so far. The stream must be idle, and stay so meanwhile.
    pub fn read(&mut self) -> Result<Option<Error>> {
        let Some(Shared(memory)) = self.memory.filter(|_| self.used > 0) else { return Ok(None) };
        let (mut entries, size) = (vec![[0_i64; ENTRY]; self.used], self.used * ENTRY_BYTES);
        // SAFETY: both sides hold `used` entries.
        unsafe { sys::aclrtMemcpy(entries.as_mut_ptr().cast(), size, memory, size, CopyKind::DEVICE_TO_HOST) }?;
        let wrong = self.unread.iter().find_map(|(entry, Bounds { op, allowed })| {
            let index = [HIGHEST, 0].map(|cell| entries[*entry][cell]).into_iter().find(|at| !allowed.contains(at))?;
            Some(Error::WrongIndex { op, index, size: allowed.end as usize })
        });
        if self.open == 0 {
            // SAFETY: the memory holds that many bytes, and no queued work uses it.
            unsafe { sys::aclrtMemset(memory, size, 0, size) }?;
            self.used = 0;
        }
        self.unread.clear();
        Ok(wrong)
    }

    /// Frees the memory, unless a thread is about to use it. The stream must be idle.
    pub fn release(&mut self) -> Result<()> {
        if self.open == 0 && self.unread.is_empty() { self.discard() } else { Ok(()) }
    }

    /// Frees the memory, which nothing may use again. The stream must be idle.
    pub fn discard(&mut self) -> Result<()> {
        let Some(Shared(memory)) = self.memory.take() else { return Ok(()) };
        self.used = 0;
        // SAFETY: it came from CANN, and no queued work uses it.
        unsafe { sys::aclrtFree(memory) }
    }
}

impl Card {
    /// Lets `measure` queue the kernels that fill an entry, whose address it is given.
    ///
    /// With `ASCEND_LAUNCH_BLOCKING` a wrong index is refused here, before its op has run, so the card can go on.
    pub fn check_later(&self, bounds: Bounds, measure: impl FnOnce(*mut c_void) -> Result<()>) -> Result<()> {
        let (entry, address) = self.open_entry()?;
        let measured = measure(address);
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

    fn open_entry(&self) -> Result<(usize, *mut c_void)> {
        loop {
            let mut ledger = self.ledger.lock();
            match ledger.memory {
                Some(Shared(memory)) if ledger.used < ENTRIES => {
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

    #[cold]
    fn start_ledger(&self) -> Result<()> {
        let _bound = self.bind()?;
        let (memory, _) = self.take_from_cann(BYTES, BYTES)?;
        // SAFETY: the memory is new, and holds that many bytes.
        let cleared = unsafe { sys::aclrtMemset(memory, BYTES, 0, BYTES) };
        let mut ledger = self.ledger.lock();
        if cleared.is_ok() && ledger.memory.is_none() {
            ledger.memory = Some(Shared(memory));
            return Ok(());
        }
        // SAFETY: it came from CANN, and nothing has used it.
        cleared.and(unsafe { sys::aclrtFree(memory) })
    }
}
