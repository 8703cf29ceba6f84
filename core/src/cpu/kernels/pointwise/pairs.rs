//! What the kernels on two operands share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) use super::each::{LIBRARY_CALL, pointwise};
use crate::base::{DType, Result, ensure};
use crate::cpu::iterate::Source;
use crate::dispatch::Call;
use crate::ops::structs::{Binary, Side};

#[inline]
pub(super) fn operands<'a, K>(op: &Binary<K>, call: &Call<'a>) -> (DType, [Source<'a>; 2]) {
    let first = call.input(0);
    let sources = match op.number {
        None => [first.into(), call.input(1).into()],
        Some((Side::Left, number)) => [Source::Number(number), first.into()],
        Some((Side::Right, number)) => [first.into(), Source::Number(number)],
    };
    (first.dtype, sources)
}

/// Registers kernels from an expression over two elements, with a second one for integers where it differs.
macro_rules! binary_kernels {
    ($($kind:ty: |$a:ident, $b:ident| $reals:expr $(, integers: $integers:expr)?;)+) => {$(
        $crate::cpu::register(|op: &Binary<$kind>, call| {
            let (dtype, sources) = operands(op, call);
            $crate::cpu::iterate::with_compute!(dtype, C => pointwise::<C, 2>(call, sources, 1, |[$a, $b]| $reals)
                $(, integers => pointwise::<C, 2>(call, sources, 1, |[$a, $b]| $integers))?)
        });
    )+};
}

/// Registers divisions, whose integer form must refuse a zero divisor.
macro_rules! division_kernels {
    ($($kind:ty: |$a:ident, $b:ident| $reals:expr, integers: $integers:expr;)+) => {$(
        $crate::cpu::register(|op: &Binary<$kind>, call| {
            let (dtype, sources) = operands(op, call);
            $crate::cpu::iterate::with_compute!(dtype, C => pointwise::<C, 2>(call, sources, LIBRARY_CALL, |[$a, $b]| $reals),
                integers => divide_integers(call, sources, |$a, $b| $integers))
        });
    )+};
}

pub(super) fn divide_integers(
    call: &mut Call<'_>,
    sources: [Source<'_>; 2],
    divide: fn(i64, i64) -> i64,
) -> Result<()> {
    let met_zero = AtomicBool::new(false);
    pointwise(call, sources, LIBRARY_CALL, |[a, b]| {
        if b == 0 {
            met_zero.store(true, Relaxed);
        }
        if b == 0 { a } else { divide(a, b) }
    })?;
    ensure!(!met_zero.into_inner(), Argument, "integer division by zero");
    Ok(())
}

pub(super) use {binary_kernels, division_kernels};
