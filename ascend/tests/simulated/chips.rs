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
        assert!(dropped.contains(&0.0) && dropped.contains(&2.0) && calls("aclnnDropoutDoMask") == 1, "{dropped:?}");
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

#[test]
fn a_310b_selects_exactly_without_its_where() {
    simulate(Simulator::new().chip(Chip::Ascend310B), || {
        let mask = || tensor([[true], [false]]);
        let (a, b) = ([f32::NAN, f32::INFINITY, -0.0, 1e-40], [1.0001, f32::NEG_INFINITY, f32::NAN, -3e38]);
        let on_card = mindtorch::choose(&mask()?.to(NPU)?, tensor(a)?.to(NPU)?, tensor(b)?.to(NPU)?)?;
        let bits = |values: Vec<f32>| values.into_iter().map(f32::to_bits).collect::<Vec<_>>();
        assert_eq!(bits(on_card.to_vec()?), bits([a, b].concat()));
        assert_exact([mask()?, tensor([i64::MAX, i64::MIN])?], |[mask, x]| mindtorch::choose(mask, x, BIG));
        assert_eq!((calls("aclnnSWhereGetWorkspaceSize"), warnings().len()), (0, 0));
        Ok(())
    });
}

/// It and its neighbours are one float32, and one float64.
const BIG: i64 = (1 << 55) + 1;

#[test]
fn a_310b_orders_and_divides_int64_exactly() {
    simulate(Simulator::new().chip(Chip::Ascend310B), || {
        let pair = || [tensor([BIG, BIG + 1, -BIG, i64::MIN]).unwrap(), tensor([[BIG], [i64::MAX], [-7]]).unwrap()];
        assert_exact(pair(), |[a, b]| mindtorch::stack(&[a.lt(b)?, a.le(b)?, a.gt(b)?, a.ge(b)?], 0));
        assert_exact(pair(), |[a, _]| mindtorch::stack(&[a.lt(BIG)?, a.le(BIG)?, a.gt(BIG)?, a.ge(BIG)?], 0));
        assert_exact(pair(), |[a, b]| mindtorch::stack(&[a.remainder(b)?, a.trunc_divide(b)?], 0));
        assert_exact(pair(), |[a, _]| a.sign());
        let (a, b) = (tensor([1e30_f32, -1e10, 6.0, -1e-30])?, tensor([[3.0_f32], [-0.7], [f32::INFINITY]])?);
        assert_exact([a, b], |[a, b]| a.remainder(b));
        Ok(())
    });
}

fn finds_int64_extremes_exactly(chip: Chip) {
    simulate(Simulator::new().chip(chip), || {
        let values = || [tensor([[BIG, BIG + 1, BIG - 1, BIG + 1], [-BIG, -BIG - 1, -BIG - 1, 1 - BIG]]).unwrap()];
        assert_exact(values(), |[x]| mindtorch::stack(&<[_; 2]>::from(x.max_dim(1, false)?), 0));
        assert_exact(values(), |[x]| mindtorch::stack(&<[_; 2]>::from(x.min_dim(1, false)?), 0));
        assert_exact([tensor([1_i32 << 24, (1 << 24) + 1])?], |[x]| x.argmax(None, false));
        Ok(())
    });
}

#[test]
fn a_310p_finds_int64_extremes_exactly() {
    finds_int64_extremes_exactly(Chip::Ascend310P);
}

#[test]
fn a_310b_finds_int64_extremes_exactly() {
    finds_int64_extremes_exactly(Chip::Ascend310B);
}

#[test]
fn a_310p_decomposes_only_the_layers_beyond_its_limits() {
    simulate(Simulator::new().chip(Chip::Ascend310P), || {
        for (length, launches) in [(4097, 0), (4096, 1)] {
            assert_exact([ramp([1, 1, length], Float32)?, ramp([1, 1, 2], Float32)?], |[x, weight]| {
                F::conv1d(x, weight, None, F::ConvOptions::default())
            });
            assert_eq!(calls("aclnnConvolutionGetWorkspaceSize"), launches);
        }
        for (width, launches) in [(7, 0), (8, 1)] {
            assert_like_the_cpu(1e-5, |device| {
                let norm = nn::RMSNorm::new(width)?;
                norm.to(device)?;
                Ok(norm.forward(&ramp([2, width as i64], Float32)?.to(device)?)?.detach())
            })?;
            assert_eq!(calls("aclnnRmsNorm"), launches);
        }
        Ok(())
    });
}

#[test]
fn a_310b_can_still_be_put_on_the_single_op_engine() {
    simulate(Simulator::new().chip(Chip::Ascend310B).env("MINDTORCH_NPU_ENGINE", "aclop"), || {
        assert_exact([ramp([3, 3], Float32)?], |[x]| x.mm(x)?.relu()?.sum());
        assert_eq!((calls("aclCreateTensor"), warnings().len()), (0, 0));
        Ok(())
    });
}
