//! The arguments that operators get are those that torch_npu gives them.

use cann_sim::Simulator;
use mindtorch::DType::{BFloat16, Float16, Float32, Int32};
use mindtorch::nn::functional::{self as F, AttentionOptions};
use mindtorch::{DType, Ints, Result, Tensor};

use crate::{NPU, ramp, simulate};

/// Runs `body`, and asserts that the first call of each operator has all the parts listed for it.
fn assert_traced(body: impl FnOnce() -> Result<()>, expected: &[(&str, &[&str])]) {
    let folder = tempfile::tempdir().unwrap();
    simulate(Simulator::new().trace(folder.path().join("calls.trace")), || {
        body()?;
        let trace = std::fs::read_to_string(std::env::var("CANN_SIM_TRACE").unwrap()).unwrap();
        for (operator, parts) in expected {
            let call = trace.lines().find(|line| line.starts_with(&format!("{operator}("))).expect(operator);
            assert!(parts.iter().all(|part| call.contains(part)), "{call} should have all of {parts:?}");
        }
        Ok(())
    });
}

fn leaf(shape: impl Into<Ints>, dtype: DType) -> Result<Tensor> {
    ramp(shape, dtype)?.to(NPU)?.requires_grad_(true)
}

#[test]
fn scalars_are_float64_or_int64() {
    let body = || {
        let (halves, whole) = (ramp([2], BFloat16)?.to(NPU)?, ramp([2], Int32)?.to(NPU)?);
        halves.mul(0.25)?.lt(0.1)?;
        whole.eq(3)?;
        halves.fill_(-2).map(drop)
    };
    let expected: &[(_, &[_])] = &[
        ("aclnnMuls", &["=0.25:Float64"]),
        // A comparison is in the tensor's dtype.
        ("aclnnLtScalar", &["=0.10009765625:Float64"]),
        ("aclnnEqScalar", &["=3:Int64"]),
        ("aclnnInplaceFillScalar", &[":Float64"]),
    ];
    assert_traced(body, expected);
}

#[test]
fn causal_attention_is_in_the_mode_that_skips_blocks() {
    let body = || {
        let x = leaf([1, 2, 3, 4], Float16)?;
        F::scaled_dot_product_attention(&x, &x, &x, AttentionOptions::default().is_causal(true))?.sum()?.backward()
    };
    let parts = &[
        "mask=Bool[2048,2048]",
        "prefix=[]",
        "before=2147483647, after=0",
        "precise=0, sparse=2",
        "softmax=Float16[0]",
    ];
    assert_traced(body, &[("aclnnFlashAttentionScore", parts), ("aclnnFlashAttentionScoreGrad", parts)]);
}

#[test]
fn norms_keep_their_shapes() {
    let body = || {
        let (x, weight) = (leaf([2, 4, 3, 5], Float16)?, leaf([5], Float16)?);
        let normed = F::layer_norm(&x, 5, F::NormOptions::default().weight(weight))?;
        F::group_norm(&F::batch_norm(&normed, true, Default::default())?, 2, Default::default())?.sum()?.backward()
    };
    let (half, wide) = ("x=Float16[2,4,3,5]NCHW", "x=Float32[2,4,3,5]NCHW");
    let expected: &[(_, &[_])] = &[
        ("aclnnLayerNorm", &[half, "weight=Float16[5], bias=null", "mean=Float32[2,4,3,1]"]),
        ("aclnnLayerNormBackward", &[half, "grad_weight=Float32[5], grad_bias=null"]),
        ("aclnnBatchNorm", &[half, "momentum=0.1", "variance=Float32[4]"]),
        ("aclnnBatchNormBackward", &[half]),
        ("aclnnGroupNorm", &[wide]),
        ("aclnnGroupNormBackward", &[wide]),
    ];
    assert_traced(body, expected);
}

#[test]
fn a_convolutions_backward_gets_all_three_outputs() {
    let body = || {
        let (x, weight) = (ramp([1, 2, 3, 3], Float32)?.to(NPU)?, leaf([4, 2, 2, 2], Float32)?);
        F::conv2d(&x, &weight, None, Default::default())?.sum()?.backward()
    };
    let parts = &["grad_x=Float32[1,2,3,3]", "grad_weight=Float32[4,2,2,2]", "grad_bias=Float32[4]"];
    assert_traced(body, &[("aclnnConvolutionBackward", parts)]);
}

#[test]
fn indexed_writes_do_not_waive_checks() {
    let body = || {
        let (x, index) = (ramp([3], Float32)?.to(NPU)?, mindtorch::tensor([1_i64])?.to(NPU)?);
        x.index_put_(&[index], &x.new_ones(1)?, true).map(drop)
    };
    assert_traced(body, &[("aclnnIndexPutImpl", &["accumulate=true, unchecked=false"])]);
}

#[test]
fn adamw_counts_its_steps_in_float32() {
    let body = || {
        let x = leaf([3], Float32)?;
        x.sum()?.backward()?;
        mindtorch::optim::AdamW::default().build(vec![x])?.step()
    };
    assert_traced(body, &[("aclnnApplyAdamWV2", &["=Float32[1]"])]);
}
