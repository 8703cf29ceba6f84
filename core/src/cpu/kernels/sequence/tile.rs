//! Tiles of attention scores.
//!
//! A tile has a row per key and a column per query. So sums over keys need no shuffling of vectors, and keys and
//! values are multiplied where they lie; only the queries are transposed, a block at a time.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::heads::{Head, Heads};
use crate::base::{DType, Result, Scalar};
use crate::cpu::gemm::direct::{by_rows, multiply, transpose};
use crate::cpu::gemm::kernel::panel_width;
use crate::cpu::iterate::Compute;
use crate::cpu::simd::Real;
use crate::dispatch::Call;
use crate::ops::structs::Attention;

/// The most rows of a tile.
pub(super) const KEYS: usize = 96;
/// The most columns of a tile.
pub(super) const QUERIES: usize = 64;

#[inline(always)]
pub(super) fn minus_infinity<T: Real>() -> T {
    -T::ONE / T::ZERO
}

/// `peak`, or 0 for a query that has seen no key, whose exponentials are then 0 rather than NaN.
#[inline(always)]
pub(super) fn finite_peak<T: Real>(peak: T) -> T {
    if peak == minus_infinity() { T::ZERO } else { peak }
}

/// The reciprocal of a sum of exponentials, or 0 for a query that has seen no key.
#[inline(always)]
pub(super) fn normaliser<T: Real>(total: T) -> T {
    if total == T::ZERO { T::ZERO } else { T::ONE / total }
}

/// The inputs of [`Attention`].
pub(super) struct Operands<'a, T> {
    pub(super) query: Heads<'a, T>,
    pub(super) key: Heads<'a, T>,
    pub(super) value: Heads<'a, T>,
    pub(super) mask: Option<Heads<'a, T>>,
    mask_is_bool: bool,
    pub(super) scale: T,
    causal: bool,
    pub(super) batch: usize,
    pub(super) heads: usize,
    /// How many heads of the query share one of key and value.
    pub(super) group: usize,
    pub(super) queries: usize,
    pub(super) keys: usize,
}

/// Up to [`QUERIES`] queries of one head.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) head: Head,
    pub(super) first: usize,
    pub(super) count: usize,
    /// The row stride of everything that has a column per query: `count`, in whole vectors.
    pub(super) stride: usize,
}

impl Block {
    /// Copies the block's rows of `source` into columns, with zeros beside them.
    #[inline(always)]
    pub(super) fn gather<S: Simd, T: Real + Compute>(self, simd: S, source: &Heads<'_, T>, columns: &mut [T]) {
        if self.count < self.stride {
            columns[..source.width * self.stride].fill(T::ZERO);
        }
        transpose(simd, [self.count, source.width], source.rows(self.head, self.first), (columns, self.stride));
    }
}

impl<'a, T: Real + Compute> Operands<'a, T> {
    /// From the inputs that start at position `first`.
    pub(super) fn new(op: Attention, call: &Call<'a>, first: usize) -> Result<Self> {
        let [query, key, value] = [0, 1, 2].map(|at| call.input(first + at));
        let mask = call.inputs().nth(first + 3);
        Ok(Self {
            query: Heads::new(query)?,
            key: Heads::new(key)?,
            value: Heads::new(value)?,
            mask: mask.map(Heads::new).transpose()?,
            mask_is_bool: mask.is_some_and(|mask| mask.dtype == DType::Bool),
            scale: T::from_scalar(Scalar::Float(op.scale)),
            causal: op.causal,
            batch: query.shape()[0],
            heads: query.shape()[1],
            group: query.shape()[1] / key.shape()[1],
            queries: query.shape()[2],
            keys: key.shape()[2],
        })
    }

    /// The head of key and value that a head of the query reads.
    #[inline(always)]
    pub(super) fn shared(&self, [batch, head]: Head) -> Head {
        [batch, head / self.group]
    }

    #[inline(always)]
    pub(super) fn block<S: Simd>(&self, head: Head, first: usize) -> Block {
        let count = QUERIES.min(self.queries - first);
        Block { head, first, count, stride: count.next_multiple_of(T::Native::<S>::LEN) }
    }

    /// How many keys the first `queries` see between them.
    #[inline(always)]
    pub(super) fn visible(&self, queries: usize) -> usize {
        if self.causal { self.keys.min(queries) } else { self.keys }
    }

    /// The keys of each tile of a block.
    #[inline(always)]
    pub(super) fn tiles(&self, block: Block) -> impl Iterator<Item = Range<usize>> + use<T> {
        let end = self.visible(block.first + block.count);
        (0..end).step_by(KEYS).map(move |start| start..end.min(start + KEYS))
    }

    /// Cuts a tile into panels of columns, and gives each with the number of rows that any of its queries sees.
    #[inline(always)]
    pub(super) fn panels<S: Simd>(
        &self,
        block: Block,
        keys: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, usize)> {
        let width = panel_width::<S, T>();
        (0..block.stride).step_by(width).map(move |start| {
            let end = block.stride.min(start + width);
            (start..end, self.visible(block.first + end).clamp(keys.start + 1, keys.end) - keys.start)
        })
    }

    /// The first of a block's queries that sees a key, or else the last.
    #[inline(always)]
    pub(super) fn first_seeing(&self, block: Block, key: usize) -> usize {
        if self.causal { key.saturating_sub(block.first).min(block.count - 1) } else { 0 }
    }

    #[inline(always)]
    pub(super) fn masked(&self, score: T, mask: T) -> T {
        match self.mask_is_bool {
            true if mask == T::ZERO => minus_infinity(),
            true => score,
            false => score + mask,
        }
    }

    #[inline(always)]
    pub(super) fn gather_scaled_queries<S: Simd>(&self, simd: S, block: Block, columns: &mut [T]) {
        block.gather(simd, &self.query, columns);
        for element in &mut columns[..self.query.width * block.stride] {
            *element *= self.scale;
        }
    }

    /// Fills `tile` with the masked scores. It overwrites `spare`, which is as long.
    #[inline(always)]
    pub(super) fn scores<S: Simd>(
        &self,
        simd: S,
        block: Block,
        keys: Range<usize>,
        queries: &[T],
        tile: &mut [T],
        spare: &mut [T],
    ) {
        let Block { head, first, count, stride } = block;
        let (rows, row_stride) = self.key.rows(self.shared(head), keys.start);
        for (columns, seen) in self.panels::<S>(block, keys.clone()) {
            let (queries, scores) = ((&queries[columns.start..], stride), (&mut tile[columns.start..], stride));
            multiply(simd, [seen, columns.len(), self.key.width], by_rows(rows, row_stride), queries, scores, T::ZERO);
        }
        if self.causal {
            for (key, row) in keys.clone().zip(tile.chunks_exact_mut(stride)) {
                row[..key.saturating_sub(first)].fill(minus_infinity());
            }
        }
        let Some(mask) = &self.mask else { return };
        let (rows, row_stride) = mask.rows(head, first);
        let (start, height) = if mask.width == 1 { (0, 1) } else { (keys.start, keys.len()) };
        transpose(simd, [count, height], (&rows[start..], row_stride), (spare, stride));
        for (key, row) in tile.chunks_exact_mut(stride).enumerate() {
            for (score, &mask) in row.iter_mut().zip(&spare[key.min(height - 1) * stride..][..count]) {
                *score = self.masked(*score, mask);
            }
        }
    }
}

/// `space`, cut into parts of these lengths.
#[inline(always)]
pub(super) fn carve<T, const N: usize>(mut space: &mut [T], lengths: [usize; N]) -> [&mut [T]; N] {
    lengths.map(|length| {
        let (part, rest) = std::mem::take(&mut space).split_at_mut(length);
        space = rest;
        part
    })
}
