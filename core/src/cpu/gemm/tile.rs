//! Tiling for threads and blocking for caches.
//!
//! A thread packs a block of `B` into panels that stay in its own second-level cache, then passes the rows of `A` over
//! them, a few at a time and where they lie.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::kernel::{self, Patch, ROWS, panel_width};
use super::{Matrices, Narrow, Product, pack};
use crate::cpu::pool;
use crate::cpu::shared::SharedPtr;
use crate::cpu::simd::vector::{CACHE_LINE, prefetch};
use crate::cpu::simd::{Real, with_simd};

/// The most terms that are summed in registers before they are added to `C`.
const DEPTH: usize = 400;
/// Rows of a transposed `A` that are packed together, so that its cache lines are used whole.
const ROW_GROUP: usize = 8 * ROWS;
/// The terms of a narrow `B` are cut at multiples of this, which are the quickest to widen.
const NARROW_RUN: usize = 32;
/// An operand that spans no more bytes than this is read where it lies.
const IN_PLACE_BYTES: usize = 32 << 10;
/// Multiply-adds that take as long as a simple pass takes for one element.
const MULTIPLY_ADDS_PER_PASS: usize = 12;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; CACHE_LINE]);

thread_local! {
    static PACKING_SPACE: Cell<Vec<CacheLine>> = const { Cell::new(Vec::new()) };
}

/// The bytes of `B` to pack at once: half the second-level cache that processors with this vector width have.
const fn block_bytes<S: Simd>() -> usize {
    if S::f32s::LEN == 16 { 512 << 10 } else { 256 << 10 }
}

/// Whether to pack `depth` rows of `B`, which are `stride` apart, before `rows` rows of `A` pass over them.
fn repays_packing<S: Simd, T: Real>(stride: usize, depth: usize, rows: usize) -> bool {
    let span = stride * depth * size_of::<T>();
    let cached_and_aligned = span <= 2 * block_bytes::<S>() && stride.is_multiple_of(T::Native::<S>::LEN);
    span > IN_PLACE_BYTES && rows > if cached_and_aligned { 24 * ROWS } else { 2 * ROWS }
}

#[derive(Clone, Copy)]
enum Right<'a, T> {
    Plain(Matrices<'a, T>),
    /// With the micro-kernel for its elements, unless they are plain numbers.
    Narrow(Narrow<'a, T>, Option<Kernel<T>>),
}

/// A stand-in for [`kernel::multiply`], with the same demands and the same width of panel.
pub(super) type Kernel<T> = unsafe fn(&Patch<T>);

type AnyProduct<'a, T> = Product<'a, T, Right<'a, T>>;

/// Computes a checked product that is not empty.
pub(super) fn multiply<T: Real>(product: &Product<T>, c: &mut [T]) {
    with_simd!(simd => multiply_with(simd, &product.with_b(Right::Plain(product.b)), c));
}

/// The same for a narrow `B`.
pub(super) fn multiply_narrow<'a>(
    product: &Product<'a, f32, Narrow<'a, f32>>,
    kernel: Option<Kernel<f32>>,
    c: &mut [f32],
) {
    with_simd!(simd => multiply_with(simd, &product.with_b(Right::Narrow(product.b, kernel)), c));
}

#[inline(never)]
fn multiply_with<S: Simd, T: Real>(simd: S, product: &AnyProduct<T>, c: &mut [T]) {
    let Product { batch, m, n, k, .. } = *product;
    let (height, width) = tile_size(product, T::Native::<S>::LEN, panel_width::<S, T>());
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let tiles = batch * down * across;
    let per_task = if down * across > 1 { 1 } else { pool::items_per_task(batch, cost(m, n, k)) };
    let c = SharedPtr::new(c);
    pool::run(tiles.div_ceil(per_task), &|task| {
        let mut space = PACKING_SPACE.try_with(Cell::take).unwrap_or_default();
        for index in task * per_task..tiles.min((task + 1) * per_task) {
            // A thread's share is a run of rows, as in the ops before and after, so that they stay in its cache.
            let (row, column) = (index / across % down * height, index % across * width);
            let (rows, columns) = (row..m.min(row + height), column..n.min(column + width));
            let tile = Tile { product, batch: index / (down * across), rows, columns, c: &c };
            simd.vectorize(
                #[inline(always)]
                // SAFETY: the product was checked, and the tiles lie apart.
                || unsafe { tile.multiply(simd, &mut space) },
            );
        }
        let _ = PACKING_SPACE.try_with(|slot| slot.set(space));
    });
}

fn cost(m: usize, n: usize, k: usize) -> usize {
    (m * n.max(16)).saturating_mul(k) / MULTIPLY_ADDS_PER_PASS
}

/// The rows and columns of a tile, chosen so that the busiest thread has the least to do.
fn tile_size<T>(product: &AnyProduct<T>, lanes: usize, panel: usize) -> (usize, usize) {
    /// Packing an element of `B`, and fetching one of `A`, in multiply-adds.
    const PACK: usize = 16;
    const FETCH: usize = 8;

    let Product { batch, m, n, k, .. } = *product;
    let rows = batch * m;
    let work = cost(rows, n, k).max(1);
    let tasks = work.div_ceil(pool::items_per_task(work, 1));
    if tasks == 1 {
        return (m, n);
    }
    let threads = pool::get_num_threads().min(tasks);
    let size = |down: usize, across: usize| {
        (m.div_ceil(down).next_multiple_of(ROWS).min(m), n.div_ceil(across).next_multiple_of(lanes).min(n))
    };
    let time = |&(height, width): &(usize, usize)| {
        let rounds = (batch * m.div_ceil(height) * n.div_ceil(width)).div_ceil(threads);
        // A panel of one vector takes as long as a panel of two.
        let width = width.next_multiple_of(lanes);
        let width = if width % panel == lanes { width + lanes } else { width };
        // A sixteenth of a tile stands for the wait on a thread that is late or slow.
        (16 * rounds + 1) as u64 * (height * width + PACK * width + FETCH * height) as u64
    };
    let per_matrix = tasks.div_ceil(batch);
    let grids = (1..=per_matrix).flat_map(|down| (1..=per_matrix / down).map(move |across| size(down, across)));
    grids.min_by_key(time).unwrap_or((m, n))
}

struct Tile<'a, T> {
    product: &'a AnyProduct<'a, T>,
    batch: usize,
    rows: Range<usize>,
    columns: Range<usize>,
    /// The whole result.
    c: &'a SharedPtr<'a, T>,
}

impl<T: Real> Tile<'_, T> {
    /// # Safety
    /// The product must be checked, and nothing else may access this part of its result.
    #[inline(always)]
    unsafe fn multiply<S: Simd>(&self, simd: S, space: &mut Vec<CacheLine>) {
        let (k, panel) = (self.product.k, panel_width::<S, T>());
        let granule = if matches!(self.product.b, Right::Narrow(..)) { NARROW_RUN } else { 1 };
        let depth = k.div_ceil(k.div_ceil(DEPTH)).next_multiple_of(granule);
        let blocks = self.columns.len().div_ceil(block_bytes::<S>() / size_of::<T>() / depth / panel * panel);
        let width = self.columns.len().div_ceil(blocks).next_multiple_of(panel);

        let lines = ((width + ROW_GROUP.max(panel)) * depth * size_of::<T>()).div_ceil(CACHE_LINE);
        if space.len() < lines {
            space.resize(lines, CacheLine([0; CACHE_LINE]));
        }
        let (packed_b, packed_a) = bytemuck::cast_slice_mut(space).split_at_mut(width * depth);
        for column in self.columns.clone().step_by(width) {
            for term in (0..k).step_by(depth) {
                let (columns, terms) = (column..self.columns.end.min(column + width), term..k.min(term + depth));
                // SAFETY: the caller's promise.
                unsafe { self.multiply_block(simd, columns, terms, packed_a, packed_b) };
            }
        }
    }

    /// Adds the given `terms` of the sums in the given `columns`.
    ///
    /// # Safety
    /// As for [`Self::multiply`], and both ranges must lie in the tile.
    #[inline(always)]
    unsafe fn multiply_block<S: Simd>(
        &self,
        simd: S,
        columns: Range<usize>,
        terms: Range<usize>,
        packed_a: &mut [T],
        packed_b: &mut [T],
    ) {
        let Product { m, n, a, b, alpha, beta, bias, .. } = *self.product;
        let (lanes, panel, depth, width) = (T::Native::<S>::LEN, panel_width::<S, T>(), terms.len(), columns.len());
        let (beta, bias) = if terms.start == 0 { (beta, bias) } else { (T::ONE, None) };
        // A strip that meets only a panel or two does not repay its packing either.
        let limit = if width <= 2 * panel { 4 * IN_PLACE_BYTES } else { IN_PLACE_BYTES };
        let a_in_place = a.col_stride == 1 || a.col_stride * depth * size_of::<T>() <= limit;
        let (first_packed, in_place) = match b {
            Right::Plain(b) => {
                let b = b.starting_at(self.batch, terms.start, columns.start);
                let stays = b.col_stride == 1 && !repays_packing::<S, T>(b.row_stride, depth, self.rows.len());
                // A panel that ends within a vector is always packed, for its padding.
                let first = match (stays, width.is_multiple_of(lanes)) {
                    (true, true) => width,
                    (true, false) => width / panel * panel,
                    (false, _) => 0,
                };
                if first < width {
                    pack::panels(simd, b.starting_at(0, 0, first), depth, width - first, packed_b);
                }
                (first, (b.data, b.row_stride))
            }
            Right::Narrow(b, _) => {
                pack::narrow_panels(simd, b, terms.clone(), columns.clone(), packed_a, packed_b);
                (0, (&[][..], 0))
            }
        };

        // The next group of a packed `A` is fetched a few columns at a time, while this one is multiplied.
        let (mut next_group, mut to_fetch) = (a.data.as_ptr(), 0..0);
        let per_patch = depth.div_ceil(ROW_GROUP / ROWS * width.div_ceil(panel));
        for row in self.rows.clone().step_by(ROWS) {
            let mut a = a.starting_at(self.batch, row, terms.start);
            if !a_in_place {
                let in_group = (row - self.rows.start) % ROW_GROUP;
                if in_group == 0 {
                    pack::strips(a, ROW_GROUP.min(self.rows.end - row), depth, packed_a);
                    next_group = a.data.as_ptr().wrapping_add(ROW_GROUP);
                    to_fetch = 0..if a.row_stride == 1 && row + ROW_GROUP < self.rows.end { depth } else { 0 };
                }
                (a.data, a.row_stride, a.col_stride) = (&packed_a[in_group * depth..], 1, ROWS);
            }
            for start in (0..width).step_by(panel) {
                let (column, columns) = (columns.start + start, panel.min(width - start));
                let (b, b_stride) = match start.checked_sub(first_packed) {
                    Some(offset) => (packed_b[offset * depth..].as_ptr(), columns.next_multiple_of(lanes)),
                    None => (in_place.0[start..].as_ptr(), in_place.1),
                };
                for term in to_fetch.by_ref().take(per_patch) {
                    prefetch(next_group.wrapping_add(term * self.product.a.col_stride), ROW_GROUP);
                }
                let rows = ROWS.min(self.rows.end - row);
                let patch = Patch {
                    rows,
                    columns,
                    depth,
                    a: a.data.as_ptr(),
                    a_row_stride: a.row_stride,
                    a_col_stride: a.col_stride,
                    b,
                    b_stride,
                    c: self.c.matrix((self.batch * m + row) * n + column, (rows, columns), n),
                    c_stride: n,
                    alpha,
                    beta,
                    bias: bias.map(|bias| bias[column..].as_ptr()),
                };
                // SAFETY: the patch lies in the tile, and its operands in `A`, `B` or their packed copies.
                unsafe {
                    match self.product.b {
                        Right::Narrow(_, Some(kernel)) => kernel(&patch),
                        _ => kernel::multiply(simd, &patch),
                    }
                };
            }
        }
    }
}
