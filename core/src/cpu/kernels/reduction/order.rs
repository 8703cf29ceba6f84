//! Kernels for sorting.
//!
//! An element's rank and its position are packed into one integer, so an unstable sort of integers is a stable one.

use bytemuck::Pod;

use crate::base::{Arithmetic, Result};
use crate::cpu::iterate::{Compute, Scratch, Values, fill_output, in_slabs};
use crate::cpu::{pool, register};
use crate::dispatch::Call;
use crate::ops::structs::{Sort, TopK};

/// The work for an element of a sort or a search, counted in additions.
pub(super) const COST: usize = 32;

trait Ranked: Compute {
    /// Orders as the element does, with both zeros equal and NaN last. An `f32` needs only the high half.
    fn rank(self) -> u64;
}

macro_rules! ranked_floats {
    ($($float:ty),+) => {$(
        impl Ranked for $float {
            #[inline]
            fn rank(self) -> u64 {
                let bits = u64::from((self + 0.0).to_bits()) << (64 - 8 * size_of::<Self>());
                // Signs are too random to branch on.
                let flipped = bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63);
                if self.is_nan() { u64::MAX } else { flipped }
            }
        }
    )+};
}

ranked_floats!(f32, f64);

impl Ranked for i64 {
    #[inline]
    fn rank(self) -> u64 {
        self as u64 ^ 1 << 63
    }
}

/// A rank in the high half, and a position in the low one.
trait Key: Pod + Ord + Send {
    fn new(rank: u64, position: usize) -> Self;
    fn position(self) -> usize;
}

impl Key for u64 {
    fn new(rank: u64, position: usize) -> Self {
        rank >> 32 << 32 | position as u64
    }

    fn position(self) -> usize {
        self as u32 as usize
    }
}

impl Key for u128 {
    fn new(rank: u64, position: usize) -> Self {
        u128::from(rank) << 64 | position as u128
    }

    fn position(self) -> usize {
        self as usize
    }
}

/// Elements that are tested together for one that might be kept.
const GROUP: usize = 64;

/// Leaves the keys of a lane's first `k` elements in order at the start of `buffer`, which holds more than `k`, or else all.
fn keep_first<C: Ranked, K: Key>(lane: &[C], k: usize, descending: bool, buffer: &mut [K]) {
    let key = |at: usize| K::new(lane[at].rank() ^ if descending { u64::MAX } else { 0 }, at);
    buffer.iter_mut().enumerate().for_each(|(at, slot)| *slot = key(at));
    if k < buffer.len() {
        let (mut worst, mut filled) = (*buffer.select_nth_unstable(k - 1).1, k);
        for (start, group) in (buffer.len()..).step_by(GROUP).zip(lane[buffer.len()..].chunks(GROUP)) {
            // Most groups of a long lane lose to the worst element kept so far, and cost only that comparison.
            let limit = lane[worst.position()];
            let loses = |all: bool, &x: &C| all & if descending { x <= limit } else { x >= limit };
            if group.iter().fold(true, loses) {
                continue;
            }
            for key in (start..start + group.len()).map(key) {
                if key < worst {
                    buffer[filled] = key;
                    filled += 1;
                    if filled == buffer.len() {
                        (worst, filled) = (*buffer.select_nth_unstable(k - 1).1, k);
                    }
                }
            }
        }
        buffer[..filled].select_nth_unstable(k - 1);
    }
    buffer[..k].sort_unstable();
}

fn first_in_order<C: Ranked, K: Key>(call: &mut Call<'_>, n: usize, k: usize, descending: bool) -> Result<()> {
    let elements = Values::<C>::of(call.input(0))?;
    if elements.is_empty() || k == 0 {
        return Ok(());
    }
    let lanes = pool::items_per_task(elements.len() / n, n.saturating_add(k.saturating_mul(COST)));
    let room = n.min(k.saturating_mul(2).max(32));
    let mut buffers = Scratch::<K>::new(elements.len().div_ceil(lanes * n) * room)?;
    let [values, indices] = call.outputs();
    fill_output(values, |values: &mut [C]| {
        let span = indices.layout.span();
        let results = values.chunks_mut(lanes * k).zip(indices.into_elements::<i64>()[span].chunks_mut(lanes * k));
        let mut tasks: Vec<_> = elements.chunks(lanes * n).zip(results).zip(buffers.chunks_mut(room)).collect();
        pool::for_each_chunk(&mut tasks, 1, |_, task| {
            let ((elements, (values, indices)), buffer) = &mut task[0];
            for ((lane, values), indices) in elements.chunks(n).zip(values.chunks_mut(k)).zip(indices.chunks_mut(k)) {
                keep_first(lane, k, descending, buffer);
                for ((value, index), key) in values.iter_mut().zip(indices).zip(buffer.iter()) {
                    (*value, *index) = (lane[key.position()], key.position() as i64);
                }
            }
        });
        Ok(())
    })
}

/// Sorts along the last dimension, and keeps `k` elements, or else all.
fn sort(call: &mut Call<'_>, k: Option<usize>, descending: bool) -> Result<()> {
    let (dtype, n) = (call.input(0).dtype, call.input(0).shape().last().copied().unwrap_or(1));
    let k = k.unwrap_or(n);
    in_slabs(call, 1, call.input(0).shape().len().saturating_sub(1), &|call| match dtype.arithmetic() {
        Arithmetic::F32 if u32::try_from(n).is_ok() => first_in_order::<f32, u64>(call, n, k, descending),
        Arithmetic::F32 | Arithmetic::F64 => first_in_order::<f64, u128>(call, n, k, descending),
        Arithmetic::I64 => first_in_order::<i64, u128>(call, n, k, descending),
    })
}

pub(super) fn register_kernels() {
    register(|op: &Sort, call| sort(call, None, op.descending));
    register(|op: &TopK, call| sort(call, Some(op.k), op.largest));
}
