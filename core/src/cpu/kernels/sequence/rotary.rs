//! The kernel of rotary position embedding.

use crate::base::{Layout, Result};
use crate::cpu::iterate::{Compute, Values, fill_output, with_real};
use crate::cpu::simd::{Real, vectorize};
use crate::cpu::{pool, register};
use crate::dispatch::Call;
use crate::ops::structs::Rotary;

#[inline(always)]
fn turn_row<C: Real>(out: &mut [C], [x, cos, sin]: [&[C]; 3], back: bool) {
    let half = out.len() / 2;
    let [[x1, x2], [cos1, cos2], [sin1, sin2]] = [x, cos, sin].map(|row| [&row[..half], &row[half..][..half]]);
    let (sign, of_second, of_first) = if back { (C::ONE, sin2, sin1) } else { (-C::ONE, sin1, sin2) };
    let (first, second) = out.split_at_mut(half);
    for (at, (first, second)) in first.iter_mut().zip(second).enumerate() {
        *first = x1[at] * cos1[at] + sign * x2[at] * of_second[at];
        *second = x2[at] * cos2[at] - sign * x1[at] * of_first[at];
    }
}

fn turn<C: Real + Compute>(call: &mut Call<'_>, back: bool) -> Result<()> {
    let read = |position| Values::<C>::of(call.input(position));
    let (x, cos, sin, shape) = (read(0)?, read(1)?, read(2)?, call.input(0).data().shape());
    let (table, width) = (Layout::contiguous(call.input(1).shape().clone()).expanded(shape)?, shape[shape.len() - 1]);
    let start_in_table = |row: usize| {
        let step = |(rest, start): (usize, usize), (size, stride)| (rest / size, start + rest % size * stride);
        table.dims().rev().skip(1).fold((row, 0), step).1
    };
    let rows = pool::items_per_task(x.len() / width, 2 * width);
    fill_output(call.output(), |out: &mut [C]| {
        pool::for_each_chunk(out, rows * width, |task, out| {
            vectorize(
                #[inline(always)]
                || {
                    for (row, out) in (task * rows..).zip(out.chunks_exact_mut(width)) {
                        let start = start_in_table(row);
                        turn_row(out, [&x[row * width..], &cos[start..], &sin[start..]], back);
                    }
                },
            );
        });
        Ok(())
    })
}

pub(super) fn register_kernels() {
    register(|_: &Rotary<false>, call| with_real!(call.input(0).dtype, C => turn::<C>(call, false)));
    register(|_: &Rotary<true>, call| with_real!(call.input(0).dtype, C => turn::<C>(call, true)));
}
