//! Host memory for tensors, recycled by size class: the page faults of a fresh buffer cost more than most kernels.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ptr::NonNull;

use parking_lot::Mutex;

/// A cache line, and the widest vector.
const ALIGN: usize = 64;
/// Blocks up to this size are cached per thread, without a lock.
const SMALL: usize = 32 << 10;
const SMALL_CLASSES: usize = class_of(SMALL) + 1;
/// What one thread may keep of each small class.
const SMALL_BYTES_PER_CLASS: usize = 256 << 10;
/// Blocks above this size go straight back to the system.
const LARGEST_CACHED: usize = 1 << 30;
/// Cached and live bytes together may exceed the live peak by a quarter, plus this.
const SLACK: usize = 32 << 20;
/// A cached block that this many requests have passed over belongs to a phase of the program that has ended.
const STALE_AFTER: u64 = 1 << 16;

/// An owned, 64-byte aligned run of bytes, whose contents start initialised but unspecified.
#[derive(Debug)]
pub(crate) struct HostBuffer {
    /// `None` only while dropping.
    block: Option<Block>,
}

impl HostBuffer {
    /// Returns `None` if the system has no room, even after the cache has been given back.
    #[inline]
    pub(crate) fn new(bytes: usize) -> Option<Self> {
        let take = || if bytes <= SMALL { take_small(class_of(bytes)) } else { take_large(bytes) };
        let block = take().or_else(|| {
            release_cached_memory();
            take()
        })?;
        Some(Self { block: Some(block) })
    }

    /// The first byte, valid for reads and writes until the buffer is dropped.
    #[inline]
    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.block.as_ref().map_or(std::ptr::null_mut(), |block| block.data.as_ptr())
    }
}

impl Drop for HostBuffer {
    #[inline]
    fn drop(&mut self) {
        match self.block.take() {
            Some(block) if block.size <= SMALL => keep_small(block),
            Some(block) => LARGE_CACHE.lock().keep(block),
            None => {}
        }
    }
}

/// Classes step by 64 bytes up to 512, then four times per doubling.
const fn class_of(bytes: usize) -> usize {
    let last_line = bytes.saturating_sub(1) / ALIGN;
    let shift = (last_line | 4).ilog2() as usize - 2;
    4 * shift + (last_line >> shift)
}

const fn class_size(class: usize) -> usize {
    let shift = (class / 4).saturating_sub(1);
    ((class - 4 * shift + 1) << shift) * ALIGN
}

thread_local! {
    static SMALL_CACHE: RefCell<[Vec<Block>; SMALL_CLASSES]> =
        const { RefCell::new([const { Vec::new() }; SMALL_CLASSES]) };
}

#[inline]
fn take_small(class: usize) -> Option<Block> {
    let cached = SMALL_CACHE.try_with(|cache| cache.borrow_mut()[class].pop());
    cached.ok().flatten().or_else(|| Block::new(class_size(class)))
}

#[inline]
fn keep_small(block: Block) {
    // A thread that is exiting has no cache any more, and the block is simply freed.
    let _ = SMALL_CACHE.try_with(|cache| {
        let blocks = &mut cache.borrow_mut()[class_of(block.size)];
        if blocks.len() * block.size < SMALL_BYTES_PER_CLASS && blocks.try_reserve(1).is_ok() {
            blocks.push(block);
        }
    });
}

static LARGE_CACHE: Mutex<LargeCache> = Mutex::new(LargeCache::new());

fn take_large(bytes: usize) -> Option<Block> {
    LARGE_CACHE.lock().take(bytes)
}

/// Gives the system the host memory that is kept for later tensors.
#[cold]
pub fn release_cached_memory() {
    let _ = SMALL_CACHE.try_with(|cache| cache.borrow_mut().iter_mut().for_each(Vec::clear));
    LARGE_CACHE.lock().shrink_to(0);
}

struct LargeCache {
    /// Per class, oldest first, each with the value of `requests` when it came back.
    classes: [VecDeque<(u64, Block)>; class_of(LARGEST_CACHED) + 1],
    requests: u64,
    cached: usize,
    live: usize,
    peak: usize,
}

impl LargeCache {
    const fn new() -> Self {
        Self { classes: [const { VecDeque::new() }; _], requests: 0, cached: 0, live: 0, peak: 0 }
    }

    fn take(&mut self, bytes: usize) -> Option<Block> {
        self.requests += 1;
        if self.requests.is_multiple_of(STALE_AFTER / 16) {
            self.release_stale();
        }
        let class = class_of(bytes);
        let block = if let Some((_, block)) = self.classes.get_mut(class).and_then(VecDeque::pop_back) {
            self.cached -= block.size;
            block
        } else {
            let size = if bytes > LARGEST_CACHED { bytes } else { class_size(class) };
            let live = self.live.checked_add(size)?;
            let peak = self.peak.max(live);
            self.shrink_to(peak - live + peak / 4 + SLACK);
            Block::new(size)?
        };
        self.live += block.size;
        self.peak = self.peak.max(self.live);
        Some(block)
    }

    fn keep(&mut self, block: Block) {
        self.live -= block.size;
        if let Some(blocks) = self.classes.get_mut(class_of(block.size))
            && blocks.try_reserve(1).is_ok()
        {
            self.cached += block.size;
            blocks.push_back((self.requests, block));
        }
    }

    /// Frees the blocks that have waited longest.
    fn shrink_to(&mut self, bytes: usize) {
        while self.cached > bytes {
            let oldest = self.classes.iter_mut().min_by_key(|blocks| blocks.front().map_or(u64::MAX, |entry| entry.0));
            let Some((_, block)) = oldest.and_then(VecDeque::pop_front) else { return };
            self.cached -= block.size;
        }
    }

    fn release_stale(&mut self) {
        for blocks in &mut self.classes {
            while let Some((_, block)) = blocks.pop_front_if(|entry| self.requests - entry.0 > STALE_AFTER) {
                self.cached -= block.size;
                self.peak = self.peak.saturating_sub(block.size).max(self.live);
            }
        }
    }
}

/// Memory from the system, zeroed at first.
#[derive(Debug)]
struct Block {
    data: NonNull<u8>,
    size: usize,
    /// The start of the allocation, before alignment.
    base: NonNull<u8>,
}

// SAFETY: a block owns its memory and only hands out the address; whoever uses that orders the accesses.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    fn new(size: usize) -> Option<Self> {
        #[cfg(target_os = "linux")]
        if size >= huge_pages::SIZE {
            return huge_pages::map(size);
        }
        // SAFETY: the layout is not empty.
        let base = NonNull::new(unsafe { alloc::alloc_zeroed(Self::layout(size)?) })?;
        // SAFETY: the layout has room for the padding.
        let data = unsafe { base.add(base.addr().get().wrapping_neg() % ALIGN) };
        Some(Self { data, size, base })
    }

    /// Aligning by hand keeps the allocator on its `calloc` path, which leaves fresh pages untouched.
    fn layout(size: usize) -> Option<Layout> {
        Layout::array::<u8>(size.checked_add(ALIGN)?).ok()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        if self.size >= huge_pages::SIZE {
            return huge_pages::unmap(self);
        }
        if let Some(layout) = Self::layout(self.size) {
            // SAFETY: `new` allocated `base` with this layout.
            unsafe { alloc::dealloc(self.base.as_ptr(), layout) };
        }
    }
}

/// Transparent huge pages, for fewer page faults and TLB misses.
#[cfg(target_os = "linux")]
mod huge_pages {
    use super::{Block, NonNull};

    pub(super) const SIZE: usize = 2 << 20;

    pub(super) fn map(size: usize) -> Option<Block> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping affects no other memory.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), size.checked_add(SIZE)?, access, kind, -1, 0) };
        let base = NonNull::new(base.cast::<u8>()).filter(|_| base != libc::MAP_FAILED)?;
        // SAFETY: the mapping has room for the padding.
        let data = unsafe { base.add(base.addr().get().wrapping_neg() % SIZE) };
        // SAFETY: the range lies in the mapping. If the advice is refused, ordinary pages serve.
        unsafe { libc::madvise(data.as_ptr().cast(), size, libc::MADV_HUGEPAGE) };
        Some(Block { data, size, base })
    }

    pub(super) fn unmap(block: &mut Block) {
        // SAFETY: this is the range that `map` mapped, and the block is being dropped.
        unsafe { libc::munmap(block.base.as_ptr().cast(), block.size + SIZE) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_fit_their_sizes_and_waste_at_most_a_quarter() {
        for bytes in (0..5000).chain((12..30).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1])) {
            let size = class_size(class_of(bytes));
            assert!(size >= bytes && size <= bytes + (bytes / 4).max(ALIGN), "{bytes} bytes got {size}");
            assert_eq!(class_of(size), class_of(bytes));
        }
    }

    #[test]
    fn buffers_are_aligned_and_apart() {
        let sizes = [0, 1, 64, 65, 65, SMALL, SMALL + 1, 3 << 20, 3 << 20];
        let buffers = sizes.map(|bytes| HostBuffer::new(bytes).unwrap());
        for (index, buffer) in buffers.iter().enumerate() {
            assert_eq!(buffer.as_ptr().addr() % ALIGN, 0);
            // SAFETY: the buffer has this size.
            unsafe { buffer.as_ptr().write_bytes(index as u8, sizes[index]) };
        }
        for (index, buffer) in buffers.iter().enumerate() {
            // SAFETY: as above.
            let bytes = unsafe { std::slice::from_raw_parts(buffer.as_ptr(), sizes[index]) };
            assert!(bytes == vec![index as u8; sizes[index]]);
        }
    }

    #[test]
    fn impossible_sizes_fail_and_empty_the_cache() {
        for bytes in [usize::MAX, usize::MAX - ALIGN, isize::MAX as usize] {
            drop(HostBuffer::new(100));
            assert_eq!(SMALL_CACHE.with_borrow(|cache| cache[class_of(100)].len()), 1);
            assert!(HostBuffer::new(bytes).is_none());
            assert!(SMALL_CACHE.with_borrow(|cache| cache.iter().all(Vec::is_empty)));
        }
    }

    #[test]
    fn a_returned_block_is_reused() {
        let mut cache = LargeCache::new();
        let block = cache.take(1 << 20).unwrap();
        let address = block.data;
        cache.keep(block);
        assert_eq!((cache.live, cache.cached), (0, 1 << 20));
        assert_eq!(cache.take((1 << 20) - 100).unwrap().data, address);
        assert_eq!((cache.live, cache.cached), (1 << 20, 0));
    }

    #[test]
    fn growing_sizes_do_not_pile_up() {
        let mut cache = LargeCache::new();
        for mebibytes in 1..100 {
            let block = cache.take(mebibytes << 20).unwrap();
            assert!(cache.cached <= block.size / 4 + SLACK);
            cache.keep(block);
        }
    }

    #[test]
    fn blocks_of_an_ended_phase_are_freed() {
        let mut cache = LargeCache::new();
        for bytes in std::iter::once(8 << 20).chain(std::iter::repeat_n(2 * SMALL, 2 * STALE_AFTER as usize)) {
            let block = cache.take(bytes).unwrap();
            cache.keep(block);
        }
        assert_eq!(cache.cached, 2 * SMALL);
    }
}
