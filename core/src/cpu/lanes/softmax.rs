//! Softmax, log-softmax and their gradients.
//!
//! A lane of adjacent elements is finished while it is in the cache. Other lanes take whole passes over the data,
//! which keeps every access sequential.

use fearless_simd::prelude::*;

use super::reduce::{Extreme, RUN_CHUNK, fold_run};
use super::{Lanes, Number, for_each_part, max, pieces, sum};
use crate::cpu::simd::vector::{load_part, prefetch, store_part, update};
use crate::cpu::simd::{Real, with_simd};

/// The cost of an element, in simple passes.
const COST: usize = 4;

/// Whether the threads share each lane. It depends on the shape alone, since the two ways round differently.
fn are_few_and_long(lanes: Lanes) -> bool {
    lanes.inner == 1 && lanes.n >= 1 << 15 && lanes.outer < 16
}

/// `dst = exp(src) / sum(exp(src))` along each lane.
pub(crate) fn softmax<T: Real + Number>(src: &[T], lanes: Lanes, dst: &mut [T]) {
    forward(src, lanes, false, dst);
}

/// `dst = src - log(sum(exp(src)))` along each lane.
pub(crate) fn log_softmax<T: Real + Number>(src: &[T], lanes: Lanes, dst: &mut [T]) {
    forward(src, lanes, true, dst);
}

/// The gradient of softmax's input, from its `output` and that output's `grad`.
pub(crate) fn softmax_backward<T: Real + Number>(grad: &[T], output: &[T], lanes: Lanes, dst: &mut [T]) {
    backward(grad, output, lanes, false, dst);
}

/// The gradient of log-softmax's input, from its `output` and that output's `grad`.
pub(crate) fn log_softmax_backward<T: Real + Number>(grad: &[T], output: &[T], lanes: Lanes, dst: &mut [T]) {
    backward(grad, output, lanes, true, dst);
}

/// [`update`] on vectors of `T`: `assign!(simd, old in dst, x in src => old + x)`.
macro_rules! assign {
    ($simd:ident, $old:pat in $dst:expr $(, $name:ident in $source:expr)* => $value:expr) => {
        update::<_, T::Native<_>, _>($simd, [$($source),*], $dst, #[inline(always)] |$old, [$($name),*]| $value)
    };
}

fn forward<T: Real + Number>(src: &[T], lanes: Lanes, log: bool, dst: &mut [T]) {
    assert!(src.len() == lanes.len() && dst.len() == lanes.len());
    if src.is_empty() {
        return;
    }
    if are_few_and_long(lanes) {
        return src.chunks(lanes.n).zip(dst.chunks_mut(lanes.n)).for_each(|(x, out)| forward_shared(x, log, out));
    }
    if lanes.inner == 1 {
        return for_each_part(dst, lanes.n, COST, &|offset, part| {
            with_simd!(simd => for (x, out) in src[offset..].chunks_exact(lanes.n).zip(part.chunks_exact_mut(lanes.n)) {
                forward_run(simd, x, log, out);
            });
        });
    }
    let (mut peaks, mut totals) = (vec![T::ZERO; lanes.count()], vec![T::ZERO; lanes.count()]);
    max(src, lanes, &mut peaks);
    for_each_piece(dst, lanes, &|at, lane, piece| {
        let (src, peaks) = (&src[at..], &peaks[lane..]);
        with_simd!(simd => assign!(simd, _ in piece, x in src, peak in peaks => T::exp_vector(x - peak)));
    });
    sum(dst, lanes, &mut totals);
    let mut factors = vec![T::ZERO; lanes.count()];
    if log {
        T::log(&totals, &mut factors);
    } else {
        factors.iter_mut().zip(totals).for_each(|(factor, total)| *factor = T::ONE / total);
    }
    for_each_piece(dst, lanes, &|at, lane, piece| {
        with_simd!(simd => if log {
            assign!(simd, _ in piece, x in &src[at..], peak in &peaks[lane..], by in &factors[lane..] => x - peak - by);
        } else {
            assign!(simd, exp in piece, factor in &factors[lane..] => exp * factor);
        });
    });
}

/// One lane, on all threads.
fn forward_shared<T: Real + Number>(src: &[T], log: bool, dst: &mut [T]) {
    let (lane, mut peak, mut total) = (Lanes { outer: 1, n: src.len(), inner: 1 }, [T::ZERO], [T::ZERO]);
    max(src, lane, &mut peak);
    let [peak] = peak;
    for_each_part(dst, 1, COST, &|at, part| {
        with_simd!(simd => assign!(simd, _ in part, x in &src[at..] => T::exp_vector(x - peak)));
    });
    sum(dst, lane, &mut total);
    for_each_part(dst, 1, 1, &|at, part| with_simd!(simd => normalise(simd, &src[at..], peak, total[0], log, part)));
}

#[inline(always)]
fn forward_run<S: Simd, T: Real + Number>(simd: S, src: &[T], log: bool, dst: &mut [T]) {
    let width = T::Native::<S>::LEN;
    let peak = fold_run::<S, T, Extreme<true>>(simd, src);
    let (mut total, len) = (T::ZERO, src.len());
    for (src, dst) in src.chunks(RUN_CHUNK).zip(dst.chunks_mut(RUN_CHUNK)) {
        let mut totals = T::Native::<S>::splat(simd, T::ZERO);
        let (whole, rest) = dst.split_at_mut(src.len() / width * width);
        for (x, out) in src.chunks_exact(width).zip(whole.chunks_exact_mut(width)) {
            // Only this pass has arithmetic enough to hide the next lane's trip from memory.
            prefetch(x.as_ptr().wrapping_add(len), width);
            prefetch(out.as_ptr().wrapping_add(len), width);
            let exp = T::exp_vector::<S>(T::Native::<S>::from_slice(simd, x) - peak);
            totals += exp;
            if !log {
                exp.store_slice(out);
            }
        }
        if !rest.is_empty() {
            let exp = T::exp_vector::<S>(load_part::<S, T::Native<S>>(simd, &src[whole.len()..], T::LOWEST) - peak);
            totals += exp;
            store_part(simd, exp, rest);
        }
        total += totals.reduce_sum();
    }
    normalise(simd, src, peak, total, log, dst);
}

/// The last pass over a lane. Unless `log`, `dst` holds the exponentials, whose sum is `total`.
#[inline(always)]
fn normalise<S: Simd, T: Real>(simd: S, src: &[T], peak: T, total: T, log: bool, dst: &mut [T]) {
    if log {
        let shift = total.log_scalar();
        assign!(simd, _ in dst, x in src => x - peak - shift);
    } else {
        let factor = T::ONE / total;
        assign!(simd, exp in dst => exp * factor);
    }
}

fn backward<T: Real + Number>(grad: &[T], output: &[T], lanes: Lanes, log: bool, dst: &mut [T]) {
    assert!(grad.len() == lanes.len() && output.len() == lanes.len() && dst.len() == lanes.len());
    if grad.is_empty() {
        return;
    }
    if are_few_and_long(lanes) {
        let sources = grad.chunks(lanes.n).zip(output.chunks(lanes.n));
        return sources.zip(dst.chunks_mut(lanes.n)).for_each(|((g, y), out)| backward_shared(g, y, log, out));
    }
    if lanes.inner == 1 {
        return for_each_part(dst, lanes.n, COST, &|offset, part| {
            with_simd!(simd => for (index, out) in part.chunks_exact_mut(lanes.n).enumerate() {
                let at = offset + index * lanes.n;
                backward_run(simd, &grad[at..at + lanes.n], &output[at..at + lanes.n], log, out);
            });
        });
    }
    let totals = gradient_totals(grad, output, lanes, log, dst);
    for_each_piece(dst, lanes, &|at, lane, piece| {
        let (grad, output, totals) = (&grad[at..], &output[at..], &totals[lane..]);
        with_simd!(simd => assign!(simd, _ in piece, g in grad, y in output, total in totals => {
            input_gradient::<_, T>(g, y, total, log)
        }));
    });
}

/// Each lane's `total` for [`input_gradient`]. It may overwrite `scratch`.
fn gradient_totals<T: Real + Number>(grad: &[T], output: &[T], lanes: Lanes, log: bool, scratch: &mut [T]) -> Vec<T> {
    let mut totals = vec![T::ZERO; lanes.count()];
    if !log {
        for_each_part(scratch, 1, 1, &|at, part| {
            with_simd!(simd => assign!(simd, _ in part, g in &grad[at..], y in &output[at..] => g * y));
        });
    }
    sum(if log { grad } else { scratch }, lanes, &mut totals);
    totals
}

/// One lane, on all threads.
fn backward_shared<T: Real + Number>(grad: &[T], output: &[T], log: bool, dst: &mut [T]) {
    let total = gradient_totals(grad, output, Lanes { outer: 1, n: grad.len(), inner: 1 }, log, dst)[0];
    for_each_part(dst, 1, COST, &|at, part| {
        with_simd!(simd => spread_total(simd, &grad[at..], &output[at..], total, log, part));
    });
}

#[inline(always)]
fn backward_run<S: Simd, T: Real + Number>(simd: S, grad: &[T], output: &[T], log: bool, dst: &mut [T]) {
    let width = T::Native::<S>::LEN;
    let (mut total, mut done) = (T::ZERO, 0);
    for (grad, output) in grad.chunks(RUN_CHUNK).zip(output.chunks(RUN_CHUNK)) {
        let mut totals = T::Native::<S>::splat(simd, T::ZERO);
        for (g, y) in grad.chunks(width).zip(output.chunks(width)) {
            // The next pass then finds everything in the cache.
            prefetch(dst.as_ptr().wrapping_add(done), width);
            prefetch(y.as_ptr(), width);
            done += width;
            let g: T::Native<S> = load_part(simd, g, T::ZERO);
            totals += if log { g } else { g * load_part::<S, T::Native<S>>(simd, y, T::ZERO) };
        }
        total += totals.reduce_sum();
    }
    spread_total(simd, grad, output, total, log, dst);
}

/// The last pass over a lane's gradient.
#[inline(always)]
fn spread_total<S: Simd, T: Real>(simd: S, grad: &[T], output: &[T], total: T, log: bool, dst: &mut [T]) {
    let total = T::Native::<S>::splat(simd, total);
    assign!(simd, _ in dst, g in grad, y in output => input_gradient::<S, T>(g, y, total, log));
}

/// `total` is the lane's sum of `grad` if `log`, and of `grad * output` if not.
#[inline(always)]
fn input_gradient<S: Simd, T: Real>(
    grad: T::Native<S>,
    output: T::Native<S>,
    total: T::Native<S>,
    log: bool,
) -> T::Native<S> {
    if log { grad - T::exp_vector::<S>(output) * total } else { output * (grad - total) }
}

/// Gives `task` pieces of `dst` that cross adjacent lanes, each with its offset and the index of its first lane.
fn for_each_piece<T: Send>(dst: &mut [T], lanes: Lanes, task: &(dyn Fn(usize, usize, &mut [T]) + Sync)) {
    for_each_part(dst, 1, COST, &|offset, part| {
        for (row, columns, piece) in pieces(offset, part, lanes.inner) {
            task(row * lanes.inner + columns.start, row / lanes.n * lanes.inner + columns.start, piece);
        }
    });
}
