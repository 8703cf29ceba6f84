//! Adding to the slices that an index picks.

use super::index::{sliced_axis, slices, update};
use crate::ops::prelude::*;

operators! {
    // NN index/inplace_scatter_add
    Nn IndexAdd(x: In, dim: i64, index: In, source: In, alpha: Value, out: Out) =
        index_add(x, dim, index, source, alpha, out);
}

fn index_add(x: Tensor, dim: i64, index: Tensor, source: Tensor, alpha: Scalar, out: Tensor) -> Result<Kernel> {
    let (axis, out) = (sliced_axis(x, dim, index, source)?, out.like(x)?);
    let alpha = x.dtype.convert(alpha.value);
    kernel(move |memory| {
        let places = slices(memory, &x.at_least_1d().shape, axis, index)?;
        let terms = memory.read(source).into_iter().map(|value| alpha * value);
        update(memory, x, places.into_iter().zip(terms), out, |old, new| old + new)
    })
}
