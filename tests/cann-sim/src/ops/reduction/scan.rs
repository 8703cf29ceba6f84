//! Running sums, and products.

use super::reduce::reduce;
use crate::ops::prelude::*;

operators! {
    // MATH math/cumsum
    Math Cumsum(x: In, dim: i64, dtype: aclDataType, out: Out) = cumsum(x, dim, out.of_type(dtype)?);
    // MATH math/reduce_prod
    Math Prod(x: In, dtype: aclDataType, out: Out) = reduce(x, &[], false, dtype, out.of_type(dtype)?, product);
    Math ProdDim(x: In, dim: i64, keep: bool, dtype: aclDataType, out: Out) =
        reduce(x, &[dim], keep, dtype, out.of_type(dtype)?, product);
}

fn cumsum(x: Tensor, dim: i64, out: Tensor) -> Result<Kernel> {
    // The source checks only the output's dtype, and casts the input to it.
    let (axis, out) = (x.axis(dim)?, out.typed(ALL.but(&[Bool]))?.shaped(&x.shape)?);
    kernel(move |memory| {
        let mut values = memory.read_as(x.axes_last(&[axis]), out.dtype);
        for line in values.chunks_mut(x.at_least_1d().shape[axis].max(1)) {
            for place in 1..line.len() {
                line[place] = line[place - 1] + line[place];
            }
        }
        memory.write(out.axes_last(&[axis]), values)
    })
}

fn product(run: &[Num]) -> Num {
    run.iter().fold(Num::ONE, |product, &value| product * value)
}
