//! Choosing elements by a mask.

use super::elementwise::map;
use crate::ops::prelude::*;

operators! {
    // MATH math/select
    Math SWhere(condition: In, x: In, other: In, out: Out) = select(condition, x, other, out);
    // MATH conversion/masked_fill
    Math InplaceMaskedFillScalar(x: Out, mask: In, value: Value) = masked_fill(x, mask, value);
}

fn select(condition: Tensor, x: Tensor, other: Tensor, out: Tensor) -> Result<Kernel> {
    let inputs = [condition.typed(Types::of(&[Bool, Uint8]))?, x, other];
    map(inputs, x.dtype.promote(other.dtype), out, |[condition, x, other]| if condition.is_true() { x } else { other })
}

fn masked_fill(x: Tensor, mask: Tensor, value: Scalar) -> Result<Kernel> {
    let inputs = [x.typed(ALL.but(&[Float64, Uint8, Int16]))?, mask.of_type(Bool)?];
    map(inputs, x.dtype, x, move |[x, mask]| if mask.is_true() { value.value } else { x })
}
