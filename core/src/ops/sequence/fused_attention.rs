//! The ops behind attention, which never hold all scores at once.

use smallvec::smallvec;

use crate::base::{DType, Device, Layout, Result, Shape};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call_many};
use crate::ops::activations::dropout::Dropout;
use crate::ops::pointwise::select::choose;
use crate::ops::{TensorOptions, arange};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// `softmax(scale * query @ key.mT + mask) @ value`
///
/// The inputs are the query `[B, H, L, E]`, key `[B, G, S, E]` and value `[B, G, S, V]`, of one floating-point dtype
/// and none empty, where `G` divides `H`. An optional mask has four dimensions that broadcast to `[B, H, L, S]`. It is
/// bool, and true where a key takes part, or else floating point and added.
///
/// The outputs are the result `[B, H, L, V]`, which is 0 for a query that is masked throughout, and two statistics
/// `[B, H, L]` in the widened dtype: each query's highest score, and its sum of `exp(score - highest)`. For a query that
/// is masked throughout they are the lowest and the highest finite float32.
#[derive(Clone, Copy)]
pub struct Attention {
    /// The factor of the scores.
    pub scale: f64,
    /// Whether query `i` sees only the keys up to `i`. There is no mask then.
    pub causal: bool,
    /// Of the weights `[B, H, L, S]` in float32, on a card. Its seed, if that is fed, is the last input.
    pub dropout: Option<Dropout>,
    /// The form of the two statistics.
    pub kept: Kept,
}

/// How [`Attention`] gives its statistics. The CPU's kernels know only the first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kept {
    /// `[B, H, L]`
    Once,
    /// `[B, H, L, 8]`, each eight times over, as CANN's operators write and read them.
    Repeated,
    /// Empty, since no gradient will be asked for.
    Not,
}

/// The gradients of query, key and value, each laid out as that input is.
///
/// The inputs are the result's gradient, the three outputs of [`Attention`], and then its inputs.
#[derive(Clone)]
pub struct AttentionBackward(pub Attention);

/// The position of the mask among the inputs of [`Attention`].
const MASK: usize = 3;

impl Attention {
    /// What CANN's operators write and expect, so that either pass can run on them while the other decomposes.
    pub(crate) const BLIND_STATISTICS: [f64; 2] = [f32::MIN as f64, f32::MAX as f64];

    /// How often [`Kept::Repeated`] has each statistic.
    pub const COPIES: usize = 8;

    /// The mask among the op's inputs.
    pub fn mask<'a, T>(&self, inputs: &'a [T]) -> Option<&'a T> {
        inputs[..inputs.len() - usize::from(self.dropout.is_some_and(|dropout| dropout.is_fed))].get(MASK)
    }

    fn dropped(&self, weights: &Tensor, inputs: &[&Tensor]) -> Result<Tensor> {
        self.dropout.map_or_else(|| Ok(weights.clone()), |dropout| dropout.apply(weights, inputs))
    }

    fn statistic_shape(&self, query: &[usize]) -> Shape {
        match self.kept {
            Kept::Once => query[..3].into(),
            Kept::Repeated => [query[0], query[1], query[2], Self::COPIES].into(),
            Kept::Not => [0].into(),
        }
    }

    /// The masked scores, for operands of any rank whose heads broadcast.
    pub(super) fn scores(self, query: &Tensor, key: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
        let scores = query.mul(self.scale)?.matmul(&key.transpose(-2, -1)?)?;
        if self.causal {
            let positions = |dim| arange(0, scores.size(dim)?, 1, TensorOptions::from(scores.device()));
            return scores.masked_fill(&positions(-2)?.unsqueeze(1)?.lt(positions(-1)?)?, f64::NEG_INFINITY);
        }
        match mask {
            None => Ok(scores),
            Some(mask) if mask.dtype() == DType::Bool => choose(mask, &scores, f64::NEG_INFINITY),
            Some(mask) => scores.add(mask.to_dtype(scores.dtype())?),
        }
    }
}

/// Softmax over the keys. Where there is a mask, a query that it leaves no key gets weights of 0.
pub(super) fn weights_of(scores: &Tensor, masked: bool) -> Result<Tensor> {
    if !masked || scores.numel() == 0 {
        return scores.softmax(-1);
    }
    let blind = scores.detach().amax(-1, true)?.eq(f64::NEG_INFINITY)?;
    scores.masked_fill(&blind, 0)?.softmax(-1)?.masked_fill(&blind, 0)
}

/// Repeats each head, along the third dimension from the end, until there are `heads`.
pub(super) fn repeat_heads(shared: &Tensor, heads: usize) -> Result<Tensor> {
    let own = shared.size(-3)?;
    if own == heads {
        return Ok(shared.clone());
    }
    let mut sizes = shared.shape().to_vec();
    sizes.insert(sizes.len() - 2, heads / own);
    shared.unsqueeze(-3)?.expand(&sizes[..])?.flatten(-4, -3)
}

/// Query, key and value in the widened dtype, with as many heads each.
fn widened(inputs: &[&Tensor]) -> Result<[Tensor; 3]> {
    let (dtype, heads) = (inputs[0].dtype().widened(), inputs[0].size(1)?);
    let prepared = |input: usize| repeat_heads(&inputs[input].to_dtype(dtype)?, heads);
    Ok([prepared(0)?, prepared(1)?, prepared(2)?])
}

/// An output whose rows have adjacent elements, and whose heads lie within its positions if those of `model` do.
fn heads_like(model: &TensorData, width: usize, interleaved: bool) -> Output {
    let (shape, strides) = (model.shape(), &model.layout.strides);
    if interleaved && strides[1] < strides[2] {
        let by_position = Layout::contiguous(Shape::from([shape[0], shape[2], shape[1], width]));
        return Output::strided(by_position.permuted(&[0, 2, 1, 3]), model.dtype);
    }
    Output::new([shape[0], shape[1], shape[2], width], model.dtype)
}

impl Op for Attention {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (query, width) = (&inputs[0], inputs[2].shape()[3]);
        Shape::from([query.shape()[0], query.shape()[1], query.shape()[2], width]).check()?;
        let statistic = || Output::new(self.statistic_shape(query.shape()), query.dtype.widened()).constant();
        Ok([heads_like(query, width, width == query.shape()[3]), statistic(), statistic()].into_iter().collect())
    }

    fn uses_cards_generator(&self) -> bool {
        self.dropout.is_some()
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        match needs.input(MASK) {
            true => Derivative::Decomposition,
            false => Derivative::Formula(Saves::INPUTS.output(0).output(1).output(2)),
        }
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let mut inputs = vec![step.grad()?.clone(), step.output(0)?, step.output(1)?, step.output(2)?];
        inputs.extend(step.inputs_from(0)?);
        let grads: [Tensor; 3] = call_many(&AttentionBackward(*self), &inputs.iter().collect::<Vec<_>>())?;
        Ok(grads.into_iter().enumerate().map(|(input, grad)| step.needs(input).then_some(grad)).collect())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let ([query, key, value], mask) = (widened(inputs)?, self.mask(inputs).copied());
        let scores = self.scores(&query, &key, mask)?;
        let weights = self.dropped(&weights_of(&scores, mask.is_some())?, inputs)?;
        let result = weights.matmul(&value)?.to_dtype(inputs[0].dtype())?;
        if self.kept == Kept::Not {
            return Ok(Some(smallvec![result, query.new_zeros(0)?, query.new_zeros(0)?]));
        }
        let scores = scores.detach();
        let peaks = scores.amax(-1, true)?;
        let (blind, [blind_peak, blind_total]) = (peaks.eq(f64::NEG_INFINITY)?, Self::BLIND_STATISTICS);
        let peaks = peaks.masked_fill(&blind, blind_peak)?;
        let totals = scores.sub(&peaks)?.exp()?.sum_dim(-1, true)?.masked_fill(&blind, blind_total)?;
        let shaped = |statistic: Tensor| match self.kept {
            Kept::Repeated => statistic.expand(self.statistic_shape(&query.shape())),
            _ => statistic.squeeze_dim(-1),
        };
        Ok(Some(smallvec![result, shaped(peaks)?, shaped(totals)?]))
    }

    fn node_name(&self) -> String {
        "ScaledDotProductFlashAttentionForCpuBackward0".into()
    }
}

impl Op for AttentionBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(inputs[4..7].iter().map(|input| heads_like(input, input.shape()[3], true)).collect())
    }

    fn uses_cards_generator(&self) -> bool {
        self.0.dropout.is_some()
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (grad, output, inputs) = (inputs[0], inputs[1], &inputs[4..]);
        let ([query, key, value], mask) = (widened(inputs)?, self.0.mask(inputs).copied());
        let grad = grad.to_dtype(query.dtype())?;
        let weights = weights_of(&self.0.scores(&query, &key, mask)?, mask.is_some())?;
        let of_weights = self.0.dropped(&grad.matmul(&value.transpose(-2, -1)?)?, inputs)?;
        // Both have the same sum. A card's kernel takes it from the rounded output, and so must its check on the CPU.
        let checks_a_card = self.0.kept == Kept::Repeated && grad.device() == Device::CPU;
        let terms = if checks_a_card { grad.mul(output)? } else { of_weights.mul(&weights)? };
        let centred = of_weights.sub(terms.sum_dim(-1, true)?)?;
        let of_products = weights.mul(centred)?.mul(self.0.scale)?;
        let grads = [
            of_products.matmul(&key)?,
            of_products.transpose(-2, -1)?.matmul(&query)?,
            self.0.dropped(&weights, inputs)?.transpose(-2, -1)?.matmul(&grad)?,
        ];
        let gathered = |(grad, input): (Tensor, &&Tensor)| {
            let (heads, own) = (grad.size(1)?, input.size(1)?);
            let grad = if own == heads { grad } else { grad.unflatten(1, [own, heads / own])?.sum_dim(2, false)? };
            grad.to_dtype(input.dtype())
        };
        grads.into_iter().zip(inputs).map(gathered).collect::<Result<_>>().map(Some)
    }
}
