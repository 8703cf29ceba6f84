//! The kernel of a sum with its RMS norm.

use bytemuck::cast_slice;

use super::fused::Problem;
use super::rows;
use super::sums::Float;
use crate::base::Result;
use crate::cpu::iterate::{Scratch, Target, Values, fill_output, map, with_real};
use crate::cpu::kernels::pointwise::each::sources;
use crate::cpu::register;
use crate::cpu::simd::vectorize;
use crate::dispatch::Call;
use crate::ops::structs::{AddRmsNorm, NormKind};

fn run<T: Float>(op: &AddRmsNorm, call: &mut Call<'_>) -> Result<()> {
    let (terms, weight) = (sources(call), Values::<T>::of(call.input(2))?);
    let [normed, sum, spreads] = call.outputs();
    let (layout, dtype) = (sum.data().layout(), sum.dtype);
    let bytes = sum.into_elements::<u8>();
    map::<T, 2>(Target { bytes, layout, dtype }, terms, 1, &|block, [a, b]| {
        vectorize(
            #[inline(always)]
            || block.iter_mut().zip(a).zip(b).for_each(|((sum, &a), &b)| *sum = a + b),
        );
    })?;
    // The norm is that of the rounded sum, which is what its gradient reads.
    let mut widened = Scratch::<T>::new(if dtype == T::DTYPE { 0 } else { layout.numel() })?;
    T::load(dtype, bytes, 0, 1, &mut widened);
    let input = if dtype == T::DTYPE { cast_slice(bytes) } else { &widened[..] };
    let (partition, bias) = (op.norm().kind.partition(&layout.shape), vec![T::ZERO; weight.len()]);
    let problem = Problem { partition: &partition, eps: op.eps, input, weight: &weight };
    fill_output(normed, |normed| {
        fill_output(spreads, |spreads| {
            rows::forward(&problem, &bias, [normed, &mut [], spreads]);
            Ok(())
        })
    })
}

pub(super) fn register_kernels() {
    register(|op, call| with_real!(call.input(0).dtype, T => run::<T>(op, call)));
}
