//! Flash attention. An added mask decomposes: CANN adds it before scaling, and does not document infinities in it.

use std::ffi::CStr;

use mindtorch::DType::{BFloat16, Bool, Float16, Float32};
use mindtorch::internal::Layout;
use mindtorch::internal::ops::{Attention, AttentionBackward, Kept};

use crate::aclnn::*;
use crate::error::{Error, OrInstead, Result};
use crate::kernels::activations::dropout::draw_mask;
use crate::kernels::matrix_unit::decline_rejected;
use crate::kernels::registry::kernel;
use crate::launch::{Launcher, View};
use crate::runtime::Card;

const BY_HEAD: &CStr = c"BNSD";
const BY_POSITION: &CStr = c"BSND";
const NO_PREFIX: Option<&[i64]> = Some(&[]);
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
/// The most query heads that the operator for decoding lets share a key's.
const LARGEST_GROUP: usize = 64;

pub(super) fn register() {
    kernel(|op: &Attention, on, inputs, [out, peaks, sums]| {
        decode(on, op, inputs, out).or_instead(|| {
            let attention = Arguments::new(on, op, inputs)?;
            let spare = || on.scratch([out.size(0), out.size(1), out.size(2), Attention::COPIES], Float32);
            let statistics = match op.kept {
                Kept::Repeated => [peaks.clone(), sums.clone()],
                Kept::Not => [spare()?, spare()?],
                Kept::Once => return Err(Error::NotApplicable),
            };
            let out = attention.arranged(out);
            on.writing(&out, out.dtype, &[], |out| decline_rejected(attention.forward(on, &statistics, out)))
        })
    });
    kernel(|AttentionBackward(op): &AttentionBackward, on, inputs, outputs: [&View; 3]| {
        if op.kept != Kept::Repeated {
            return Err(Error::NotApplicable);
        }
        let attention = Arguments::new(on, op, &inputs[4..])?;
        let [grad, output] = [0, 1].map(|position| attention.arranged(&inputs[position]));
        let outputs = outputs.map(|out| attention.arranged(out));
        on.writing_all(outputs.each_ref().map(|out| (out, out.dtype)), |gradients| {
            decline_rejected(attention.backward(on, &grad, &output, [&inputs[2], &inputs[3]], gradients))
        })
    });
}

/// One query for each head, with the operator that reads the filled part of a cache where it lies.
fn decode(on: &Launcher, op: &Attention, inputs: &[View], out: &View) -> Result<()> {
    let [query, key, value] = inputs else { return Err(Error::NotApplicable) };
    let ([batch, heads, queries, depth], shared) = ([0, 1, 2, 3].map(|dim| query.size(dim)), key.size(1));
    let is_plain = op.kept == Kept::Not && !op.causal && op.dropout.is_none() && on.card.chip.transformer_kernels;
    let fits = queries == 1 && batch <= 65536 && heads <= 256 && heads / shared <= LARGEST_GROUP;
    let is_usual = matches!(query.dtype, Float16 | BFloat16) && depth <= DEEPEST && depth.is_multiple_of(16);
    if !(is_plain && fits && is_usual && query.is_contiguous() && key.layout == value.layout && key.size(3) == depth) {
        return Err(Error::NotApplicable);
    }
    let length = key.size(2);
    let stride = [1, 0].into_iter().find(|&dim| key.size(dim) > 1).map(|dim| key.layout.strides[dim]);
    let room = stride.map_or(length, |stride| length.max(stride / depth));
    let whole = Layout::contiguous([batch, shared, room, depth].into()).at(key.layout.offset);
    let [keys, values] = [key, value].map(|cached| [cached.with(whole.clone())]);
    let is_inside = keys[0].allocation().is_ok() && values[0].allocation().is_ok();
    if !is_inside || !whole.sliced(2, 0, length, 1).steps_like(&key.layout) {
        return Err(Error::NotApplicable);
    }
    let (lengths, heads, shared) = (vec![length as i64; batch], heads as i64, shared as i64);
    #[rustfmt::skip] // The lines are those of the binding.
    let outcome = aclnnIncreFlashAttentionV4(
        on, query, &keys, &values, None, None, Some(&lengths),
        None, None, None, None, None,
        None, None, None, None,
        heads, op.scale, BY_HEAD, shared, 0, 0, out,
    );
    decline_rejected(outcome)
}

/// What both operators are told.
struct Arguments {
    /// Query, key and value, in the order of `layout`.
    operands: [View; 3],
    layout: &'static CStr,
    /// True where a key is left out, which is the opposite of PyTorch's.
    mask: Option<View>,
    /// Dropout's mask, and the share of the weights that it keeps.
    dropout: Option<View>,
    keep: f64,
    /// What torch_npu passes for the tensors that the operators reserve.
    unused: View,
    scale: f64,
    /// How far beyond its own position a query sees.
    ahead: i64,
    heads: i64,
    precise: i64,
    sparse: i64,
}

fn by_position(view: &View) -> View {
    view.permuted(&[0, 2, 1, 3])
}

impl Arguments {
    fn new(on: &Launcher, op: &Attention, inputs: &[View]) -> Result<Self> {
        let given @ [query, key, _] = [0, 1, 2].map(|position| &inputs[position]);
        on.require_transformer_kernels()?;
        on.require_layer_input(query)?;
        // torch_npu keeps these depths from the operator too, and gives a 950 a seed where the others get a mask.
        let is_ragged = query.dtype == Float32 && given.iter().any(|operand| !operand.size(3).is_multiple_of(4));
        let lacks_dropout = op.dropout.is_some() && on.card.chip.may_be_like_a_950();
        let adds_mask = op.mask(inputs).is_some_and(|mask| mask.dtype != Bool);
        if is_ragged || query.size(3) > DEEPEST || lacks_dropout || adds_mask {
            return Err(Error::NotApplicable);
        }
        // Heads that were cut from a projection lie within their positions, and need no copy in that layout.
        let gapless = |arrange: fn(&View) -> View| given.into_iter().filter(|x| arrange(x).is_contiguous()).count();
        let (operands, layout) = match gapless(by_position) > gapless(View::clone) {
            true => (given.map(by_position), BY_POSITION),
            false => (given.map(View::clone), BY_HEAD),
        };
        let (unused, heads) = (on.scratch([0], query.dtype)?, query.size(1) as i64);
        let weights = [query.size(0) * query.size(1) * query.size(2) * key.size(2)];
        let dropout = op.dropout.map(|dropout| draw_mask(on, &dropout, inputs, &weights, Float32)).transpose()?;
        let (keep, scale) = (1.0 - op.dropout.map_or(0.0, |dropout| dropout.p), op.scale);
        let plain = Self {
            operands,
            layout,
            mask: None,
            dropout,
            keep,
            unused,
            scale,
            ahead: WHOLE,
            heads,
            precise: 0,
            sparse: PLAIN,
        };
        match op.mask(inputs) {
            None if op.causal => Ok(Self { mask: Some(causal_mask(&on.card)?), ahead: 0, sparse: CAUSAL, ..plain }),
            None => Ok(plain),
            Some(kept) => {
                // Only the heads, or the heads and the batch, may be broadcast.
                let batch = if kept.size(1) > 1 { query.size(0) } else { kept.size(0) };
                let left_out = on.scratch([batch, kept.size(1), query.size(2), key.size(2)], Bool)?;
                aclnnBitwiseNot(on, &kept.expanded(left_out.shape())?, &left_out)?;
                Ok(Self { mask: Some(left_out), precise: ALLOW_BLIND_ROWS, ..plain })
            }
        }
    }

    /// A tensor of `[batch, heads, positions, depth]` in the order of the layout.
    fn arranged(&self, view: &View) -> View {
        if self.layout == BY_POSITION { by_position(view) } else { view.clone() }
    }

    #[rustfmt::skip] // The lines are those of the binding.
    fn forward(&self, on: &Launcher, [peaks, sums]: &[View; 2], out: &View) -> Result<()> {
        let Self { layout, keep, scale, ahead, heads, precise, sparse, .. } = *self;
        let [query, key, value] = &self.operands;
        aclnnFlashAttentionScore(
            on, query, key, value, None, self.dropout.as_ref(), None, self.mask.as_ref(),
            NO_PREFIX, scale, keep, WHOLE, ahead, heads, layout, precise,
            sparse, peaks, sums, Some(&self.unused), out,
        )
    }

    #[rustfmt::skip] // As above.
    fn backward(&self, on: &Launcher, grad: &View, output: &View, statistics: [&View; 2], to: [&View; 3]) -> Result<()> {
        let Self { layout, keep, scale, ahead, heads, precise, sparse, .. } = *self;
        let ([query, key, value], [peaks, sums], unused) = (&self.operands, statistics, Some(&self.unused));
        aclnnFlashAttentionScoreGrad(
            on, query, key, value, grad, None, self.dropout.as_ref(), None,
            self.mask.as_ref(), peaks, sums, unused, output, NO_PREFIX, scale,
            keep, WHOLE, ahead, heads, layout, precise, sparse,
            to[0], to[1], to[2], unused,
        )
    }
}

fn causal_mask(card: &Card) -> Result<View> {
    let layout = Layout::contiguous([Card::CAUSAL_MASK_SIDE; 2].into());
    Ok(View::new(card.causal_mask()?, layout.numel(), Bool, layout))
}
