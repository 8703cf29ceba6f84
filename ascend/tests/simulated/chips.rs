//! Where a chip's operators lack a kernel, have a limit, or mean something else.

use cann_sim::{Chip, Simulator, control};
use mindtorch::DType::{BFloat16, Float16, Float32, Int32};
use mindtorch::internal::Tolerance;
use mindtorch::nn::functional as F;
use mindtorch::{Device, Result, Tensor, nn, optim, tensor};

use crate::{NPU, assert_exact, assert_refused, calls, ramp, simulate, warnings};

#[track_caller]
fn assert_like_the_cpu(share: f64, compute: impl Fn(Device) -> Result<Tensor>) -> Result<()> {
    Tolerance::relative(share, share).assert_agree(&compute(NPU)?.to_vec()?, &compute(Device::CPU)?.to_vec()?);
    assert_eq!(warnings(), [""; 0]);
    Ok(())
}

#[test]
fn a_910a_takes_an_adamw_step_through_attention_and_a_half_rms_norm() {
    simulate(Simulator::new().chip(Chip::Ascend910A), || {
        assert_like_the_cpu(4e-3, |device| {
            let x = ramp([1, 2, 3, 4], Float32)?.div(4)?.to(device)?.requires_grad_(true)?;
            let optimizer = optim::AdamW::default().lr(0.1).build(vec![x.clone()])?;
            let attended = F::scaled_dot_product_attention(&x, &x, &x, Default::default())?;
            let norm = nn::RMSNorm::new(4)?;
            norm.to(device)?;
            norm.to(Float16)?;
            let normed = norm.forward(&attended.to(Float16)?)?.to(Float32)?;
            normed.sum()?.add(x.sum()?.mul(50)?)?.backward()?;
            optimizer.step()?;
            mindtorch::cat(&[normed.detach(), x.detach()], 0)
        })
    });
}

#[test]
fn the_codes_of_a_missing_kernel_decline_in_the_first_phase_only() {
    simulate(Simulator::new(), || {
        for code in ["561103", "161001", "361001"] {
            control::set_faults(&format!("aclnnMeanGetWorkspaceSize={code},aclnnExpGetWorkspaceSize={code}"));
            assert_exact([ramp([2, 4], Float32)?], |[x]| x.mean());
            assert_refused(ramp([2], Float32)?.to(NPU)?.exp(), &["FALLBACK", code, "injected failure"]);
            control::set_faults(&format!("aclnnMean={code}"));
            assert_refused(ramp([2], Float32)?.to(NPU)?.mean(), &["aclnnMean failed", code]);
        }
        Ok(())
    });
}

#[test]
fn a_910a_sorts_float32_exactly() {
    simulate(Simulator::new().chip(Chip::Ascend910A), || {
        let (nan, infinity) = (f32::NAN, f32::INFINITY);
        let values = [1.0002, -nan, 1.0001, 0.0, 1e30, -1e-30, -0.0, -7e4, infinity, -8e4, nan, -infinity, 1e-40];
        for descending in [false, true] {
            assert_exact([tensor(values)?], |[x]| Ok(x.sort(0, descending)?.0));
            assert_exact([tensor(values)?], |[x]| Ok(x.sort(0, descending)?.1));
        }
        assert_exact([ramp([3, 4], Int32)?], |[x]| Ok(x.sort(0, false)?.0));
        Ok(())
    });
}

#[test]
fn a_950_keeps_batch_norms_running_variance_and_drops_out_bfloat16() {
    simulate(Simulator::new().chip(Chip::Ascend950), || {
        assert_like_the_cpu(1e-5, |device| {
            let (norm, x) = (nn::BatchNorm1d::new(3)?, ramp([4, 3], Float32)?.to(device)?);
            norm.to(device)?;
            norm.forward(&x)?;
            Ok(norm.eval().forward(&x)?.detach())
        })?;
        let dropped = mindtorch::ones([64], BFloat16)?.to(NPU)?.dropout(0.5, true)?.to_vec::<f32>()?;
        assert!(dropped.contains(&0.0) && dropped.contains(&2.0) && calls("aclnnDropout") == 1, "{dropped:?}");
        Ok(())
    });
}

#[test]
fn layers_beyond_a_kernels_limits_decompose() {
    simulate(Simulator::new(), || {
        assert_exact([ramp([1, 2, 520], Float32)?, ramp([2, 2, 2], Float32)?], |[x, weight]| {
            F::conv1d(x, weight, None, F::ConvOptions::default().dilation(512))
        });
        assert_like_the_cpu(1e-4, |device| {
            let x = ramp([1, 8001], Float32)?.to(device)?.requires_grad_(true)?;
            F::group_norm(&x, 1, Default::default())?.relu()?.sum()?.backward()?;
            Ok(x.grad().unwrap())
        })
    });
}

#[test]
fn the_single_op_engine_multiplies_float32_as_float32_on_a_910b() {
    simulate(Simulator::new().env("MINDTORCH_NPU_ENGINE", "aclop"), || {
        assert_exact([tensor([[1.0001_f32]])?, tensor([[2.0_f32]])?], |[a, b]| a.mm(b));
        Ok(())
    });
}
