//! Indexing element by element.

use super::index::{take, update};
use crate::ops::pointwise::elementwise::Operand;
use crate::ops::prelude::*;

operators! {
    // NN index/gather_elements_v2
    Nn Gather(x: In, dim: i64, index: In, out: Out) = gather(x, dim, index, out);
    // NN index/scatter_elements_v2
    Nn Scatter(x: In, dim: i64, index: In, source: In, reduce: i64, out: Out) =
        scatter(x, dim, index, source.into(), reduce, out);
    Nn ScatterValue(x: In, dim: i64, index: In, value: Value, reduce: i64, out: Out) =
        scatter(x, dim, index, value.into(), reduce, out);
    Nn InplaceScatter(x: Out, dim: i64, index: In, source: In, reduce: i64) =
        scatter(x, dim, index, source.into(), reduce, x);
    Nn InplaceScatterValue(x: Out, dim: i64, index: In, value: Value, reduce: i64) =
        scatter(x, dim, index, value.into(), reduce, x);
    // NN index/scatter_add
    Nn ScatterAdd(x: In, dim: i64, index: In, source: In, out: Out) =
        needs_910b().and(scatter(x, dim, index, source.contiguous()?.into(), 1, out.contiguous()?));
}

/// Requires that the index fits in the tensor on every axis but the exempt one.
fn check_fit(index: Tensor, within: Tensor, exempt: Option<usize>) -> Result<()> {
    let (small, large) = (index.typed(INDICES)?.at_least_1d().shape, within.at_least_1d().shape);
    let fits = small.len() == large.len() && (0..small.len()).all(|at| Some(at) == exempt || small[at] <= large[at]);
    require!(fits || index.is_empty(), "index of shape {small:?} does not fit in {} of shape {large:?}", within.name);
    Ok(())
}

/// The row-major position in `x` that each element of the index names.
fn places(
    memory: &mut Memory,
    x: Tensor,
    axis: usize,
    index: Tensor,
    resolve: fn(Num, usize) -> Result<usize>,
) -> Result<Vec<usize>> {
    let shape = x.at_least_1d().shape;
    let strides = shape::dense_strides(&shape);
    let lines = shape::offsets(&index.at_least_1d().shape, &strides.with(axis, 0));
    let place = |(index, line)| Ok(line + resolve(index, shape[axis])? * strides[axis]);
    memory.read(index).into_iter().zip(lines).map::<Result<usize>, _>(place).collect()
}

fn gather(x: Tensor, dim: i64, index: Tensor, out: Tensor) -> Result<Kernel> {
    let (axis, out) = (x.axis(dim)?, out.of_type(x.dtype)?.shaped(&index.shape)?);
    check_fit(index, x, Some(axis))?;
    kernel(move |memory| places(memory, x, axis, index, wrapped_position).and_then(|at| take(memory, x, at, out)))
}

fn scatter(x: Tensor, dim: i64, index: Tensor, source: Operand, reduce: i64, out: Tensor) -> Result<Kernel> {
    require!((0..=2).contains(&reduce), "reduce {reduce} is not 0, 1 or 2");
    let combine: [fn(Num, Num) -> Num; 3] = [|_, new| new, |old, new| old + new, |old, new| old * new];
    let (axis, out) = (x.axis(dim)?, out.like(x)?);
    check_fit(index, x, Some(axis))?;
    if let Operand::Tensor(source) = source {
        check_fit(index, source.of_type(x.dtype)?, None)?;
    }
    let (index, reduce) = match as_expanded(x, axis, index) {
        // NN index/scatter_add_with_sorted tells only adding from everything else.
        Some(packed) => (packed, i64::from(reduce == 1)),
        None => (index, reduce),
    };
    kernel(move |memory| {
        let values = match source {
            _ if index.is_empty() => Vec::new(),
            Operand::Tensor(source) => memory.read(Tensor { shape: index.at_least_1d().shape, ..source.at_least_1d() }),
            Operand::Scalar(scalar) | Operand::Coefficient(scalar) => {
                vec![x.dtype.convert(scalar.value); index.count()]
            }
        };
        let places = places(memory, x, axis, index, position)?;
        update(memory, x, places.into_iter().zip(values), out, combine[reduce as usize])
    })
}

/// The index as the shortcut for expanded ones in op_api/aclnn_scatter.cpp reads it, if that is taken: it assumes that
/// the batches follow each other without a gap.
fn as_expanded(x: Tensor, axis: usize, index: Tensor) -> Option<Tensor> {
    let is_taken = is_910b()
        && !is_950()
        && (CORE_FLOATS | Types::of(&[Int32, Uint8])).has(x.dtype)
        && axis + 1 < x.rank()
        && matches!(*index.strides, [1, 0] | [1..=usize::MAX, 1, 0]);
    is_taken.then(|| match index.rank() {
        3 => Tensor { strides: index.strides.with(0, index.shape[1]), ..index },
        _ => index,
    })
}
