//! Kernels for matrix products.

use bytemuck::cast_slice_mut;

use super::half::HalfProduct;
use crate::base::{Layout, Result, Scalar};
use crate::cpu::copy::copy;
use crate::cpu::gemm::{Matrices, Product, gemm, gemm_i64};
use crate::cpu::iterate::{Compute, Target, Values, fill_output, with_compute};
use crate::cpu::{pool, register};
use crate::dispatch::{Call, View};
use crate::ops::structs::{Addmm, Baddbmm, Bmm, BroadcastBmm, Mm};

/// A matrix or batches of them, in the compute type.
struct Factor<'a, C> {
    values: Values<'a, C>,
    /// Where the elements are in `values`, whatever its offset says.
    layout: Layout,
}

impl<'a, C: Compute> Factor<'a, C> {
    fn new(input: View<'a>) -> Result<Self> {
        let own = input.data().layout();
        if input.dtype == C::DTYPE {
            return Ok(Self { values: Values::Borrowed(&input.elements()[own.span()]), layout: own.clone() });
        }
        // Converting in memory order spares a transposed weight the transposition.
        let order = if own.is_expanded() { (0..own.rank()).collect() } else { own.dims_by_stride() };
        Ok(Self { values: Values::through(input, &own.permuted(&order))?, layout: own.compacted() })
    }

    /// The stride of a dimension counted from the end, or 0 where the factor broadcasts.
    fn stride(&self, from_end: usize) -> usize {
        match self.layout.dims().rev().nth(from_end) {
            Some((size, stride)) if size != 1 || from_end < 2 => stride,
            _ => 0,
        }
    }

    /// The last three dimensions, at one place among the `outer` ones.
    fn matrices(&self, outer: &[usize], mut place: usize) -> Matrices<'_, C> {
        let mut offset = 0;
        for (from_end, size) in (3..).zip(outer.iter().rev()) {
            offset += place % size * self.stride(from_end);
            place /= size;
        }
        let [col_stride, row_stride, batch_stride] = [0, 1, 2].map(|from_end| self.stride(from_end));
        Matrices { data: self.values.get(offset..).unwrap_or_default(), batch_stride, row_stride, col_stride }
    }
}

/// Fills the output with the addend, if there is one, before `add_product` is given it and the addend's factor.
fn onto_addend<C: Compute>(
    call: &mut Call<'_>,
    addend: Option<(View<'_>, Scalar)>,
    add_product: impl FnOnce(&mut [C], C) -> Result<()>,
) -> Result<()> {
    let output = call.output();
    let layout = output.data().layout();
    fill_output(output, |results| {
        let Some((addend, beta)) = addend else { return add_product(results, C::zeroed()) };
        copy(Target { bytes: cast_slice_mut(results), layout, dtype: C::DTYPE }, addend.into())?;
        add_product(results, C::from_scalar(beta))
    })
}

/// `addend` is an input to add, with its factor.
fn multiply<C: Compute>(
    call: &mut Call<'_>,
    [left, right]: [View<'_>; 2],
    alpha: Scalar,
    addend: Option<(View<'_>, Scalar)>,
    gemm: fn(&Product<'_, C>, &mut [C]),
) -> Result<()> {
    let (a, b, alpha) = (Factor::<C>::new(left)?, Factor::<C>::new(right)?, C::from_scalar(alpha));
    let (shape, k) = (call.output().data().shape().clone(), left.shape()[left.shape().len() - 1]);
    let (outer, batch, m, n) = match shape[..] {
        [ref outer @ .., batch, m, n] => (outer, batch, m, n),
        _ => (&[][..], 1, shape[0], shape[1]),
    };
    if shape.numel() == 0 {
        return Ok(());
    }
    let is_bias = |(addend, beta): &(View<'_>, Scalar)| *addend.shape() == [n] && beta.to_f64() == 1.0;
    let bias = addend.filter(is_bias).map(|(bias, _)| Values::<C>::of(bias)).transpose()?;
    onto_addend(call, addend.filter(|_| bias.is_none()), |results, beta| {
        let (places, size, bias) = (outer.iter().product(), batch * m * n, bias.as_deref());
        // A few places take turns, and the threads share each one's product.
        let few = places == 1 || places < 4 * pool::get_num_threads();
        let per_task = if few { places } else { pool::items_per_task(places, size.saturating_mul(k.div_ceil(8))) };
        pool::for_each_chunk(results, per_task * size, |task, results| {
            for (place, results) in (task * per_task..).zip(results.chunks_exact_mut(size)) {
                let (a, b) = (a.matrices(outer, place), b.matrices(outer, place));
                gemm(&Product { batch, m, n, k, a, b, alpha, beta, bias }, results);
            }
        });
        Ok(())
    })
}

/// Multiplies the last two inputs.
fn product(call: &mut Call<'_>, alpha: Scalar, addend: Option<(View<'_>, Scalar)>) -> Result<()> {
    let factors = [2, 1].map(|from_end| call.input(call.inputs().len() - from_end));
    if let Some(product) = HalfProduct::new(factors[0], factors[1]).filter(|_| alpha.to_bool()) {
        return onto_addend(call, addend, |results, beta| product.add_to(alpha.to_f64() as f32, beta, results));
    }
    with_compute!(call.input(0).dtype, C => multiply::<C>(call, factors, alpha, addend, gemm),
        integers => multiply(call, factors, alpha, addend, gemm_i64))
}

pub(super) fn register_kernels() {
    register(|_: &Mm, call| product(call, Scalar::Int(1), None));
    register(|_: &Bmm, call| product(call, Scalar::Int(1), None));
    register(|_: &BroadcastBmm, call| product(call, Scalar::Int(1), None));
    register(|op: &Baddbmm, call| product(call, op.alpha, op.beta.to_bool().then_some((call.input(0), op.beta))));
    register(|op: &Addmm, call| product(call, op.alpha, op.beta.to_bool().then_some((call.input(0), op.beta))));
}
