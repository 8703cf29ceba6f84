//! The switches that let float32 be multiplied as HF32.

use cann_sim::Simulator;
use mindtorch::DType::{Float16, Float32};
use mindtorch::nn::functional::{avg_pool2d, conv2d};
use mindtorch::{Result, Tensor, full, ones};
use mindtorch_ascend as npu;

use crate::{NPU, simulate};

/// HF32 lacks its last bit.
const FINE: f32 = 1.0 + 1.0 / 8192.0;

/// Whether a product, a convolution, its two gradients and a pooling keep that bit.
fn exact_ops() -> Result<[bool; 5]> {
    let (x, one) = (full([1, 1, 1, 1], FINE, NPU)?, ones([1, 1, 1, 1], NPU)?);
    let is_exact = |result: Tensor| Ok::<_, mindtorch::Error>(result.item::<f32>()? == FINE);
    let (image, weight) = (x.copy()?.requires_grad_(true)?, x.copy()?.requires_grad_(true)?);
    conv2d(&image, &weight, None, Default::default())?.sum()?.backward()?;
    Ok([
        is_exact(x.view([1, 1])?.matmul(&one.view([1, 1])?)?)?,
        is_exact(conv2d(&x, &one, None, Default::default())?)?,
        is_exact(image.grad().unwrap())?,
        is_exact(weight.grad().unwrap())?,
        is_exact(avg_pool2d(&x, 1, Default::default())?)?,
    ])
}

#[test]
fn each_switch_rounds_its_own_ops_and_both_start_off() {
    simulate(Simulator::new(), || {
        npu::set_check_against_cpu(true);
        assert_eq!(exact_ops()?, [true; 5]);
        npu::set_matmul_allow_hf32(true);
        assert_eq!(exact_ops()?, [false, true, true, true, true]);
        let half = ones([2, 2], Float16)?.to(NPU)?;
        assert_eq!(half.matmul(&half)?.to(Float32)?.to_vec::<f32>()?, [2.0; 4]);
        npu::set_matmul_allow_hf32(false);
        npu::set_conv_allow_hf32(true);
        assert_eq!(exact_ops()?, [true, false, false, false, true]);
        Ok(())
    });
}
