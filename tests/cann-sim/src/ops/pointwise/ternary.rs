//! Arithmetic on three operands.

use super::binary::{NUMBERS, factor};
use super::elementwise::Operand::Coefficient;
use super::elementwise::{Operand, map, map_reals, promote};
use crate::ops::prelude::*;

operators! {
    // MATH math/addcmul and math/addcdiv
    Math Addcmul(x: In, first: In, second: In, value: Value, out: Out) = addcmul([x, first, second], value, out);
    Math Addcdiv(x: In, first: In, second: In, value: Value, out: Out) = addcdiv([x, first, second], value, out);
    Math InplaceAddcmul(x: Out, first: In, second: In, value: Value) = addcmul([x, first, second], value, x);
    Math InplaceAddcdiv(x: Out, first: In, second: In, value: Value) = addcdiv([x, first, second], value, x);
    // MATH math/lerp
    Math Lerp(x: In, end: In, weight: In, out: Out) =
        lerp(x, end, weight.of_type(x.dtype)?.into(), out.of_type(x.dtype)?);
    Math Lerps(x: In, end: In, weight: Value, out: Out) = lerp(x, end, Coefficient(weight), out.typed(FLOATS)?);
    Math InplaceLerp(x: Out, end: In, weight: In) = lerp(x, end, weight.of_type(x.dtype)?.into(), x);
    Math InplaceLerps(x: Out, end: In, weight: Value) = lerp(x, end, Coefficient(weight), x);
}

fn addcmul(inputs: [Tensor; 3], value: Scalar, out: Tensor) -> Result<Kernel> {
    let dtype = promote(&inputs.map(Operand::Tensor), NUMBERS.but(&[Int16]))?;
    let value = factor(value, dtype)?;
    map(inputs, dtype, out, move |[x, first, second]| x + value * first * second)
}

fn addcdiv(inputs: [Tensor; 3], value: Scalar, out: Tensor) -> Result<Kernel> {
    map_reals(inputs, FLOATS | Types::of(&[Int64]), out, move |[x, first, second]| x + value.real() * first / second)
}

fn lerp(x: Tensor, end: Tensor, weight: Operand, out: Tensor) -> Result<Kernel> {
    let inputs = [x.typed(CORE_FLOATS)?.into(), end.of_type(x.dtype)?.into(), weight];
    map(inputs, x.dtype, out, |[x, end, weight]| x + weight * (end - x))
}
