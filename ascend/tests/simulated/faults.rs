//! Failures injected into CANN. The simulator counts a double free as misuse, which fails the test.

use cann_sim::{Simulator, control};
use mindtorch::DType::Float32;
use mindtorch::{Device, Result};
use mindtorch_ascend as npu;

use crate::training::Training;
use crate::{NPU, assert_refused, ramp, simulate};

/// A code that nothing recovers from.
const DRIVER_ERROR: &str = "=507899";

const PER_CALL: [&str; 8] = ["tensor", "scalar", "array", "list", "executor", "description", "buffer", "attributes"];

/// Fails the first CANN call of `work`, then the second, and so on. Returns how many calls there were, and how many of
/// the failures `work` got past with the right answer.
fn sweep(effect: &str, work: impl Fn() -> Result<f32>, tidy: impl Fn() -> Result<()>) -> Result<(usize, usize)> {
    let expected = work()?;
    tidy()?;
    let held = (npu::memory_allocated(0)?, control::report().live("memory"));
    let mut recovered = 0;
    for position in 1.. {
        let injected = control::report().faults_injected;
        control::set_faults(&format!("*#{position}{effect}"));
        let outcome = work();
        control::set_faults("");
        if control::report().faults_injected == injected {
            return Ok((position - 1, recovered));
        }
        match outcome {
            Ok(value) => {
                assert!((value - expected).abs() < 1e-5, "call {position}: {value}, expected {expected}");
                recovered += 1;
            }
            Err(error) => {
                assert!(error.op().is_some(), "call {position}: {error}");
                assert_refused(Err::<(), _>(error), &["npu:0 (Ascend910", "acl", " failed ", "CANN says: "]);
            }
        }
        tidy()?;
        let report = control::report();
        assert_eq!(PER_CALL.map(|kind| report.live(kind)), [0; 8], "call {position}");
        assert_eq!((npu::memory_allocated(0)?, report.live("memory")), held, "call {position}");
        assert_eq!((report.live("pinned"), report.live("event")), (0, 0), "call {position}");
    }
    unreachable!("the sweep ends at the first position that no call has")
}

/// Sweeps a step that uploads its batch, starts with an empty cache and reads its loss.
fn sweep_training(effect: &str) -> Result<(usize, usize)> {
    // With no learning, every attempt has the same loss.
    let training = Training::new(NPU, Float32, 0.0)?;
    let batch = training.inputs.to(Device::CPU)?;
    let tidy = || training.optimizer.zero_grad().and_then(|()| npu::empty_cache());
    sweep(effect, || training.step(&batch.to(NPU)?)?.item(), tidy)
}

#[test]
fn a_failure_at_any_call_of_a_training_step_is_a_clear_error_and_leaks_nothing() {
    simulate(Simulator::new(), || {
        let (calls, recovered) = sweep_training(DRIVER_ERROR)?;
        assert!(calls > 200 && recovered == 0, "{calls} calls, {recovered} failures passed in silence");
        Ok(())
    });
}

#[test]
fn what_recovers_from_a_refusal_or_full_memory_gives_the_right_answer() {
    simulate(Simulator::new(), || {
        for effect in ["=161002", "=207001"] {
            let (calls, recovered) = sweep_training(effect)?;
            assert!(recovered > 0 && recovered < calls / 4, "{recovered} of {calls}");
        }
        Ok(())
    });
}

#[test]
fn lists_and_the_single_op_engine_leak_nothing_either() {
    simulate(Simulator::new().without(["aclnnRelu*", "aclnnReduceSum*"]).models(["Add", "Relu"]), || {
        let x = ramp([2, 3], Float32)?.to(NPU)?;
        let (calls, _) = sweep(DRIVER_ERROR, || mindtorch::cat(&[&x, &x], 0)?.relu()?.sum()?.item(), npu::empty_cache)?;
        assert!(calls > 30, "{calls}");
        Ok(())
    });
}

#[test]
fn a_card_that_fails_to_open_is_released_and_can_be_opened_again() {
    simulate(Simulator::new(), || {
        for function in [
            "aclInit",
            "aclrtGetDeviceCount",
            "aclrtSetDevice",
            "aclrtGetCurrentContext",
            "aclrtSetOpExecuteTimeOut",
            "aclrtCreateStreamWithConfig",
        ] {
            control::set_faults(&format!("{function}{DRIVER_ERROR}"));
            assert_refused(mindtorch::ones([1], NPU), &[function, "507899 (driver error)"]);
            assert!(control::report().leaks().is_empty());
        }
        control::set_faults("");
        assert_eq!(mindtorch::ones([1], NPU)?.item::<f32>()?, 1.0);
        Ok(())
    });
}

#[test]
fn a_kernel_fault_surfaces_at_the_next_wait() {
    simulate(Simulator::new().faults("aclnnExp#1=fault"), || {
        let result = ramp([2], Float32)?.to(NPU)?.exp()?;
        assert_refused(result.to_vec::<f32>(), &["507035 (vector core exception)", "ASCEND_LAUNCH_BLOCKING=1"]);
        Ok(())
    });
}

#[test]
fn after_a_kernel_fault_nothing_runs_and_nothing_reads_as_success() {
    // The crash would end this process if the work behind the fault ran.
    simulate(Simulator::new().faults("aclnnExp#1=fault,aclnnTanh=crash"), || {
        let result = ramp([2], Float32)?.to(NPU)?.exp()?.tanh()?;
        let end = npu::Event::new(false);
        end.record()?;
        assert_refused(end.synchronize(), &["507035"]);
        assert_refused(result.to_vec::<f32>(), &["takes no more work", "507035"]);
        assert_refused(result.neg(), &["takes no more work"]);
        assert_eq!(mindtorch::ones([1], NPU.with_index(1))?.item::<f32>()?, 1.0);
        Ok(())
    });
}

#[test]
fn launch_blocking_pins_a_fault_to_its_op() {
    simulate(Simulator::new().faults("aclnnExp#1=fault").env("ASCEND_LAUNCH_BLOCKING", "1"), || {
        assert_refused(ramp([2], Float32)?.to(NPU)?.exp(), &["exp: on npu:0", "507035"]);
        Ok(())
    });
}
