//! The layers make the calls that torch_npu makes.

use cann_sim::{Chip, Simulator};
use mindtorch::DType::{BFloat16, Float16, Float32};
use mindtorch::nn::functional::{self as F, AttentionOptions, NormOptions, RunningNormOptions};
use mindtorch::{DType, Ints, Result, Tensor, tensor};

use crate::{NPU, assert_differentiates, calls, ramp, simulate};

fn quarters(shape: impl Into<Ints>, dtype: DType) -> Result<Tensor> {
    ramp(shape, dtype)?.div(4)
}

/// How often `run` calls each of `functions`.
fn counted<const N: usize>(functions: [&str; N], run: impl FnOnce() -> Result<()>) -> Result<[u64; N]> {
    let before = functions.map(calls);
    run()?;
    Ok(std::array::from_fn(|which| calls(functions[which]) - before[which]))
}

#[test]
fn dropout_draws_a_mask_and_applies_it_and_backward_drops_the_same() {
    simulate(Simulator::new(), || {
        for dtype in [Float32, Float16, BFloat16] {
            let x = mindtorch::ones([30, 7], dtype)?.to(NPU)?.requires_grad_(true)?;
            let dropped = x.t()?.dropout(0.75, true)?;
            dropped.sum()?.backward()?;
            let factors = dropped.to_vec::<f32>()?;
            assert!((30..75).contains(&factors.iter().filter(|&&factor| factor == 4.0).count()), "{factors:?}");
            assert_eq!(x.grad().unwrap().t()?.to_vec::<f32>()?, factors);
        }
        assert_eq!(["aclnnDropoutGenMaskV2", "aclnnDropoutDoMask", "aclnnDropout"].map(calls), [6, 6, 0]);
        Ok(())
    });
}

#[test]
fn a_convolutions_gradients_take_one_call() {
    simulate(Simulator::new(), || {
        let (x, weight, bias) = (ramp([2, 4, 5, 6], Float32)?, ramp([4, 2, 2, 3], Float32)?, ramp([4], Float32)?);
        let plain = |[x, weight, bias]: [&Tensor; 3]| {
            let [x, weight, bias] = [x, weight, bias].map(|operand| operand.to(x.device()).unwrap());
            F::conv2d(&x, &weight, Some(&bias), F::ConvOptions::default().stride(2).groups(2))
        };
        let all = || [x.clone(), weight.clone(), bias.clone()];
        assert_differentiates(0.0, all(), plain);
        assert_differentiates(0.0, [x.clone()], |[x]| plain([x, &weight, &bias]));
        assert_differentiates(0.0, [weight.clone()], |[weight]| plain([&x.to(weight.device())?, weight, &bias]));
        assert_differentiates(0.0, [bias.clone()], |[bias]| plain([&x.to(bias.device())?, &weight, bias]));
        assert_differentiates(0.0, all(), |[x, weight, bias]| {
            let options = F::ConvTransposeOptions::default().stride(2).output_padding(1).groups(2);
            F::conv_transpose2d(x, weight, Some(bias), options)
        });
        // The sums are the tests' own.
        assert_eq!(["aclnnConvolution", "aclnnConvolutionBackward", "aclnnReduceSum"].map(calls), [5; 3]);
        Ok(())
    });
}

#[test]
fn disabling_the_weights_gradient_avoids_the_backward_operator() {
    simulate(Simulator::new().env("MINDTORCH_NPU_DISABLE", "convolution_weight_grad"), || {
        assert_differentiates(0.0, [ramp([1, 2, 3, 3], Float32)?, ramp([2, 2, 2, 2], Float32)?], |[x, weight]| {
            F::conv2d(x, weight, None, Default::default())
        });
        assert_eq!(calls("aclnnConvolutionBackward"), 0);
        Ok(())
    });
}

#[test]
fn causal_attention_uploads_one_mask_for_all_lengths() {
    simulate(Simulator::new(), || {
        let causal = || AttentionOptions::default().is_causal(true);
        for (queries, keys) in [(5, 5), (1, 3), (6, 2), (2, 2060)] {
            let inputs = [quarters([1, 2, queries, 4], Float32)?, quarters([1, 2, keys, 4], Float32)?];
            assert_differentiates(1e-5, inputs, |[q, k]| F::scaled_dot_product_attention(q, k, k, causal()));
        }
        assert_eq!(["aclnnFlashAttentionScore", "aclnnFlashAttentionScoreGrad"].map(calls), [4, 4]);
        let x = quarters([1, 1, 9, 4], Float32)?.to(NPU)?;
        let again = || F::scaled_dot_product_attention(&x, &x, &x, causal()).map(drop);
        assert_eq!(counted(["aclnnTriu", "aclnnInplaceFillScalar", "aclrtMemcpyAsync"], again)?, [0; 3]);
        Ok(())
    });
}

#[test]
fn float32_attention_of_a_ragged_depth_decomposes() {
    simulate(Simulator::new(), || {
        for (dtype, launches) in [(Float32, 0), (Float16, 1)] {
            let x = quarters([1, 1, 3, 6], dtype)?.to(NPU)?;
            let attend = || F::scaled_dot_product_attention(&x, &x, &x, Default::default()).map(drop);
            assert_eq!(counted(["aclnnFlashAttentionScore"], attend)?, [launches]);
        }
        Ok(())
    });
}

#[test]
fn attention_drops_the_same_weights_in_both_passes() {
    simulate(Simulator::new(), || {
        // With these values the output is the weights, and the values' gradient has their sums.
        let value = mindtorch::eye(8, 8, Float32)?.view([1, 1, 8, 8])?.to(NPU)?.requires_grad_(true)?;
        let x = mindtorch::zeros([1, 1, 8, 8], NPU)?;
        let weights = F::scaled_dot_product_attention(&x, &x, &value, AttentionOptions::default().dropout_p(0.5))?;
        weights.sum()?.backward()?;
        let kept = weights.to_vec::<f32>()?;
        assert!(kept.contains(&0.0) && kept.contains(&0.25) && kept.iter().all(|weight| [0.0, 0.25].contains(weight)));
        let sums: Vec<f32> = (0..8).map(|key| kept.iter().skip(key).step_by(8).sum()).collect();
        assert_eq!(value.grad().unwrap().select(3, 0)?.to_vec::<f32>()?, sums);
        assert_eq!(["aclnnFlashAttentionScore", "aclnnFlashAttentionScoreGrad"].map(calls), [1, 1]);
        Ok(())
    });
}

#[test]
fn one_query_reads_a_cache_where_it_lies() {
    simulate(Simulator::new(), || {
        let [query, cache] = [[2, 4, 1, 16], [2, 2, 9, 16]].map(|shape| quarters(shape, Float16).unwrap());
        let attend = |query: &Tensor, cache: &Tensor| {
            let filled = cache.narrow(2, 0, 5)?;
            F::scaled_dot_product_attention(query, &filled, &filled, AttentionOptions::default().enable_gqa(true))
        };
        let (want, got) = (attend(&query, &cache)?, attend(&query.to(NPU)?, &cache.to(NPU)?)?);
        assert_eq!(["aclnnIncreFlashAttentionV4", "aclnnInplaceCopy"].map(calls), [1, 0]);
        assert!(got.to(mindtorch::Device::CPU)?.sub(want)?.abs()?.max()?.item::<f32>()? < 2e-3);
        Ok(())
    });
}

fn attend_with_a_blind_query() -> Result<()> {
    let mask = tensor([[true, false, true], [false; 3], [true; 3], [false; 3], [false, true, false]])?;
    // The CPU has one way for a few queries, and one for many.
    for queries in [2, 5] {
        let inputs = [quarters([1, 2, queries, 4], Float32)?, quarters([1, 2, 3, 4], Float32)?];
        assert_differentiates(1e-5, inputs, |[query, key]| {
            let mask = mask.narrow(0, 0, queries as _)?.to(query.device())?;
            F::scaled_dot_product_attention(query, key, key, AttentionOptions::default().attn_mask(mask))
        });
    }
    Ok(())
}

#[test]
fn a_blind_query_costs_no_launch_and_passes_the_check_against_the_cpu() {
    simulate(Simulator::new(), || {
        mindtorch_ascend::set_check_against_cpu(true);
        let functions = ["aclnnFlashAttentionScore", "aclnnEqScalar", "aclnnSWhere"];
        assert_eq!(counted(functions, attend_with_a_blind_query)?, [2, 0, 0]);
        Ok(())
    });
}

#[test]
fn a_blind_query_has_no_gradient_after_a_decomposed_forward() {
    simulate(Simulator::new().env("MINDTORCH_NPU_DISABLE", "scaled_dot_product_attention"), || {
        assert_eq!(counted(["aclnnFlashAttentionScoreGrad"], attend_with_a_blind_query)?, [2]);
        Ok(())
    });
}

#[test]
fn half_norms_cast_and_fill_nothing() {
    simulate(Simulator::new(), || {
        for dtype in [Float16, BFloat16] {
            let (x, weight) = (quarters([2, 3, 4, 3], dtype)?.to(NPU)?, quarters([3], dtype)?.to(NPU)?);
            let wide = weight.to(Float32)?;
            let norms = || {
                F::layer_norm(&x, 3, NormOptions::default().weight(weight.clone()).bias(weight.clone()))?;
                F::layer_norm(&x, 3, NormOptions::default())?;
                F::rms_norm(&x, 3, Some(&weight), None)?;
                F::batch_norm(&x, true, RunningNormOptions::default().weight(wide.clone()).bias(wide.clone())).map(drop)
            };
            let functions =
                ["aclnnLayerNorm", "aclnnRmsNorm", "aclnnBatchNorm", "aclnnInplaceCopy", "aclnnInplaceFillScalar"];
            assert_eq!(counted(functions, norms)?, [2, 1, 1, 0, 0]);
        }
        Ok(())
    });
}

#[test]
fn a_910a_has_rms_norm_for_a_weight_of_the_inputs_dtype() {
    simulate(Simulator::new().chip(Chip::Ascend910A), || {
        for dtype in [Float16, Float32] {
            let inputs = [quarters([2, 3, 4], Float16)?, quarters([4], dtype)?];
            assert_differentiates(4e-3, inputs, |[x, weight]| F::rms_norm(x, 4, Some(weight), None));
        }
        assert_eq!(["aclnnRmsNorm", "aclnnRmsNormGrad"].map(calls), [1, 1]);
        Ok(())
    });
}
