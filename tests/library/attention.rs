//! Attention, at sizes that cross the kernels' panels, tiles and blocks.

use mindtorch::nn::functional::{AttentionOptions, scaled_dot_product_attention};
use mindtorch::{DType, Result, Tensor, ones};

use crate::norms_and_losses::{assert_follows, noise};

#[test]
fn attention_follows_its_formula() -> Result<()> {
    for (queries, keys, is_causal) in
        [(70, 70, true), (200, 110, true), (37, 230, true), (131, 131, true), (70, 100, false)]
    {
        let inputs = [noise(&[1, 2, queries, 9])?, noise(&[1, 1, keys, 9])?, noise(&[1, 1, keys, 5])?];
        let options = AttentionOptions::default().is_causal(is_causal).enable_gqa(true);
        let hidden = ones([queries, keys], DType::Bool)?.triu(if is_causal { 1 } else { keys as i64 })?;
        let fused = |x: &[Tensor]| scaled_dot_product_attention(&x[0], &x[1], &x[2], options.clone());
        let formula = |x: &[Tensor]| {
            let scores = x[0].matmul(&x[1].transpose(2, 3)?)?.div(3)?;
            scores.masked_fill(&hidden, f64::NEG_INFINITY)?.softmax(-1)?.matmul(&x[2])
        };
        assert_follows(&inputs, &fused, &formula, 2e-5)?;
    }
    Ok(())
}
