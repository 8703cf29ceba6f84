//! Comparisons, and the bitwise ops.

use mindtorch::internal::Op;
use mindtorch::internal::ops::{self, Binary, Side};

use super::binary::of_tensors;
use super::elementwise::{BinaryOperator, binary, pointwise};
use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, Number, View};
use crate::substitutes::*;

type NumberOperator = fn(&Launcher, &View, Number, &View) -> Result<()>;

pub(super) fn register() {
    comparison::<ops::Equal>(aclnnEqTensor, aclnnEqScalar, aclnnEqScalar);
    comparison::<ops::NotEqual>(aclnnNeTensor, aclnnNeScalar, aclnnNeScalar);
    comparison::<ops::Less>(less, less_than_number, greater_than_number);
    comparison::<ops::LessEqual>(at_most, at_most_number, at_least_number);
    comparison::<ops::Greater>(greater, greater_than_number, less_than_number);
    comparison::<ops::GreaterEqual>(at_least, at_least_number, at_most_number);
    of_tensors::<ops::BitwiseAnd>(aclnnBitwiseAndTensor, DTypes::BITS);
    of_tensors::<ops::BitwiseOr>(aclnnBitwiseOrTensor, DTypes::BITS);
    of_tensors::<ops::BitwiseXor>(aclnnBitwiseXorTensor, DTypes::BITS);
}

/// `mirrored` serves a number on the left.
#[track_caller]
fn comparison<K>(tensors: BinaryOperator, number: NumberOperator, mirrored: NumberOperator)
where
    Binary<K>: Op,
{
    kernel(move |op: &Binary<K>, on, inputs, [out]| match op.number {
        None => binary(on, tensors, DTypes::ALL, [&inputs[0], &inputs[1]], out),
        Some((side, value)) => {
            let operator = if side == Side::Right { number } else { mirrored };
            pointwise(on, DTypes::ALL, [&inputs[0]], out, |[a], out| operator(on, a, Number::new(value, a.dtype), out))
        }
    });
}
