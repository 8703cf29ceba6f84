//! Matrix products down each of their routes.

use cann_sim::{Chip, Simulator, control};
use mindtorch::DType::{self, Float16, Float32, Int64};
use mindtorch::Result;

use crate::{NPU, assert_exact, assert_refused, calls, ramp, simulate, warnings};

const SHAPES: [(&[i64], &[i64]); 10] = [
    (&[3], &[3]),
    (&[3], &[3, 2]),
    (&[2, 3], &[3]),
    (&[3], &[4, 3, 2]),
    (&[4, 2, 3], &[3, 5]),
    (&[2, 1, 2, 3], &[1, 4, 3, 5]),
    (&[2, 2, 3], &[4, 2, 3, 2]),
    (&[2, 1, 2, 1, 2, 2, 3], &[3, 1, 2, 1, 3, 2]),
    (&[2, 0], &[0, 3]),
    (&[0, 2, 3], &[3, 2]),
];

pub fn multiply_every_shape(dtype: DType) -> Result<()> {
    for (left, right) in SHAPES {
        assert_exact([ramp(left, dtype)?, ramp(right, dtype)?], |[a, b]| a.matmul(b));
    }
    Ok(())
}

#[test]
fn the_direct_call_comes_first() {
    simulate(Simulator::new(), || {
        multiply_every_shape(Float32)?;
        // Only the product of seven dimensions is folded; the empty ones launch no product.
        assert_eq!([calls("aclnnMatmul"), calls("aclnnBatchMatMul"), calls("aclnnMm")], [7, 1, 0]);
        multiply_every_shape(Float16)
    });
}

#[test]
fn rejected_shapes_are_folded_and_then_multiplied_one_by_one() {
    simulate(Simulator::new().faults("aclnnMatmulGetWorkspaceSize=161002"), || {
        multiply_every_shape(Float32)?;
        let batched = calls("aclnnBatchMatMul");
        control::set_faults("aclnnMatmulGetWorkspaceSize=161002,aclnnBatchMatMulGetWorkspaceSize=561103");
        multiply_every_shape(Float32)?;
        assert!(batched > 0 && calls("aclnnBatchMatMul") == batched && calls("aclnnMatmul") == 0);
        Ok(())
    });
}

#[test]
fn no_other_failure_is_retried() {
    simulate(Simulator::new().faults("aclnnMatmulGetWorkspaceSize=207001"), || {
        let a = ramp([2, 2, 2], Float32)?.to(NPU)?;
        assert_refused(a.matmul(&a), &["matmul", "207001"]);
        assert_eq!(calls("aclnnBatchMatMulGetWorkspaceSize"), 0);
        Ok(())
    });
}

#[test]
fn int64_decomposes_on_the_card() {
    simulate(Simulator::new(), || {
        multiply_every_shape(Int64)?;
        assert_eq!((calls("aclnnMatmulGetWorkspaceSize"), warnings().len()), (0, 0));
        Ok(())
    });
}

#[test]
fn float32_keeps_its_precision_where_the_chip_can() {
    simulate(Simulator::new(), || {
        assert_exact([mindtorch::tensor([[1.0 + f32::EPSILON]])?], |[a]| a.mm(&a.ones_like()?));
        Ok(())
    });
}

#[test]
fn the_910a_multiplies_float32_through_float16() {
    simulate(Simulator::new().chip(Chip::Ascend910A), || {
        multiply_every_shape(Float32)?;
        // The check against the CPU allows for that, though 1.0004 - 1 comes out as 0.
        mindtorch_ascend::set_check_against_cpu(true);
        let a = mindtorch::tensor([[1.0004_f32, -1.0], [1.0, 1.0]])?.to(NPU)?;
        assert_eq!(a.mm(&a.ones_like()?)?.to_vec::<f32>()?, [0.0, 0.0, 2.0, 2.0]);
        Ok(())
    });
}

#[test]
fn a_term_is_left_out_if_its_factor_is_zero_and_only_then() {
    simulate(Simulator::new(), || {
        let full = |value: f32| mindtorch::tensor([[value; 2]; 2])?.to(NPU);
        let (nan, big, small) = (f32::NAN, 2_f32.powi(30), 2_f64.powi(-30));
        for (addend, factor, beta, alpha, expected) in [
            (nan, 1.0, 0.0, 1.0, 2.0),
            (1.0, nan, 3.0, 0.0, 3.0),
            (1.0, f32::INFINITY, 1.0, 0.0, 1.0),
            (nan, nan, 0.0, 0.0, 0.0),
            (1.0, big, 1.0, small, 3.0),
            (big, 1.0, small, 1.0, 3.0),
        ] {
            for device in [NPU, mindtorch::Device::CPU] {
                let [addend, left, right] =
                    [full(addend)?.to(device)?, full(factor)?.to(device)?, full(1.0)?.to(device)?];
                let batched = addend.baddbmm(&left.unsqueeze(0)?, &right.unsqueeze(0)?, beta, alpha)?;
                for sum in [addend.addmm(&left, &right, beta, alpha)?, batched] {
                    assert_eq!(sum.to_vec::<f32>()?, [expected; 4], "beta {beta}, alpha {alpha} on {device}");
                }
            }
        }
        Ok(())
    });
}
