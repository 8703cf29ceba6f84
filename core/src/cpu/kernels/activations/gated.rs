//! The kernels of SwiGLU.

use super::curve::{CHUNK, combine};
use crate::base::{Layout, Result};
use crate::cpu::iterate::{Compute, Target, map, with_real};
use crate::cpu::kernels::pointwise::each::{TRANSCENDENTAL, sources};
use crate::cpu::register;
use crate::cpu::simd::{Real, vectorize};
use crate::dispatch::Call;
use crate::ops::structs::{SwiGlu, SwiGluBackward};

/// Fills `block` with `factor * silu(gate)`.
fn gated<C: Real>(block: &mut [C], [gate, factor]: [&[C]; 2]) {
    C::sigmoid(&gate[..block.len()], block);
    vectorize(
        #[inline(always)]
        || block.iter_mut().zip(gate).zip(factor).for_each(|((share, &gate), &factor)| *share = gate * *share * factor),
    );
}

fn backward<C: Real + Compute>(call: &mut Call<'_>) -> Result<()> {
    let ([grad, gate, up], input) = (sources(call), call.input(1));
    let (first, dtype) = (Layout::contiguous(input.shape().clone()), input.dtype);
    let (second, bytes) = (first.at(first.numel()), call.output().into_elements::<u8>());
    map::<C, 3>(
        Target { bytes, layout: &first, dtype },
        [grad, gate, up],
        TRANSCENDENTAL,
        &|block, [grad, gate, up]| {
            let mut shares = [C::ZERO; CHUNK];
            for (start, results) in (0..).step_by(CHUNK).zip(block.chunks_mut(CHUNK)) {
                let shares = &mut shares[..results.len()];
                C::sigmoid(&gate[start..][..results.len()], shares);
                combine(results, [&grad[start..], &gate[start..], &up[start..], shares], |[grad, gate, up, share]| {
                    grad * up * share * (C::ONE + gate * (C::ONE - share))
                });
            }
        },
    )?;
    map::<C, 2>(Target { bytes, layout: &second, dtype }, [gate, grad], TRANSCENDENTAL, &gated)
}

pub(super) fn register_kernels() {
    register(|_: &SwiGlu, call| {
        let (dtype, inputs) = (call.input(0).dtype, sources(call));
        with_real!(dtype, C => map::<C, 2>(call.output().into(), inputs, TRANSCENDENTAL, &gated))
    });
    register(|_: &SwiGluBackward, call| with_real!(call.input(1).dtype, C => backward::<C>(call)));
}
