//! The rules of descriptors and two-phase calls.

use cann_sim::{Chip, Simulator, control};

use crate::client::*;

fn refuses_input(x: &Data, code: i32, reason: &str) {
    refused(plan!(Neg(x.t(), empty(x.dtype, &x.shape).t())).unwrap_err(), code, reason);
}

#[test]
fn descriptors_are_checked() {
    misusing(|| {
        let x = ramp(&[4, 4]);
        refuses_input(&Data { address: x.address + 4, ..x.clone() }, 161002, "aligned to 32");
        refuses_input(&Data { storage: 4, ..x.view(&[2, 2], &[4, 1], 0) }, 561103, "storage dims");
        refuses_input(&x.view(&[4], &[1], 13), 561103, "storage dims");
        refuses_input(&x.view(&[2], &[-1], 1), 161002, "negative");
        refuses_input(&ramp(&[1; 9]), 161002, "limit is 8");
        refuses_input(&Data { format: 29, ..x.clone() }, 161002, "format 29");
        refuses_input(&empty(U8, &[2]), 161002, "cannot be Uint8");
        refused(plan!(Neg(NULL, x.t())).unwrap_err(), 161001, "null");
        refused(plan!(Neg(x.t(), ramp(&[16]).t())).unwrap_err(), 161002, "must have [4, 4]");
        refused(plan!(Mul(x.t(), x.t(), empty(BOOL, &[4, 4]).t())).unwrap_err(), 161002, "cannot convert");
        refused(plan!(InplaceNeg(x.view(&[2], &[0], 0).t())).unwrap_err(), 161002, "overlaps itself");
        refused(plan!(Neg(x.view(&[4], &[1], 0).t(), x.view(&[4], &[1], 1).t())).unwrap_err(), 161002, "partly");
        let block = |at| Data { address: x.address + at, storage: 8, ..x.view(&[8], &[1], 0) };
        refused(plan!(Neg(block(0).t(), block(32).t())).unwrap_err(), 161002, "padding");
    });
}

#[test]
fn a_descriptor_serves_one_call_and_outlives_it() {
    misusing(|| {
        let x = ramp(&[2]).t();
        let (_, executor) = plan!(InplaceNeg(x)).unwrap();
        refused(plan!(InplaceNeg(x)).unwrap_err(), 161002, "earlier call");
        ok!(aclDestroyTensorList(list(&[x])));
        refused(call!(aclDestroyTensor(x)), 100000, "destroyed");
        refused(call!(aclnnInplaceNeg(NULL, 0u64, executor, NULL)), 161002, "before the second phase");
    });
}

#[test]
fn an_executor_runs_once_unless_made_repeatable() {
    misusing(|| {
        let x = floats(&[], &[3.0]);
        let square = || plan!(InplaceMul(x.t(), x.t())).unwrap().1;
        let executor = square();
        ok!(aclnnInplaceMul(NULL, 0u64, executor, NULL));
        refused(call!(aclnnInplaceMul(NULL, 0u64, executor, NULL)), 100000, "executor was destroyed");
        refused(call!(aclDestroyAclOpExecutor(executor)), 100000, "executor was destroyed");
        refused(call!(aclnnAdd(NULL, 0u64, square(), NULL)), 161002, "one of aclnnInplaceMul");
        let cached = square();
        refused(call!(aclSetAclOpExecutorRepeatable(cached)), 561000, "a cached one");
        ok!(aclDestroyAclOpExecutor(cached));
        let executor = plan!(Mul(x.t(), x.t(), x.t())).unwrap().1;
        ok!(aclSetAclOpExecutorRepeatable(executor));
        ok!(aclnnMul(NULL, 0u64, executor, NULL));
        ok!(aclnnMul(NULL, 0u64, executor, NULL));
        ok!(aclDestroyAclOpExecutor(executor));
        x.holds(&[6561.0]);
        assert_eq!(control::report().live("executor"), 0);
    });
}

#[test]
fn the_workspace_is_checked_and_scribbled_on() {
    misusing(|| {
        let (x, out) = (ramp(&[1024]), empty(F32, &[]));
        let sum = |workspace: usize, short: u64| {
            let (size, executor) = plan!(ReduceSum(x.t(), ints(&[]), false, F32, out.t())).unwrap();
            call!(aclnnReduceSum(workspace, size - short, executor, NULL))
        };
        let workspace = ramp(&[1024]);
        refused(sum(NULL, 0), 161001, "workspace is null");
        refused(sum(workspace.address, 1), 161002, "needed");
        refused(sum(workspace.address + 4, 0), 161002, "not aligned");
        refused(sum(malloc(8), 0), 107000, "guard");
        refused(sum(x.address, 0), 161002, "overlaps x");
        assert_eq!(sum(workspace.address, 0), 0);
        out.holds(&[523776.0]);
        assert!(workspace.read::<f32>()[0].is_nan());
    });
}

#[test]
fn a_launch_checks_where_the_memory_is() {
    misusing(|| {
        let negate = |x: &Data| call!(aclnnInplaceNeg(NULL, 0u64, plan!(InplaceNeg(x.t())).unwrap().1, NULL));
        let (x, host) = (ramp(&[8]), [0f32; 16]);
        refused(negate(&Data { storage: 9, ..x.clone() }), 107000, "guard");
        refused(negate(&Data { address: host.as_ptr().addr().next_multiple_of(32), ..x.clone() }), 107000, "device");
        refused(negate(&Data { address: create!(aclrtMallocAlign32(32usize, 0)), ..x.clone() }), 161002, "padding");
        ok!(aclrtSetDevice(1));
        refused(negate(&x), 107000, "on card 0");
    });
}

#[test]
fn a_negative_index_faults_at_the_next_synchronisation_and_a_large_one_passes() {
    strict(|| {
        launch!(IndexSelect(ramp(&[3]).t(), 0i64, longs(&[1], &[-1]).t(), empty(F32, &[1]).t()));
        refused(synchronize(), 507035, "aclnnIndexSelect faulted: index -1");
        launch!(IndexSelect(ramp(&[3]).t(), 0i64, longs(&[1], &[3]).t(), empty(F32, &[1]).t()));
        assert_eq!(synchronize(), 0);
    });
}

/// 2049 needs 11 fraction bits, and 4097 needs 12.
fn scaled_identity(cube: i8) -> Result<Vec<f32>, i32> {
    let (x, one, out) = (floats(&[2, 1], &[2049.0, 4097.0]), floats(&[1, 1], &[1.0]), empty(F32, &[2, 1]));
    plan!(Mm(x.t(), one.t(), out.t(), cube))?;
    launch!(Mm(x.t(), one.t(), out.t(), cube));
    Ok(out.read())
}

#[test]
fn a_910b_multiplies_exactly_only_when_asked() {
    strict(|| {
        assert_eq!(scaled_identity(0), Ok(vec![2049.0, 4097.0]));
        assert_eq!(scaled_identity(1), Ok(vec![2049.0, 4098.0]));
        let (whole, deep) = (longs(&[1], &[1]), ramp(&[1; 7]));
        refused(plan!(Matmul(whole.t(), whole.t(), whole.t(), 0i8)).unwrap_err(), 161002, "Int64");
        refused(plan!(Matmul(deep.t(), deep.t(), deep.t(), 0i8)).unwrap_err(), 161002, "rank 7");
    });
}

#[test]
fn a_910a_multiplies_in_float16_and_lacks_bfloat16_and_infinity() {
    on(Simulator::new().chip(Chip::Ascend910A), || {
        assert_eq!(scaled_identity(0), Err(161002));
        assert_eq!(scaled_identity(1), Ok(vec![2048.0, 4096.0]));
        refuses_input(&empty(BF16, &[1]), 161002, "Bfloat16");
        let half = empty(F16, &[1]);
        launch!(InplaceFillScalar(half.t(), scalar(1e6)));
        assert_eq!(half.read::<u16>(), [0x7bff]);
        refused(plan!(Sign(half.t(), half.t())).unwrap_err(), 561103, "no kernel");
    });
}
