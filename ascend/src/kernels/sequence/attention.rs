//! Flash attention. An added mask decomposes: CANN adds it before scaling, and does not document infinities in it.

use std::ffi::CStr;

use mindtorch::DType::{Bool, Float32};
use mindtorch::Shape;
use mindtorch::internal::ops::{Attention, AttentionBackward};

use crate::aclnn::*;
use crate::error::{Error, Result};
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, Number, View};

const LAYOUT: &CStr = c"BNSD";
/// The operator repeats each statistic this often.
const COPIES: usize = 8;
/// A band that excludes nothing.
const WHOLE: i64 = i32::MAX as i64;
/// The sparse mode in which the mask is complete.
const FULL_MASK: i64 = 1;
/// The `innerPrecise` that gives 0 for a query without keys.
const ALLOW_BLIND_ROWS: i64 = 2;

pub(super) fn register() {
    kernel(|op: &Attention, on, inputs, [out, peaks, sums]| {
        let Masking { mask, precise, sparse } = Masking::new(on, op, inputs)?;
        let ([query, key, value], heads) = ([0, 1, 2].map(|position| &inputs[position]), out.shape()[1] as i64);
        let repeated = || on.scratch(repeated_shape(peaks), Float32);
        let (all_peaks, all_sums) = (repeated()?, repeated()?);
        on.writing(out, out.dtype, &[], |out| {
            decline_rejected(aclnnFlashAttentionScore(
                on,
                query,
                key,
                value,
                None,
                None,
                None,
                mask.as_ref(),
                None,
                op.scale,
                1.0,
                WHOLE,
                WHOLE,
                heads,
                LAYOUT,
                precise,
                sparse,
                &all_peaks,
                &all_sums,
                None,
                out,
            ))
        })?;
        on.copy(peaks, &all_peaks.selected(3, 0))?;
        on.copy(sums, &all_sums.selected(3, 0))?;
        if precise == ALLOW_BLIND_ROWS { clear_blind_sums(on, peaks, sums) } else { Ok(()) }
    });
    kernel(|AttentionBackward(op): &AttentionBackward, on, inputs, outputs: [&View; 3]| {
        let Masking { mask, precise, sparse } = Masking::new(on, op, &inputs[4..])?;
        let [grad, output, query, key, value] = [0, 1, 4, 5, 6].map(|position| &inputs[position]);
        let repeated =
            |statistic: &View| on.duplicate(&statistic.unsqueezed(3).expanded(&repeated_shape(statistic))?, Float32);
        let (peaks, sums, heads) = (repeated(&inputs[2])?, repeated(&inputs[3])?, query.shape()[1] as i64);
        on.writing_all(outputs.map(|out| (out, out.dtype)), |[of_query, of_key, of_value]| {
            decline_rejected(aclnnFlashAttentionScoreGrad(
                on,
                query,
                key,
                value,
                grad,
                None,
                None,
                None,
                mask.as_ref(),
                &peaks,
                &sums,
                None,
                output,
                None,
                op.scale,
                1.0,
                WHOLE,
                WHOLE,
                heads,
                LAYOUT,
                precise,
                sparse,
                of_query,
                of_key,
                of_value,
                None,
            ))
        })
    });
}

/// CANN does not say what the sum of a query without keys is, and the op promises 0.
fn clear_blind_sums(on: &Launcher, peaks: &View, sums: &View) -> Result<()> {
    let (blind, given) = (on.scratch(peaks.shape().clone(), Bool)?, on.duplicate(sums, Float32)?);
    aclnnEqScalar(on, peaks, Number::new(f64::NEG_INFINITY, Float32), &blind)?;
    aclnnSWhere(on, &blind, &on.full(sums.shape().clone(), 0.0, Float32)?, &given, sums)
}

fn repeated_shape(statistic: &View) -> Shape {
    statistic.shape().iter().copied().chain([COPIES]).collect()
}

struct Masking {
    /// True where a key is left out, which is the opposite of PyTorch's.
    mask: Option<View>,
    precise: i64,
    sparse: i64,
}

impl Masking {
    fn new(on: &Launcher, op: &Attention, inputs: &[View]) -> Result<Self> {
        on.require_transformer_kernels()?;
        on.require_layer_input(&inputs[0])?;
        let (query, keys) = (inputs[0].shape(), inputs[1].shape()[2]);
        let (mask, precise) = match inputs.get(3) {
            None if !op.causal => return Ok(Self { mask: None, precise: 0, sparse: 0 }),
            None => {
                let later = on.scratch([query[2], keys], Bool)?;
                aclnnTriu(on, &on.full(later.shape().clone(), true, Bool)?, 1, &later)?;
                (later, 0)
            }
            Some(kept) if kept.dtype == Bool => {
                // Only the heads, or the heads and the batch, may be broadcast.
                let batch = if kept.shape()[1] > 1 { query[0] } else { kept.shape()[0] };
                let left_out = on.scratch([batch, kept.shape()[1], query[2], keys], Bool)?;
                aclnnBitwiseNot(on, &kept.expanded(left_out.shape())?, &left_out)?;
                (left_out, ALLOW_BLIND_ROWS)
            }
            Some(_) => return Err(Error::NotApplicable),
        };
        Ok(Self { mask: Some(mask), precise, sparse: FULL_MASK })
    }
}
