//! Comparisons, and the bit operations that combine their results.

use super::binary::binary;
use super::elementwise::{Operand, promote, test};
use crate::ops::prelude::*;

pub type Relation = fn([Num; 2]) -> bool;
const EQUAL: Relation = |[x, y]| x == y;
pub const UNEQUAL: Relation = |[x, y]| x != y;
const LESS: Relation = |[x, y]| x < y;
const AT_MOST: Relation = |[x, y]| x <= y;
const GREATER: Relation = |[x, y]| x > y;
const AT_LEAST: Relation = |[x, y]| x >= y;

operators! {
    // MATH math/equal
    Math EqTensor(x: In, other: In, out: Out) = compare(x, other, out, EQUAL);
    Math EqScalar(x: In, other: Value, out: Out) = compare(x, other, out, EQUAL);
    Math InplaceEqTensor(x: Out, other: In) = compare(x, other, x, EQUAL);
    Math InplaceEqScalar(x: Out, other: Value) = compare(x, other, x, EQUAL);
    // MATH math/not_equal
    Math NeTensor(x: In, other: In, out: Out) = compare(x, other, out, UNEQUAL);
    Math NeScalar(x: In, other: Value, out: Out) = compare(x, other, out, UNEQUAL);
    Math InplaceNeTensor(x: Out, other: In) = compare(x, other, x, UNEQUAL);
    Math InplaceNeScalar(x: Out, other: Value) = compare(x, other, x, UNEQUAL);
    // MATH math/less
    Math LtTensor(x: In, other: In, out: Out) = compare(x, other, out, LESS);
    Math LtScalar(x: In, other: Value, out: Out) = compare(x, other, out, LESS);
    Math InplaceLtTensor(x: Out, other: In) = compare(x, other, x, LESS);
    Math InplaceLtScalar(x: Out, other: Value) = compare(x, other, x, LESS);
    // MATH math/less_equal
    Math LeTensor(x: In, other: In, out: Out) = compare(x, other, out, AT_MOST);
    Math LeScalar(x: In, other: Value, out: Out) = compare(x, other, out, AT_MOST);
    Math InplaceLeTensor(x: Out, other: In) = compare(x, other, x, AT_MOST);
    Math InplaceLeScalar(x: Out, other: Value) = compare(x, other, x, AT_MOST);
    // MATH math/greater
    Math GtTensor(x: In, other: In, out: Out) = compare(x, other, out, GREATER);
    Math GtScalar(x: In, other: Value, out: Out) = compare(x, other, out, GREATER);
    Math InplaceGtTensor(x: Out, other: In) = compare(x, other, x, GREATER);
    Math InplaceGtScalar(x: Out, other: Value) = compare(x, other, x, GREATER);
    // MATH math/greater_equal
    Math GeTensor(x: In, other: In, out: Out) = compare(x, other, out, AT_LEAST);
    Math GeScalar(x: In, other: Value, out: Out) = compare(x, other, out, AT_LEAST);
    Math InplaceGeTensor(x: Out, other: In) = compare(x, other, x, AT_LEAST);
    Math InplaceGeScalar(x: Out, other: Value) = compare(x, other, x, AT_LEAST);
    // MATH math/bitwise_and
    Math BitwiseAndTensor(x: In, other: In, out: Out) = binary(x, other, INTEGRAL, out, and);
    Math BitwiseAndScalar(x: In, other: Value, out: Out) = binary(x, other, INTEGRAL, out, and);
    Math InplaceBitwiseAndTensor(x: Out, other: In) = binary(x, other, INTEGRAL, x, and);
    Math InplaceBitwiseAndScalar(x: Out, other: Value) = binary(x, other, INTEGRAL, x, and);
    // MATH math/bitwise_or
    Math BitwiseOrTensor(x: In, other: In, out: Out) = binary(x, other, INTEGRAL, out, or);
    Math BitwiseOrScalar(x: In, other: Value, out: Out) = binary(x, other, INTEGRAL, out, or);
    Math InplaceBitwiseOrTensor(x: Out, other: In) = binary(x, other, INTEGRAL, x, or);
    Math InplaceBitwiseOrScalar(x: Out, other: Value) = binary(x, other, INTEGRAL, x, or);
    // MATH math/bitwise_xor
    Math BitwiseXorTensor(x: In, other: In, out: Out) = binary(x, other, INTEGRAL, out, xor);
    Math BitwiseXorScalar(x: In, other: Value, out: Out) = binary(x, other, INTEGRAL, out, xor);
    Math InplaceBitwiseXorTensor(x: Out, other: In) = binary(x, other, INTEGRAL, x, xor);
    Math InplaceBitwiseXorScalar(x: Out, other: Value) = binary(x, other, INTEGRAL, x, xor);
}

pub fn compare(x: Tensor, other: impl Into<Operand>, out: Tensor, relation: Relation) -> Result<Kernel> {
    let inputs = [x.into(), other.into()];
    test(inputs, promote(&inputs, ALL)?, out, relation)
}

fn and(x: Num, y: Num) -> Num {
    Num::Int(x.int() & y.int())
}

fn or(x: Num, y: Num) -> Num {
    Num::Int(x.int() | y.int())
}

pub fn xor(x: Num, y: Num) -> Num {
    Num::Int(x.int() ^ y.int())
}
