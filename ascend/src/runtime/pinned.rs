//! Pinned host buffers, through which uploads join the stream instead of waiting for it.

use std::collections::VecDeque;
use std::ffi::c_void;

use super::event::{Marker, Purpose};
use crate::cann::sys;
use crate::cann::types::{CopyKind, Shared, Stream};
use crate::error::Result;

/// Each buffer has an event, and some chips have only about a thousand.
const MOST_BUFFERS: usize = 128;
const MOST_BYTES: usize = 256 << 20;

/// Rounds a size up by at most an eighth, so that similar uploads share buffers.
fn size_class(size: usize) -> usize {
    let step = ((1 << size.max(1).ilog2()) / 8).clamp(512, 2 << 20);
    size.max(1).checked_next_multiple_of(step).unwrap_or(size)
}

struct Buffer {
    address: Shared<*mut c_void>,
    size: usize,
    /// Recorded behind the copy that reads the buffer.
    copied: Marker,
}

impl Buffer {
    fn new(size: usize) -> Result<Self> {
        let copied = Marker::new(Purpose::Progress)?;
        let mut address = std::ptr::null_mut();
        // SAFETY: the pointer is to a live address, and the size is not zero.
        unsafe { sys::aclrtMallocHost(&mut address, size) }?;
        Ok(Self { address: Shared(address), size, copied })
    }

    fn free(self) -> Result<()> {
        // SAFETY: the memory came from `aclrtMallocHost`, and callers free only buffers that no copy reads.
        unsafe { sys::aclrtFreeHost(self.address.0) }
    }
}

#[derive(Default)]
pub(super) struct Staging {
    idle: Vec<Buffer>,
    /// Oldest first, which is the order in which one stream finishes with them.
    busy: VecDeque<Buffer>,
    /// Buffers whose event could not be recorded: only an idle stream proves them unused.
    untracked: Vec<Buffer>,
}

impl Staging {
    /// # Safety
    /// `to` addresses at least `bytes.len()` bytes of the card that `stream` belongs to, whose context is bound.
    pub unsafe fn upload(&mut self, to: *mut c_void, bytes: &[u8], stream: Stream) -> Result<()> {
        let size = bytes.len();
        let buffer = self.take(size_class(size))?;
        // SAFETY: the buffer is ours, large enough, and kept until the stream has read it.
        let queued = unsafe {
            std::ptr::copy_nonoverlapping(bytes.as_ptr(), buffer.address.0.cast(), size);
            sys::aclrtMemcpyAsync(to, size, buffer.address.0, size, CopyKind::HOST_TO_DEVICE, stream)
        };
        let tracked = queued.and_then(|()| buffer.copied.record(stream));
        match tracked {
            Ok(()) => self.busy.push_back(buffer),
            Err(_) => self.untracked.push(buffer),
        }
        tracked
    }

    fn take(&mut self, size: usize) -> Result<Buffer> {
        loop {
            if let Some(position) = self.idle.iter().position(|buffer| buffer.size == size) {
                return Ok(self.idle.swap_remove(position));
            }
            let held: usize = self.idle.iter().chain(&self.busy).map(|buffer| buffer.size).sum();
            let full = self.idle.len() + self.busy.len() >= MOST_BUFFERS || held.saturating_add(size) > MOST_BYTES;
            match self.busy.front() {
                Some(oldest) if oldest.copied.is_complete()? => self.idle.extend(self.busy.pop_front()),
                _ if full && !self.idle.is_empty() => self.idle.remove(0).free()?,
                Some(oldest) if full => {
                    oldest.copied.wait()?;
                    self.idle.extend(self.busy.pop_front());
                }
                _ => return Buffer::new(size),
            }
        }
    }

    /// Frees every buffer. Every stream must be idle.
    pub fn release(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        for buffer in self.idle.drain(..).chain(self.busy.drain(..)).chain(self.untracked.drain(..)) {
            outcome = outcome.and(buffer.free());
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn classes_cover_the_request_and_waste_little() {
        for size in (0..40).flat_map(|power| [(1_usize << power) - 1, 1 << power, (3 << power) + 1]) {
            let class = size_class(size);
            assert!(class >= size.max(1) && class.is_multiple_of(512) && class - size <= (size / 8).max(512), "{size}");
            assert_eq!(size_class(class), class);
        }
        assert_eq!(size_class(usize::MAX), usize::MAX);
    }
}
