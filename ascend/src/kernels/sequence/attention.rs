//! Flash attention. An added mask decomposes: CANN adds it before scaling, and does not document infinities in it.

use std::ffi::CStr;

use mindtorch::DType::{Bool, Float32};
use mindtorch::Shape;
use mindtorch::internal::Layout;
use mindtorch::internal::ops::{Attention, AttentionBackward};

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};
use crate::runtime::Card;

const LAYOUT: &CStr = c"BNSD";
const NO_PREFIX: Option<&[i64]> = Some(&[]);
/// The operator repeats each statistic this often.
const COPIES: usize = 8;
/// The greatest depth that torch_npu gives the operator.
const DEEPEST: usize = 512;
/// A band that excludes nothing.
const WHOLE: i64 = i32::MAX as i64;
/// The sparse mode in which a mask, if there is one, is complete.
const PLAIN: i64 = 0;
/// The sparse mode that skips the blocks above the diagonal, and takes the rest from the card's causal mask.
const CAUSAL: i64 = 2;
/// The `innerPrecise` that gives 0 for a query without keys.
const ALLOW_BLIND_ROWS: i64 = 2;

pub(super) fn register() {
    kernel(|op: &Attention, on, inputs, [out, peaks, sums]| {
        let attention = Arguments::new(on, op, inputs)?;
        let repeated = [on.scratch(repeated_shape(peaks), Float32)?, on.scratch(repeated_shape(sums), Float32)?];
        on.writing(out, out.dtype, &[], |out| decline_rejected(attention.forward(on, &repeated, out)))?;
        on.copy(peaks, &repeated[0].selected(3, 0))?;
        on.copy(sums, &repeated[1].selected(3, 0))
    });
    kernel(|AttentionBackward(op): &AttentionBackward, on, inputs, outputs: [&View; 3]| {
        let attention = Arguments::new(on, op, &inputs[4..])?;
        let repeated =
            |statistic: &View| on.duplicate(&statistic.unsqueezed(3).expanded(&repeated_shape(statistic))?, Float32);
        let statistics = [repeated(&inputs[2])?, repeated(&inputs[3])?];
        on.writing_all(outputs.map(|out| (out, out.dtype)), |gradients| {
            decline_rejected(attention.backward(on, &inputs[0], &inputs[1], &statistics, gradients))
        })
    });
}

fn repeated_shape(statistic: &View) -> Shape {
    statistic.shape().iter().copied().chain([COPIES]).collect()
}

/// What both operators are told.
struct Arguments<'a> {
    /// Query, key and value.
    operands: [&'a View; 3],
    /// True where a key is left out, which is the opposite of PyTorch's.
    mask: Option<View>,
    /// What torch_npu passes for the tensors that the operators reserve.
    unused: View,
    scale: f64,
    /// How far beyond its own position a query sees.
    ahead: i64,
    heads: i64,
    precise: i64,
    sparse: i64,
}

impl<'a> Arguments<'a> {
    fn new(on: &Launcher, op: &Attention, inputs: &'a [View]) -> Result<Self> {
        let operands @ [query, key, _] = [0, 1, 2].map(|position| &inputs[position]);
        on.require_transformer_kernels()?;
        on.require_layer_input(query)?;
        // torch_npu keeps these depths from the operator too.
        let is_ragged = query.dtype == Float32 && operands.iter().any(|operand| !operand.size(3).is_multiple_of(4));
        if is_ragged || query.size(3) > DEEPEST {
            return Err(Error::NotApplicable);
        }
        let (unused, heads) = (on.scratch([0], query.dtype)?, query.size(1) as i64);
        let plain =
            Self { operands, mask: None, unused, scale: op.scale, ahead: WHOLE, heads, precise: 0, sparse: PLAIN };
        match inputs.get(3) {
            None if op.causal => Ok(Self { mask: Some(causal_mask(&on.card)?), ahead: 0, sparse: CAUSAL, ..plain }),
            None => Ok(plain),
            Some(kept) if kept.dtype == Bool => {
                // Only the heads, or the heads and the batch, may be broadcast.
                let batch = if kept.size(1) > 1 { query.size(0) } else { kept.size(0) };
                let left_out = on.scratch([batch, kept.size(1), query.size(2), key.size(2)], Bool)?;
                aclnnBitwiseNot(on, &kept.expanded(left_out.shape())?, &left_out)?;
                Ok(Self { mask: Some(left_out), precise: ALLOW_BLIND_ROWS, ..plain })
            }
            Some(_) => Err(Error::NotApplicable),
        }
    }

    #[rustfmt::skip] // The lines are those of the binding.
    fn forward(&self, on: &Launcher, [peaks, sums]: &[View; 2], out: &View) -> Result<()> {
        let Self { operands: [query, key, value], scale, ahead, heads, precise, sparse, .. } = *self;
        aclnnFlashAttentionScore(
            on, query, key, value, None, None, None, self.mask.as_ref(),
            NO_PREFIX, scale, 1.0, WHOLE, ahead, heads, LAYOUT, precise,
            sparse, peaks, sums, Some(&self.unused), out,
        )
    }

    #[rustfmt::skip] // As above.
    fn backward(&self, on: &Launcher, grad: &View, output: &View, statistics: &[View; 2], to: [&View; 3]) -> Result<()> {
        let Self { operands: [query, key, value], scale, ahead, heads, precise, sparse, .. } = *self;
        let ([peaks, sums], [of_query, of_key, of_value], unused) = (statistics, to, Some(&self.unused));
        aclnnFlashAttentionScoreGrad(
            on, query, key, value, grad, None, None, None,
            self.mask.as_ref(), peaks, sums, unused, output, NO_PREFIX, scale,
            1.0, WHOLE, ahead, heads, LAYOUT, precise, sparse,
            of_query, of_key, of_value, unused,
        )
    }
}

fn causal_mask(card: &Card) -> Result<View> {
    let layout = Layout::contiguous([Card::CAUSAL_MASK_SIDE; 2].into());
    Ok(View::new(card.causal_mask()?, layout.numel(), Bool, layout))
}
