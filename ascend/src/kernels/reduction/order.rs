//! Sorting, and the top-k of floats, for whose ties CANN promises no order. Other top-k decomposes into the sort.

use mindtorch::DType::{Bool, Float32, Int8, Int16, Int32, Int64, UInt8};
use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::error::Result;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, Launcher, Number, View};

pub(super) fn register() {
    kernel(|op: &ops::Sort, on, inputs, [values, indices]| {
        let length = inputs[0].shape().last().copied().unwrap_or(1);
        if length == 1 {
            return on.copy(values, &inputs[0]).and_then(|()| on.fill(indices, 0));
        }
        DTypes::NARROW_FLOATS.and(&[Bool, UInt8, Int8, Int16, Int32, Int64]).require(values.dtype)?;
        let lines = [values.numel() / length, length];
        let (input, values, indices) =
            (on.reshaped(&inputs[0], lines)?, values.as_shape(lines), indices.as_shape(lines));
        if input.dtype == Float32 && on.card.chip.sorts_float32_as_float16() {
            return sort_as_integers(on, &input, op.descending, &values, &indices);
        }
        aclnnSort(on, &input, true, 1, op.descending, &values, &indices)
    });
    kernel(|op: &ops::TopK, on, inputs, [values, indices]| {
        on.require_transformer_kernels()?;
        on.require_layer_input(values)?;
        let (lines, length) = (values.numel() / op.k, inputs[0].shape().last().copied().unwrap_or(1));
        let (input, kept) = (on.reshaped(&inputs[0], [lines, length])?, [lines, op.k]);
        aclnnTopk(on, &input, op.k as i64, 1, op.largest, true, &values.as_shape(kept), &indices.as_shape(kept))
    });
}

/// Sorts float32 lines by int32 keys that have the same order. A negative zero comes out as 0.
fn sort_as_integers(on: &Launcher, input: &View, descending: bool, values: &View, indices: &View) -> Result<()> {
    let scratch = |dtype| on.scratch(input.shape().clone(), dtype);
    // The bits of negative floats grow as the floats fall. This turns them round, and is its own inverse.
    let mirror = |bits: &View, out: &View| {
        let (is_negative, mirrored) = (scratch(Bool)?, scratch(Int32)?);
        aclnnLtScalar(on, bits, Number::new(0, Int32), &is_negative)?;
        aclnnSub(on, &on.full([], i32::MIN, Int32)?, bits, Number::new(1, Int32), &mirrored)?;
        aclnnSWhere(on, &is_negative, &mirrored, bits, out)
    };
    let (ordered, is_nan, keys, sorted) = (scratch(Int32)?, scratch(Bool)?, scratch(Int32)?, scratch(Int32)?);
    mirror(&input.as_dtype(Int32), &ordered)?;
    aclnnNeTensor(on, input, input, &is_nan)?;
    aclnnSWhere(on, &is_nan, &on.full([], i32::MAX, Int32)?, &ordered, &keys)?;
    aclnnSort(on, &keys, true, 1, descending, &sorted, indices)?;
    mirror(&sorted, &values.as_dtype(Int32))
}
