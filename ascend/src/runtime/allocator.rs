//! The caching allocator.
//!
//! Each stream has its own segments, so a block is reusable the moment it is dropped: whatever uses it next is queued
//! behind whatever used it last. A block that another stream or a graph has used goes through `sharing` first. Handing
//! memory back to CANN has to wait for the card.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Card;
use super::capture::capturing;
use super::segments::{Arena, block_size, segment_sizes};
use super::usage::Usage;
use crate::cann::sys;
use crate::cann::types::MallocPolicy;
use crate::codes;
use crate::error::{Error, Result};

/// Card memory, aligned and followed by padding, which returns to the cache when dropped.
pub(crate) struct Block {
    card: Arc<Card>,
    address: usize,
    size: usize,
    /// The stream that it was allocated on.
    lane: u32,
    /// The graph during whose capture it was allocated, or 0.
    graph: u32,
    /// Whether the card's `sharing` knows of it.
    is_shared: AtomicBool,
}

impl Block {
    pub fn address(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// Notes that this thread is about to queue work on the block.
    #[inline]
    pub fn note_use(&self) {
        let lane = self.card.lane();
        match capturing() {
            Some(capture) if capture.graph != self.graph => {
                self.card.sharing.lock().add_graph(self.address, capture.graph);
            }
            _ if lane.id != self.lane => self.card.sharing.lock().add_lane(self.address, lane),
            _ => return,
        }
        self.is_shared.store(true, Ordering::Relaxed);
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The address of `length` bytes at `offset`, if they lie inside the block.
    pub fn range(&self, offset: usize, length: usize) -> Result<*mut c_void> {
        if offset.saturating_add(length) > self.size {
            return Err(Error::Invalid(format!("{length} bytes at {offset} lie outside a block of {}", self.size)));
        }
        Ok(self.address().wrapping_byte_add(offset))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match *self.is_shared.get_mut() {
            true => self.card.retire(self.address),
            false => self.card.cache.lock().give_back(self.address),
        }
    }
}

impl Card {
    /// Must not be called during a turn on the stream, which releasing the cache needs.
    pub fn allocate(self: &Arc<Self>, request: usize) -> Result<Block> {
        let size = block_size(request);
        let (graph, pool) = capturing().map_or((0, 0), |capture| (capture.graph, capture.pool));
        if graph == 0 && self.has_retired.load(Ordering::Relaxed) {
            self.reclaim()?;
        }
        let arena = Arena { pool, lane: self.lane().id };
        let cached = self.cache.lock().take(arena, size);
        let address = cached.map_or_else(|| self.grow(arena, size), Ok)?;
        Ok(Block { card: self.clone(), address, size, lane: arena.lane, graph, is_shared: AtomicBool::new(false) })
    }

    /// Adds a segment, and returns the address of the block at its start.
    #[cold]
    fn grow(&self, arena: Arena, size: usize) -> Result<usize> {
        let (preferred, least) = segment_sizes(size);
        let is_wasteful = self.cache.lock().is_wasteful(preferred, size);
        if arena.pool != 0 {
            self.check_capture(self.lane())?;
        } else if is_wasteful && !self.is_capturing() {
            let turn = self.queue()?;
            turn.synchronize_all()?;
            self.free_idle_segments()?;
        }
        let (address, segment) = match self.take_from_cann(preferred, least) {
            Ok(taken) => taken,
            // The wait for the card may have freed a piece that another stream was using.
            Err(error) => return self.cache.lock().take(arena, size).ok_or(error),
        };
        self.cache.lock().add(arena, address.expose_provenance(), segment, size);
        Ok(address.addr())
    }

    /// New memory and its size, which is `least` if even with the cache released there is no room for `preferred`.
    pub(super) fn take_from_cann(&self, preferred: usize, least: usize) -> Result<(*mut c_void, usize)> {
        let _bound = self.bind_afresh()?;
        let attempt = |size| {
            let mut address = std::ptr::null_mut();
            // SAFETY: the pointer is to a live address, and the size is not zero.
            unsafe { sys::aclrtMallocAlign32(&mut address, size, MallocPolicy::HUGE_FIRST) }.map(|()| (address, size))
        };
        let is_full = |error: &Error| error.code().is_some_and(codes::is_out_of_memory);
        let mut outcome = attempt(preferred);
        if outcome.as_ref().is_err_and(is_full) {
            if !self.is_capturing() {
                self.empty_cache()?;
            }
            outcome = attempt(preferred).or_else(|error| if is_full(&error) { attempt(least) } else { Err(error) });
        }
        outcome.map_err(|error| match error {
            Error::Cann(cause) if is_full(&error) => {
                Error::OutOfMemory { requested: least, allocated: self.usage().allocated.current, cause }
            }
            other => other,
        })
    }

    /// Hands every idle segment, and the pinned staging memory, back to CANN.
    pub fn empty_cache(&self) -> Result<()> {
        let mut turn = self.queue()?;
        turn.synchronize_all()?;
        let outcome = turn.staging.release().and(self.ledger.lock().release());
        outcome.and(self.free_idle_segments())
    }

    /// Every stream must be idle, and the caller must hold the turn, which keeps new work off them.
    fn free_idle_segments(&self) -> Result<()> {
        let mut outcome = Ok(());
        for address in self.cache.lock().remove_idle_segments() {
            // SAFETY: the segment came from CANN, and neither a tensor nor queued work uses it.
            outcome = outcome.and(unsafe { sys::aclrtFree(std::ptr::with_exposed_provenance_mut(address)) });
        }
        outcome
    }

    pub fn usage(&self) -> Usage {
        self.cache.lock().usage
    }

    pub fn reset_peak(&self) {
        self.cache.lock().usage.reset_peaks();
    }
}
