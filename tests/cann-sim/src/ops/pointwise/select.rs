//! Choosing elements by a mask.

use super::elementwise::{Operand, map};
use crate::ops::prelude::*;

operators! {
    // MATH math/select
    Math SWhere(condition: In, x: In, other: In, out: Out) = select(condition, x, other, out);
    // MATH conversion/masked_fill
    Math InplaceMaskedFillScalar(x: Out, mask: In, value: Value) = masked_fill(x, mask, value.into());
    Math InplaceMaskedFillTensor(x: Out, mask: In, value: In) = masked_fill(x, mask, value.single()?.permute(&[]).into());
}

fn select(condition: Tensor, x: Tensor, other: Tensor, out: Tensor) -> Result<Kernel> {
    let inputs = [condition.typed(Types::of(&[Bool, Uint8]))?, x, other];
    map(inputs, x.dtype.promote(other.dtype), out, |[condition, x, other]| if condition.is_true() { x } else { other })
}

fn masked_fill(x: Tensor, mask: Tensor, value: Operand) -> Result<Kernel> {
    let inputs = [x.typed(ALL.but(&[Float64, Uint8, Int16]))?.into(), mask.of_type(Bool)?.into(), value];
    map(inputs, x.dtype, x, |[x, mask, value]| if mask.is_true() { value } else { x })
}
