//! The allocator's books: segments from CANN, cut into pieces that merge again when they are idle.
//!
//! The sizes are torch_npu's. Small and large blocks have segments of their own, so that a long-lived small tensor
//! does not pin a large segment.

use std::collections::{BTreeMap, BTreeSet};

use super::usage::Usage;

const MIB: usize = 1 << 20;
/// Above 1 MiB, CANN hands out whole pages.
const PAGE: usize = 2 * MIB;

/// What a request takes up: kernels may touch 32 bytes after a tensor.
pub(super) fn block_size(request: usize) -> usize {
    request.saturating_add(32).checked_next_multiple_of(512).unwrap_or(usize::MAX)
}

fn is_large(block: usize) -> bool {
    block > MIB
}

/// The size of a new segment for a block, and the least that would do if memory is short.
pub(super) fn segment_sizes(block: usize) -> (usize, usize) {
    if !is_large(block) {
        return (PAGE, block);
    }
    let pages = block.checked_next_multiple_of(PAGE).unwrap_or(block);
    (if block < 10 * MIB { 20 * MIB } else { pages }, pages)
}

/// Who may reuse a segment's memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arena {
    /// The pool of some graphs, or 0.
    pub pool: u32,
    pub lane: u32,
}

#[derive(Clone, Copy)]
struct Piece {
    size: usize,
    is_idle: bool,
    /// The address of its segment.
    segment: usize,
    arena: Arena,
    for_large_blocks: bool,
}

#[derive(Default)]
pub(super) struct Cache {
    pub usage: Usage,
    /// As `usage.allocated.peak`, but never reset.
    most_allocated: usize,
    /// The size of the segment at each address.
    segments: BTreeMap<usize, usize>,
    pieces: BTreeMap<usize, Piece>,
    /// The arenas, sizes and addresses of the idle pieces, for small and for large blocks.
    idle: [BTreeSet<(Arena, usize, usize)>; 2],
    /// The pool of each graph. Replays use its idle pieces too.
    pools: Vec<u32>,
}

impl Cache {
    /// The address of a block, cut from the smallest idle piece that holds it.
    pub fn take(&mut self, arena: Arena, size: usize) -> Option<usize> {
        let smallest = self.idle[usize::from(is_large(size))].range((arena, size, 0)..).next();
        let &(_, _, address) = smallest.filter(|piece| piece.0 == arena)?;
        let piece = self.remove(address);
        self.cut(address, piece, size);
        Some(address)
    }

    /// Adds a segment that starts with a block of `size`.
    pub fn add(&mut self, arena: Arena, address: usize, segment_size: usize, size: usize) {
        self.usage.reserved.add(segment_size);
        self.usage.segments.add(1);
        self.segments.insert(address, segment_size);
        let whole =
            Piece { size: segment_size, is_idle: true, segment: address, arena, for_large_blocks: is_large(size) };
        self.cut(address, whole, size);
    }

    pub fn enter_pool(&mut self, pool: u32) {
        self.pools.push(pool);
    }

    pub fn leave_pool(&mut self, pool: u32) {
        if let Some(position) = self.pools.iter().position(|&other| other == pool) {
            self.pools.swap_remove(position);
        }
    }

    pub fn give_back(&mut self, mut address: usize) {
        let mut piece = Piece { is_idle: true, ..self.remove(address) };
        self.usage.allocated.remove(piece.size);
        self.usage.blocks.remove(1);
        let segment = piece.segment;
        let joins = |other: &Piece| other.is_idle && other.segment == segment;
        if self.pieces.get(&(address + piece.size)).is_some_and(joins) {
            piece.size += self.remove(address + piece.size).size;
        }
        if let Some((&before, _)) = self.pieces.range(..address).next_back().filter(|(_, other)| joins(other)) {
            (address, piece.size) = (before, piece.size + self.remove(before).size);
        }
        self.insert(address, piece);
    }

    /// Whether idle segments should go before a new one comes, as when ever larger tensors leave ever more behind.
    pub fn is_wasteful(&self, segment_size: usize, size: usize) -> bool {
        let needed = self.most_allocated.max(self.usage.allocated.current.saturating_add(size));
        self.usage.reserved.current.saturating_add(segment_size) > needed.saturating_mul(2).saturating_add(32 * MIB)
            && self.idle_segments().next().is_some()
    }

    /// Forgets the segments that hold no block, and returns their addresses.
    pub fn remove_idle_segments(&mut self) -> Vec<usize> {
        let addresses: Vec<usize> = self.idle_segments().collect();
        for address in &addresses {
            let size = self.remove(*address).size;
            self.usage.reserved.remove(size);
            self.usage.segments.remove(1);
            self.segments.remove(address);
        }
        addresses
    }

    /// The addresses of all segments, for a card that closes. Their blocks can still be given back.
    pub fn remove_all_segments(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.segments).into_keys().collect()
    }

    fn idle_segments(&self) -> impl Iterator<Item = usize> {
        let is_whole = |piece: &&Piece| {
            piece.is_idle && self.segments[&piece.segment] == piece.size && !self.pools.contains(&piece.arena.pool)
        };
        self.segments.keys().map(|address| &self.pieces[address]).filter(is_whole).map(|piece| piece.segment)
    }

    fn cut(&mut self, address: usize, piece: Piece, size: usize) {
        self.insert(address, Piece { size, is_idle: false, ..piece });
        if piece.size > size {
            self.insert(address + size, Piece { size: piece.size - size, ..piece });
        }
        self.usage.allocated.add(size);
        self.usage.blocks.add(1);
        self.most_allocated = self.most_allocated.max(self.usage.allocated.current);
    }

    fn insert(&mut self, address: usize, piece: Piece) {
        if piece.is_idle {
            self.idle[usize::from(piece.for_large_blocks)].insert((piece.arena, piece.size, address));
        }
        self.pieces.insert(address, piece);
    }

    fn remove(&mut self, address: usize) -> Piece {
        let piece = self.pieces.remove(&address).expect("only the address of a piece is ever handed out");
        if piece.is_idle {
            self.idle[usize::from(piece.for_large_blocks)].remove(&(piece.arena, piece.size, address));
        }
        piece
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_never_overlap_and_all_merge_again() {
        let (mut cache, mut held, mut next) = (Cache::default(), BTreeMap::<usize, usize>::new(), PAGE);
        for step in 0..3000_usize {
            let size = block_size((step * 7_654_321 % (30 * MIB)) >> (step % 16));
            let address = cache.take(Arena::default(), size).unwrap_or_else(|| {
                // Segments touch each other, and still must not merge.
                let (address, segment) = (next, segment_sizes(size).0);
                cache.add(Arena::default(), address, segment, size);
                next += segment;
                address
            });
            assert!(held.range(..address + size).next_back().is_none_or(|(start, length)| start + length <= address));
            held.insert(address, size);
            if let Some(&dropped) = held.keys().nth(step * 31 % 50) {
                held.remove(&dropped);
                cache.give_back(dropped);
            }
            assert_eq!(cache.usage.allocated.current, held.values().sum::<usize>());
        }
        held.into_keys().for_each(|address| cache.give_back(address));
        cache.remove_idle_segments();
        assert_eq!((cache.usage.allocated.current, cache.usage.reserved.current, cache.pieces.len()), (0, 0, 0));
    }
}
