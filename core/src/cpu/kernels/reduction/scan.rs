//! The kernel for running totals.

use super::reduce::lanes_along;
use super::reduce::reduce;
use crate::base::Result;
use crate::cpu::iterate::{Compute, Values, fill_output, with_compute};
use crate::cpu::lanes::Lanes;
use crate::cpu::lanes::product;
use crate::cpu::{pool, register};
use crate::dispatch::Call;
use crate::ops::structs::Prod;
use crate::ops::structs::{Scan, ScanFold};

/// The lanes whose totals are kept at a time, where a lane's elements are not adjacent.
const COLUMNS: usize = 256;

/// `step` joins an element to a total, which may be wider, and gives the result at that element.
fn scan<C: Compute, Total: Copy + Sync>(
    op: &Scan,
    call: &mut Call<'_>,
    start: Total,
    step: impl Fn(&mut Total, C) -> C + Sync,
) -> Result<()> {
    let input = call.input(0);
    let (values, Lanes { outer, n, inner }) = (Values::<C>::of(input)?, lanes_along(input.shape(), op.dim));
    if values.is_empty() {
        return Ok(());
    }
    let rows = || (0..n).map(|row| if op.reverse { n - 1 - row } else { row });
    let scan_slab = |src: &[C], dst: &mut [C]| {
        if inner == 1 {
            let mut total = start;
            return rows().for_each(|row| dst[row] = step(&mut total, src[row]));
        }
        for first in (0..inner).step_by(COLUMNS) {
            let mut totals = [start; COLUMNS];
            for at in rows().map(|row| row * inner + first) {
                let results = dst[at..at + COLUMNS.min(inner - first)].iter_mut();
                results.zip(&src[at..]).zip(&mut totals).for_each(|((result, &x), total)| *result = step(total, x));
            }
        }
    };
    let slab = n * inner;
    let part_len = pool::items_per_task(outer, slab.saturating_mul(4)) * slab;
    fill_output(call.output(), |results| {
        pool::for_each_chunk(results, part_len, |index, part| {
            let sources = values[index * part_len..].chunks(slab);
            sources.zip(part.chunks_mut(slab)).for_each(|(src, dst)| scan_slab(src, dst));
        });
        Ok(())
    })
}

/// Scans with a total of type `$total` that starts as `$start`.
macro_rules! scan_by {
    ($op:ident, $call:ident, $total:ty = $start:expr, |$old:ident, $x:ident| $new:expr) => {
        scan($op, $call, $start, |total: &mut $total, x: C| {
            let ($old, $x) = (*total, <$total>::from(x));
            *total = $new;
            *total as C
        })
    };
}

pub(super) fn register_kernels() {
    register(|Prod(axes): &Prod, call| {
        with_compute!(call.input(0).dtype, C =>
            reduce::<C>(axes, call, product))
    });
    register(|op: &Scan, call| {
        with_compute!(call.input(0).dtype, C => match op.fold {
            ScanFold::Sum => scan_by!(op, call, f64 = 0.0, |total, x| total + x),
            ScanFold::Product => scan_by!(op, call, f64 = 1.0, |total, x| total * x),
            ScanFold::Max => scan_by!(op, call, C = C::NEG_INFINITY, |top, x| if x > top || x.is_nan() { x } else { top }),
            ScanFold::Min => scan_by!(op, call, C = C::INFINITY, |low, x| if x < low || x.is_nan() { x } else { low }),
        }, integers => match op.fold {
            ScanFold::Sum => scan_by!(op, call, i64 = 0, |total, x| total.wrapping_add(x)),
            ScanFold::Product => scan_by!(op, call, i64 = 1, |total, x| total.wrapping_mul(x)),
            ScanFold::Max => scan_by!(op, call, i64 = i64::MIN, |top, x| top.max(x)),
            ScanFold::Min => scan_by!(op, call, i64 = i64::MAX, |low, x| low.min(x)),
        })
    });
}
