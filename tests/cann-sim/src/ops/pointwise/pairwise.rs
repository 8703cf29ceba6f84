//! Functions of two operands beyond arithmetic.

use super::binary::{NUMBERS, binary, fmod};
use super::elementwise::map;
use crate::ops::prelude::*;

operators! {
    // MATH math/mod
    Math FmodTensor(x: In, other: In, out: Out) = binary(x, other, NUMBERS.but(&[Int16]), out, fmod);
    Math FmodScalar(x: In, other: Value, out: Out) = binary(x, other, NUMBERS.but(&[Int16]), out, fmod);
    Math InplaceFmodTensor(x: Out, other: In) = binary(x, other, NUMBERS.but(&[Int16]), x, fmod);
    Math InplaceFmodScalar(x: Out, other: Value) = binary(x, other, NUMBERS.but(&[Int16]), x, fmod);
    // MATH math/atan2
    Math Atan2(x: In, other: In, out: Out) = atan2(x, other, out);
    Math InplaceAtan2(x: Out, other: In) = atan2(x, other, x);
}

fn atan2(x: Tensor, other: Tensor, out: Tensor) -> Result<Kernel> {
    let dtype = x.dtype.promote(other.dtype).promote_with_scalar(Float32);
    map([x, other], dtype, out.typed(FLOATS)?, |[y, x]| y.real().atan2(x.real()).into())
}
