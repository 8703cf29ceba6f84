//! The attention of every architecture, between its projections.

use mindtorch::nn::functional::{AttentionOptions, scaled_dot_product_attention};
use mindtorch::nn::{Dropout, Field, Linear};
use mindtorch::{Result, Tensor};

use super::Context;

/// From `[batch, length, heads * width]` to `[batch, length, heads, width]`.
pub(crate) fn split_heads(projected: &Tensor, width: usize) -> Result<Tensor> {
    projected.unflatten(-1, [-1, width as i64])
}

/// How one layer attends.
#[derive(Default)]
pub(crate) struct Attend {
    /// Its place in the cache.
    pub layer: usize,
    /// The factor of the scores, if not `1 / sqrt(width)`.
    pub scale: Option<f64>,
    /// How many keys a query sees at most, its own included.
    pub window: Option<usize>,
    pub dropout: f64,
}

impl Attend {
    /// Plain attention, with dropout while training.
    pub fn new(dropout: f64, training: bool) -> Self {
        Self { dropout: if training { dropout } else { 0.0 }, ..Self::default() }
    }

    /// Plain attention, with the dropout of a layer that is never called itself.
    pub fn like(dropout: &Dropout) -> Result<Self> {
        Ok(Self::new(f64::load(dropout, "p")?, dropout.training()))
    }

    /// Projects `hidden` to query, key and value, with heads of this width, and attends.
    pub fn project(&self, context: &Context, hidden: &Tensor, layers: [&Linear; 3], width: usize) -> Result<Tensor> {
        let [query, key, value] = layers.map(|layer| split_heads(&layer.forward(hidden)?, width));
        self.run(context, [query?, key?, value?])
    }

    /// From operands that [`split_heads`] gave, to `[batch, length, heads * width]`.
    pub fn run(&self, context: &Context, [query, key, value]: [Tensor; 3]) -> Result<Tensor> {
        let (query, mut seen) = (query.transpose(1, 2)?, [key.transpose(1, 2)?, value.transpose(1, 2)?]);
        if let Some(cache) = &context.cache {
            let first = context.first_key(self.window);
            let near = |all: &Tensor| all.narrow(2, first as i64, context.start + context.length - first);
            let [key, value] = cache.update(self.layer, seen)?;
            seen = if context.fixed.is_some() { [key, value] } else { [near(&key)?, near(&value)?] };
        }
        let (mask, is_causal) = context.mask(self.window, query.device())?;
        let options = AttentionOptions::default().attn_mask(mask).is_causal(is_causal).enable_gqa(true);
        let options = options.scale(self.scale).dropout_p(self.dropout);
        scaled_dot_product_attention(&query, &seen[0], &seen[1], options)?.transpose(1, 2)?.flatten(2, 3)
    }
}
