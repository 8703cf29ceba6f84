//! What the kernels of the activations that are differentiated from their input share.
//!
//! Each makes a few vector passes over a block that stays in the first-level cache.

use crate::cpu::simd::{Real, vectorize};

/// Elements per pass.
pub(super) const CHUNK: usize = 512;

#[inline(always)]
pub(super) fn combine<C: Real, const N: usize>(results: &mut [C], operands: [&[C]; N], function: impl Fn([C; N]) -> C) {
    vectorize(
        #[inline(always)]
        || {
            let operands = operands.map(|operand| &operand[..results.len()]);
            for at in 0..results.len() {
                results[at] = function(std::array::from_fn(|operand| operands[operand][at]));
            }
        },
    );
}

/// It keeps NaN.
#[inline(always)]
pub(super) fn at_most<C: Real>(x: C, high: C) -> C {
    if x > high { high } else { x }
}

/// Runs `|x, grad| [name = slice_function(expression of x), ...] result` on every element. Only backward has `grad`.
macro_rules! staged {
    ($call:ident, |$x:ident $(, $grad:ident)?| [$($stage:ident = $function:path[$argument:expr]),*] $result:expr) => {
        with_real!($call.input(0).dtype, C => {
            let (inputs, stages) = (sources($call), <[&str]>::len(&[$(stringify!($stage)),*]));
            map::<C, _>($call.output().into(), inputs, 1 + stages * TRANSCENDENTAL, &|block, [$($grad,)? $x]| {
                $(let mut $stage = [0.0; CHUNK];)*
                for (start, results) in (0..).step_by(CHUNK).zip(block.chunks_mut(CHUNK)) {
                    $(
                        let $stage = &mut $stage[..results.len()];
                        combine(results, [&$x[start..]], |[$x]| $argument);
                        $function(results, $stage);
                    )*
                    let operands = [$(&$grad[start..],)? &$x[start..], $(&*$stage),*];
                    combine(results, operands, #[inline(always)] |[$($grad,)? $x, $($stage),*]| $result);
                }
            })
        })
    };
}

pub(super) use staged;
