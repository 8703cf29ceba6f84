//! What the element-wise kernels share: the loop, and tables of kernels on single elements.

use crate::base::Result;
use crate::cpu::iterate::{Compute, Source, map};
use crate::cpu::simd::vectorize;
use crate::dispatch::Call;

/// The work of a vector polynomial, counted in additions.
pub(crate) const TRANSCENDENTAL: usize = 4;
/// That of a scalar library call.
pub(super) const LIBRARY_CALL: usize = 32;

/// Applies `function` to the elements at each position of the sources.
#[inline]
pub(crate) fn pointwise<C: Compute, const N: usize>(
    call: &mut Call<'_>,
    sources: [Source<'_>; N],
    cost: usize,
    function: impl Fn([C; N]) -> C + Sync,
) -> Result<()> {
    map::<C, N>(call.output().into(), sources, cost, &|block, operands| {
        vectorize(
            #[inline(always)]
            || {
                let operands = operands.map(|operand| &operand[..block.len()]);
                for position in 0..block.len() {
                    block[position] = function(std::array::from_fn(|input| operands[input][position]));
                }
            },
        );
    })
}

/// The first `N` inputs.
#[inline]
pub(crate) fn sources<'a, const N: usize>(call: &Call<'a>) -> [Source<'a>; N] {
    std::array::from_fn(|input| call.input(input).into())
}

/// Registers kernels from an expression over the inputs' elements, with a second one for integers where it differs.
macro_rules! pointwise_kernels {
    ($($op:ty: |$($x:ident),+| $reals:expr $(, integers: $integers:expr)?;)+) => {$(
        $crate::cpu::register(|_: &$op, call| {
            let (dtype, inputs) = (call.input(0).dtype, sources(call));
            pointwise_kernels!(@run dtype, call, inputs, [$($x),+], $reals $(, $integers)?)
        });
    )+};
    (@run $dtype:ident, $call:ident, $inputs:ident, $x:pat, $reals:expr) => {
        $crate::cpu::iterate::with_real!($dtype, C => pointwise::<C, _>($call, $inputs, 1, |$x| $reals))
    };
    (@run $dtype:ident, $call:ident, $inputs:ident, $x:pat, $reals:expr, $integers:expr) => {
        $crate::cpu::iterate::with_compute!($dtype, C => pointwise::<C, _>($call, $inputs, 1, |$x| $reals),
            integers => pointwise::<C, _>($call, $inputs, 1, |$x| $integers))
    };
}

/// Registers kernels from the slice functions of [`Real`](crate::cpu::simd::Real).
macro_rules! slice_kernels {
    ($($op:ty: $function:ident;)+) => {$(
        $crate::cpu::register(|_: &$op, call| {
            let (dtype, inputs) = (call.input(0).dtype, sources(call));
            $crate::cpu::iterate::with_real!(dtype, C => {
                $crate::cpu::iterate::map::<C, 1>(call.output().into(), inputs, TRANSCENDENTAL, &|block, [x]| {
                    <C as $crate::cpu::simd::Real>::$function(x, block)
                })
            })
        });
    )+};
}

/// Registers kernels from scalar functions, which share one loop.
macro_rules! library_kernels {
    ($($op:ty: $function:expr;)+) => {$(
        $crate::cpu::register(|_: &$op, call| $crate::cpu::iterate::with_real!(call.input(0).dtype, C => apply_to_each::<C>(call, $function)));
    )+};
}

pub(super) fn apply_to_each<C: Compute>(call: &mut Call<'_>, function: fn(C) -> C) -> Result<()> {
    let inputs = sources(call);
    map::<C, 1>(call.output().into(), inputs, LIBRARY_CALL, &|block, [input]| {
        block.iter_mut().zip(input).for_each(|(result, &x)| *result = function(x));
    })
}

pub(crate) use {library_kernels, pointwise_kernels, slice_kernels};
