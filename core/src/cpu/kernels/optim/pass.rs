//! One threaded, vectorised pass over a parameter, its state and its gradient.

use bytemuck::cast_slice_mut;

use crate::base::{DType, Result};
use crate::cpu::iterate::{Compute, Values};
use crate::cpu::pool;
use crate::cpu::simd::vectorize;
use crate::dispatch::{Call, Outcome};

/// Half-precision elements are widened this many at a time.
const BLOCK: usize = 512;

/// Replaces each position of the `N` outputs by what `rule` makes of them and of the gradient, which is input `N`.
///
/// It declines unless the outputs lie alike and without gaps. `cost` is as for [`map`](crate::cpu::iterate::map).
pub(super) fn update<C: Compute, const N: usize>(
    call: &mut Call<'_>,
    cost: usize,
    rule: impl Fn([C; N], C) -> [C; N] + Copy + Sync,
) -> Result<Outcome> {
    let (parameter, grad) = (call.input(0), call.input(N));
    let (layout, dtype) = (parameter.data().layout(), parameter.dtype);
    if !layout.is_dense() || !(1..N).all(|state| call.input(state).layout.steps_like(layout)) {
        return Ok(Outcome::Declined);
    }
    let grad = match layout.is_contiguous() {
        true => Values::<C>::of(grad)?,
        false => Values::through(grad, &grad.layout.permuted(&layout.dims_by_stride()))?,
    };
    let (count, itemsize) = (grad.len(), dtype.itemsize());
    let written = call.outputs::<N>().map(|output| {
        let first = output.layout.offset * itemsize;
        &mut output.into_elements::<u8>()[first..][..count * itemsize]
    });
    // Whole cache lines keep two threads from writing to one.
    let per_task = pool::items_per_task(count, cost).next_multiple_of(64);
    if per_task >= count {
        run(written, dtype, &grad, rule);
    } else {
        let mut chunks = written.map(|bytes| bytes.chunks_mut(per_task * itemsize));
        let mut next = || chunks.each_mut().map(|chunks| chunks.next().unwrap_or_default());
        let mut tasks: Vec<_> = grad.chunks(per_task).map(|grad| (next(), grad)).collect();
        pool::for_each_chunk(&mut tasks, 1, |_, task| {
            let (written, grad) = &mut task[0];
            run(written.each_mut().map(|bytes| &mut **bytes), dtype, grad, rule);
        });
    }
    Ok(Outcome::Done)
}

fn run<C: Compute, const N: usize>(
    mut written: [&mut [u8]; N],
    dtype: DType,
    grad: &[C],
    rule: impl Fn([C; N], C) -> [C; N] + Copy,
) {
    if dtype == C::DTYPE {
        return apply(written.map(cast_slice_mut), grad, rule);
    }
    let mut blocks = [[C::zeroed(); BLOCK]; N];
    for (first, grad) in (0..).step_by(BLOCK).zip(grad.chunks(BLOCK)) {
        for (block, bytes) in blocks.iter_mut().zip(&written) {
            C::load(dtype, bytes, first, 1, &mut block[..grad.len()]);
        }
        apply(blocks.each_mut().map(|block| &mut block[..]), grad, rule);
        for (block, bytes) in blocks.iter().zip(&mut written) {
            C::store(&block[..grad.len()], dtype, bytes, first, 1);
        }
    }
}

fn apply<C: Compute, const N: usize>(columns: [&mut [C]; N], grad: &[C], rule: impl Fn([C; N], C) -> [C; N] + Copy) {
    vectorize(
        #[inline(always)]
        move || {
            // Local copies, of one known length, let the compiler keep the settings in registers and drop the checks.
            let (mut columns, rule) = (columns, rule);
            for column in &mut columns {
                *column = &mut std::mem::take(column)[..grad.len()];
            }
            for (at, &grad) in grad.iter().enumerate() {
                let mut values = [grad; N];
                for which in 0..N {
                    values[which] = columns[which][at];
                }
                values = rule(values, grad);
                for which in 0..N {
                    columns[which][at] = values[which];
                }
            }
        },
    );
}

/// An average that gets no more gradient would stay subnormal for good, and such arithmetic is slow on many CPUs.
macro_rules! flushed {
    ($C:ident, $value:expr) => {{
        let value: $C = $value;
        if value.abs() < $C::MIN_POSITIVE { 0.0 } else { value }
    }};
}

/// The function from a parameter's element and its gradient to the slope to descend along.
macro_rules! slope {
    ($C:ident, $maximize:expr, $penalty:expr) => {{
        let (sign, penalty): ($C, $C) = (if $maximize { -1.0 } else { 1.0 }, $penalty as $C);
        move |weight: $C, grad: $C| if penalty == 0.0 { sign * grad } else { sign * grad + penalty * weight }
    }};
}

pub(super) use {flushed, slope};
