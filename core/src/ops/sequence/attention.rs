//! Scaled dot-product attention.

use super::fused_attention::{Attention, AttentionBackward, Kept, repeat_heads, weights_of};
use crate::base::{DType, DeviceType, Result, Shape, ensure, named, options};
use crate::dispatch::{autocast, call_many};
use crate::ops::activations::dropout::{Dropout, check_probability};
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::{Tensor, is_grad_enabled};

options! {
    /// The options of [`scaled_dot_product_attention`].
    pub struct AttentionOptions {
        /// Broadcasts to `[..., L, S]`. A bool mask is true where a key takes part; any other is added to the scores.
        attn_mask: Option<Tensor> = None,
        /// The probability of dropping each weight. It applies in evaluation mode too.
        dropout_p: f64 = 0.0,
        /// Whether query `i` sees only the keys up to `i`.
        is_causal: bool = false,
        /// The factor of the scores, if not `1 / sqrt(E)`.
        scale: Option<f64> = None,
        /// Whether key and value may have fewer heads than the query, each shared by a group.
        enable_gqa: bool = false,
    }
}

/// `softmax(query @ key.mT / sqrt(E)) @ value`, from `[..., L, E]`, `[..., S, E]` and `[..., S, V]` to `[..., L, V]`.
///
/// A query whose keys are all masked gives zeros.
///
/// ```
/// use mindtorch::nn::functional::{AttentionOptions, scaled_dot_product_attention};
///
/// let x = mindtorch::randn([2, 4, 10, 8], ())?;
/// let mixed = scaled_dot_product_attention(&x, &x, &x, AttentionOptions::default().is_causal(true))?;
/// assert_eq!(mixed.shape(), [2, 4, 10, 8]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn scaled_dot_product_attention(
    query: &Tensor,
    key: &Tensor,
    value: &Tensor,
    options: AttentionOptions,
) -> Result<Tensor> {
    named("scaled_dot_product_attention", || {
        let operands = [query.autocast_lower()?, key.autocast_lower()?, value.autocast_lower()?];
        let _exact = autocast::suspend();
        attend(operands, options)
    })
}

fn check_operands([query, key, value]: &[Tensor; 3]) -> Result<()> {
    let dtypes @ [of_query, of_key, of_value] = [query.dtype(), key.dtype(), value.dtype()];
    ensure!(
        dtypes == [of_query; 3],
        DType,
        "query, key and value must have one dtype, not {of_query}, {of_key} and {of_value}"
    );
    require_float(of_query)?;
    let fit = [query, key, value].iter().all(|operand| operand.dim() >= 2)
        && query.size(-1)? == key.size(-1)?
        && key.size(-2)? == value.size(-2)?;
    let [query, key, value] = [query, key, value].map(Tensor::shape);
    ensure!(
        fit,
        Shape,
        "query, key and value must be (..., L, E), (..., S, E) and (..., S, V), not {query}, {key} and {value}"
    );
    Ok(())
}

fn check_mask(mask: &Tensor, dtype: DType, scores: &[usize], is_causal: bool) -> Result<()> {
    ensure!(!is_causal, Argument, "attn_mask and is_causal exclude each other; fold the causal mask into attn_mask");
    let (own, shape) = (mask.dtype(), mask.shape());
    let allowed = [DType::Bool, DType::Float32, dtype].contains(&own);
    ensure!(allowed, DType, "attn_mask must be bool, float32 or of the query's dtype {dtype}, not {own}");
    ensure!(
        shape.expands_to(scores),
        Shape,
        "attn_mask {shape} does not broadcast to the scores {}",
        Shape::from(scores)
    );
    Ok(())
}

/// `operand`, broadcast to the `batch` dimensions and with those merged into one before its last three.
fn four_dims(operand: &Tensor, batch: &[usize], heads: usize) -> Result<Tensor> {
    let matrix = [operand.size(-2)?, operand.size(-1)?];
    let wanted = [batch.iter().product(), heads, matrix[0], matrix[1]];
    if operand.shape() == wanted {
        return Ok(operand.clone());
    }
    operand.expand(&[batch, &[heads], &matrix].concat()[..])?.reshape(wanted)
}

/// A mask with four dimensions, of which those that it does not vary along keep size 1.
fn four_dim_mask(mask: &Tensor, batch: &[usize]) -> Result<Tensor> {
    let mut sizes = vec![1; batch.len() + 3 - mask.dim()];
    sizes.extend(mask.shape().iter());
    let (own_batch, rest) = sizes.split_at(batch.len());
    match own_batch.iter().all(|&size| size == 1) {
        true => mask.reshape([1, rest[0], rest[1], rest[2]]),
        false => four_dims(mask, batch, rest[0]),
    }
}

fn attend(operands: [Tensor; 3], options: AttentionOptions) -> Result<Tensor> {
    check_operands(&operands)?;
    check_probability(options.dropout_p)?;
    let [query, mut key, mut value] = operands;
    let (dtype, mask) = (query.dtype(), options.attn_mask.as_ref());
    let mut leading = [&query, &key, &value].map(|operand| operand.shape()[..operand.dim() - 2].to_vec());
    let is_on_card = query.device().device_type() == DeviceType::Npu;
    // On the CPU a seed gives PyTorch's mask, which is drawn over all the weights.
    let drops_apart = options.dropout_p == 1.0 || (options.dropout_p > 0.0 && !is_on_card);
    let mut shared_heads = None;
    if options.enable_gqa {
        let [heads, of_key, of_value] = [query.size(-3)?, key.size(-3)?, value.size(-3)?];
        let divide = heads.is_multiple_of(of_key) && heads.is_multiple_of(of_value);
        ensure!(divide, Shape, "the heads of key and value, {of_key} and {of_value}, must divide the query's {heads}");
        leading.iter_mut().filter_map(|sizes| sizes.last_mut()).for_each(|own| *own = heads);
        if of_key == of_value && !drops_apart && [&query, &key, &value].iter().all(|x| x.numel() > 0) {
            shared_heads = Some(of_key);
        } else {
            (key, value) = (repeat_heads(&key, heads)?, repeat_heads(&value, heads)?);
        }
    }
    let [of_query, of_key, of_value] = leading.map(|sizes| Shape::from(&sizes[..]));
    let of_scores = of_query.broadcast(&of_key)?;
    let leading = of_scores.broadcast(&of_value)?;
    let (queries, keys) = (query.size(-2)?, key.size(-2)?);
    if let Some(mask) = mask {
        check_mask(mask, dtype, &[&of_scores[..], &[queries, keys]].concat(), options.is_causal)?;
    }
    let scale = options.scale.unwrap_or((query.size(-1)? as f64).sqrt().recip());
    let is_recorded = is_grad_enabled() && [&query, &key, &value].into_iter().chain(mask).any(Tensor::requires_grad);
    let kept = match (is_on_card, is_recorded) {
        (false, _) => Kept::Once,
        (true, true) => Kept::Repeated,
        (true, false) => Kept::Not,
    };
    let mut op = Attention { scale, causal: options.is_causal, dropout: None, kept };

    if drops_apart || [&query, &key, &value].iter().any(|operand| operand.numel() == 0) {
        let widen = |operand: &Tensor| operand.to_dtype(dtype.widened());
        let weights = weights_of(&op.scores(&widen(&query)?, &widen(&key)?, mask)?, mask.is_some())?;
        return weights.dropout(options.dropout_p, true)?.matmul(&widen(&value)?)?.to_dtype(dtype);
    }
    let (&heads, batch) = leading.split_last().unwrap_or((&1, &[]));
    let shared_heads = shared_heads.unwrap_or(heads);
    let mut inputs = vec![
        four_dims(&query, batch, heads)?,
        four_dims(&key, batch, shared_heads)?,
        four_dims(&value, batch, shared_heads)?,
    ];
    inputs.extend(mask.map(|mask| four_dim_mask(mask, batch)).transpose()?);
    if options.dropout_p > 0.0 {
        let (dropout, seed) = Dropout::draw(options.dropout_p)?;
        op.dropout = Some(dropout);
        inputs.extend(seed);
    }
    let [result, _, _] = call_many(&op, &inputs.iter().collect::<Vec<_>>())?;
    if leading.len() == 2 {
        return Ok(result);
    }
    result.contiguous()?.view(&[&leading[..], &[queries, value.size(-1)?]].concat()[..])
}

family! {
    ops: [Attention = "scaled_dot_product_attention", AttentionBackward = "scaled_dot_product_attention_backward"];

    /// `softmax(query @ key.mT / sqrt(E) + attn_mask) @ value`. A bool mask is True where a key takes part.
    /// >>> let x = torch.randn(2, 4, 10, 8); F.scaled_dot_product_attention(x, x, x, is_causal=True).shape
    [F] fn scaled_dot_product_attention(
        query: Tensor, key: Tensor, value: Tensor, attn_mask: Option<Tensor> = None, dropout_p: f64 = 0.0,
        is_causal: bool = false; scale: Option<f64> = None, enable_gqa: bool = false,
    ) => {
        let options = AttentionOptions { attn_mask, dropout_p, is_causal, scale, enable_gqa };
        scaled_dot_product_attention(&query, &key, &value, options)
    };
}
