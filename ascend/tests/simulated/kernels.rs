//! Values that the op test table does not reach, and what happens when there is no kernel.

use cann_sim::{Chip, Simulator};
use mindtorch::DType::{BFloat16, Float16, Float32, Float64, Int64};
use mindtorch::{TensorOptions, arange, tensor};

use crate::{NPU, assert_exact, assert_refused, calls, ramp, simulate, warnings};

#[test]
fn int64_stays_exact_beyond_float_precision() {
    simulate(Simulator::new(), || {
        const BIG: i64 = (1 << 55) + 1;
        let big = || tensor([BIG, -BIG, 7, -7, 6, 0]).unwrap();
        assert_exact([big()], |[x]| x.add(BIG));
        assert_exact([big()], |[x]| x.mul(3)?.sub_(1));
        assert_exact([ramp([6], Int64)?], |[x]| x.add_scaled(x, BIG));
        assert_exact([big()], |[x]| x.floor_divide(-3));
        assert_exact([big()], |[x]| x.trunc_divide(-3));
        assert_exact([big()], |[x]| x.remainder(5));
        assert_exact([big()], |[x]| x.eq(BIG - 1));
        assert_exact([big()], |[x]| x.abs()?.sum());
        assert_exact([big()], |[x]| x.fill_(BIG));
        assert_exact([big()], |[x]| arange(BIG, BIG + 9, 2, x.options()));
        Ok(())
    });
}

#[test]
fn float16_takes_numbers_beyond_its_range() {
    simulate(Simulator::new(), || {
        let halves = |values: [f32; 2]| tensor(values).unwrap().to(Float16).unwrap();
        assert_exact([halves([0.25, -0.5])], |[x]| x.mul(65536));
        assert_exact([halves([4096.0, -2048.0])], |[x]| x.mul_(2_f64.powi(-30)));
        assert_exact([halves([4096.0, -2048.0])], |[x]| x.zeros_like()?.add_scaled_(x, 2_f64.powi(-30)));
        assert_exact([halves([250.0, 250.0])], |[x]| x.expand([450, 2])?.mean());
        Ok(())
    });
}

#[test]
fn ranges_have_the_cpus_length_and_values() {
    simulate(Simulator::new(), || {
        for (start, end, step) in [(0.0, 1.0, 0.1), (1.0, -2.5, -0.7), (2.0, 9.0, 3.0), (0.0, 0.0, 1.0)] {
            let on = |device| arange(start, end, step, TensorOptions::from(device))?.to_vec::<f32>();
            assert_eq!(on(NPU)?, on(mindtorch::Device::CPU)?);
        }
        Ok(())
    });
}

#[test]
fn no_kernel_names_op_dtype_and_chip() {
    simulate(Simulator::new().chip(Chip::Ascend910A), || {
        assert_refused(ramp([2], Float64)?.to(NPU)?.tanh(), &["tanh", "float64", "Ascend910A, simulated", "FALLBACK"]);
        assert_refused(ramp([2], BFloat16)?.to(NPU)?.exp(), &["exp", "bfloat16", "this chip has no bfloat16"]);
        assert_exact([ramp([7], Float32)?], |[x]| x.sign());
        Ok(())
    });
}

#[test]
fn a_missing_operator_decomposes_on_the_card() {
    simulate(Simulator::new().without(["aclnnMean*", "aclnnAddmm*", "aclnnExp*"]), || {
        assert_exact([ramp([2, 4], Float32)?], |[x]| x.mean());
        assert_exact([ramp([2, 2], Float32)?], |[x]| x.addmm(x, x, 2, 3));
        assert_refused(ramp([2], Float32)?.to(NPU)?.exp(), &["exp", "has no aclnnExp"]);
        assert_eq!(warnings(), [""; 0]);
        Ok(())
    });
}

#[test]
fn the_cpu_fallback_warns_once_per_op() {
    simulate(Simulator::new().env("MINDTORCH_NPU_FALLBACK", "cpu"), || {
        for _ in 0..2 {
            assert_exact([ramp([3], Float64)?], |[x]| x.tanh());
            assert_exact([ramp([3], Float64)?], |[x]| x.sigmoid_());
        }
        let warned = warnings();
        assert!(warned.len() == 2 && warned[0].starts_with("tanh") && warned[1].starts_with("sigmoid"), "{warned:?}");
        Ok(())
    });
}

#[test]
fn disabled_kernels_are_never_launched() {
    simulate(Simulator::new().env("MINDTORCH_NPU_DISABLE", "relu, mean,copy,fill"), || {
        assert_exact([ramp([2, 4], Float32)?], |[x]| x.relu()?.mean());
        assert_exact([ramp([2, 4], Float32)?], |[x]| {
            x.select(1, 1)?.fill_(9)?;
            x.t()?.contiguous()?.to(Int64)
        });
        for operator in ["aclnnRelu", "aclnnMean", "aclnnInplaceCopy", "aclnnInplaceFillScalar"] {
            assert_eq!(calls(operator), 0, "{operator}");
        }
        Ok(())
    });
}

#[test]
fn a_misspelt_disabled_kernel_is_refused() {
    simulate(Simulator::new().env("MINDTORCH_NPU_DISABLE", "rleu"), || {
        assert_refused(mindtorch::ones([1], NPU), &["rleu", "relu"]);
        Ok(())
    });
}

#[test]
fn checking_against_the_cpu_stops_at_the_wrong_op() {
    simulate(Simulator::new().faults("aclnnTanh=wrong"), || {
        mindtorch_ascend::set_check_against_cpu(true);
        let sound = ramp([5], Float32)?.to(NPU)?.exp()?.mul_(0.1)?;
        assert_refused(sound.tanh(), &["tanh", "diverges from the CPU"]);
        Ok(())
    });
}
