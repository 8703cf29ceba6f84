//! Keeping elements within bounds.

use super::elementwise::{Operand, map, promote};
use crate::ops::prelude::*;

operators! {
    // MATH conversion/clip_by_value_v2
    Math Clamp(x: In, low: Maybe<Value>, high: Maybe<Value>, out: Out) = clamp(x, low, high, out);
    Math ClampMin(x: In, low: Value, out: Out) = clamp(x, Some(low), None, out);
    Math ClampMax(x: In, high: Value, out: Out) = clamp(x, None, Some(high), out);
    Math InplaceClampMax(x: Out, high: Value) = clamp(x, None, Some(high), x);
    Math ClampTensor(x: In, low: Maybe<In>, high: Maybe<In>, out: Out) = clamp(x, low, high, out);
}

/// Where the bounds cross the upper one wins, as in op_kernel/arch35 and PyTorch; the document's formula has it reversed.
pub fn clamp<T: Into<Operand>>(x: Tensor, low: Option<T>, high: Option<T>, out: Tensor) -> Result<Kernel> {
    let (numbers, has_low, has_high) = (ALL.but(&[Bool]), low.is_some(), high.is_some());
    require!(has_low || has_high, "both bounds are null");
    let bound = |bound: Option<T>| bound.map_or(x.into(), Into::into);
    let inputs = [x.typed(numbers)?.into(), bound(low), bound(high)];
    map(inputs, promote(&inputs, ALL)?, out.typed(numbers)?, move |[x, low, high]| {
        let raised = if has_low { x.max(low) } else { x };
        if has_high { raised.min(high) } else { raised }
    })
}
