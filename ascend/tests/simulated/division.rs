//! Floor division and remainders where a rounded quotient misleads.

use cann_sim::{Chip, Simulator};
use mindtorch::DType::{BFloat16, Float16, Float32, Float64};
use mindtorch::{Result, Tensor, tensor};

use crate::{NPU, assert_exact, calls, simulate};

/// Every pair of some awkward numbers.
fn pairs(dtype: mindtorch::DType) -> Result<[Tensor; 2]> {
    let sizes =
        [0.0, 1e-30, 0.1, 1.0, 2.5, 3.0, std::f64::consts::PI, 36.0, 1e3, 1e9, 3e9, 1e20, f64::INFINITY, f64::NAN];
    let numbers = tensor([sizes, sizes.map(|size| -size)])?.to(dtype)?;
    Ok([numbers.reshape([-1, 1])?, numbers.reshape(-1)?])
}

#[test]
fn floats_divide_as_on_the_cpu() {
    simulate(Simulator::new(), || {
        for dtype in [Float32, Float64, Float16, BFloat16] {
            assert_exact(pairs(dtype)?, |[a, b]| a.floor_divide(b));
            assert_exact(pairs(dtype)?, |[a, _]| a.floor_divide_(0.1));
            // The reciprocal tells the zeros apart.
            assert_exact(pairs(dtype)?, |[a, b]| a.floor_divide(b)?.reciprocal()?.gt(0));
        }
        assert_eq!(tensor([1.0_f32])?.to(NPU)?.floor_divide(0.1)?.item::<f32>()?, 9.0);
        Ok(())
    });
}

#[test]
fn remainders_of_large_quotients_are_exact() {
    simulate(Simulator::new(), || {
        for dtype in [Float32, Float64, Float16, BFloat16] {
            assert_exact(pairs(dtype)?, |[a, b]| a.remainder(b));
            assert_exact(pairs(dtype)?, |[a, b]| a.fmod(b));
            assert_exact(pairs(dtype)?, |[a, _]| a.remainder_(3));
        }
        assert_exact([tensor([i32::MAX, -2_000_000_011, 16_777_217])?], |[a]| a.remainder(7));
        Ok(())
    });
}

#[test]
fn a_power_of_two_needs_no_wider_dtype() {
    simulate(Simulator::new(), || {
        assert_exact(pairs(Float32)?, |[a, _]| a.remainder(2));
        assert_eq!((calls("aclnnRemainderTensorTensor"), calls("aclnnInplaceCopy")), (1, 0));
        Ok(())
    });
}

#[test]
fn a_310b_has_them_without_its_own_remainder() {
    simulate(Simulator::new().chip(Chip::Ascend310B), || {
        assert_exact(pairs(Float32)?, |[a, b]| a.remainder(b));
        assert_exact(pairs(Float32)?, |[a, b]| a.floor_divide(b));
        Ok(())
    });
}
