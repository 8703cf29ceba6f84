//! How cards are opened and closed, and how they share a process with other users of CANN.

use cann_sim::{Simulator, control};
use mindtorch::DType::Float32;
use mindtorch::ones;
use mindtorch_ascend as npu;

use crate::{NPU, assert_refused, calls, ramp, simulate, warnings};

#[test]
fn a_card_whose_operators_would_find_no_kernels_is_not_available() {
    simulate(Simulator::new().env("ASCEND_OPP_PATH", ""), || {
        assert!(!npu::is_available());
        assert_refused(ones([1], NPU), &["ASCEND_OPP_PATH is not set", "set_env.sh"]);
        assert!(matches!(&warnings()[..], [only] if only.contains("set_env.sh")), "{:?}", warnings());
        Ok(())
    });
}

#[test]
fn op_models_need_no_kernels() {
    let simulator = Simulator::new().models(["Add"]).env("ASCEND_OPP_PATH", "").env("MINDTORCH_NPU_ENGINE", "aclop");
    simulate(simulator, || {
        let x = ones([2], ())?.to(NPU)?;
        assert_eq!(x.add(&x)?.to_vec::<f32>()?, [2.0; 2]);
        Ok(())
    });
}

#[test]
fn a_card_opens_without_the_settings_that_a_toolkit_may_lack() {
    simulate(Simulator::new().without(["aclrtSetOpExecuteTimeOut"]).faults("aclrtSetStreamFailureMode=207000"), || {
        assert_eq!(ones([1], NPU)?.item::<f32>()?, 1.0);
        Ok(())
    });
}

#[test]
fn shutting_down_releases_everything_while_tensors_and_events_live() {
    simulate(Simulator::new(), || {
        let (x, event) = (ones([4], NPU)?.exp()?, npu::Event::new(false));
        event.record()?;
        npu::shutdown()?;
        let report = control::report();
        assert!(report.calls("aclFinalize") == 1 && report.leaks().is_empty(), "{report:?}");
        assert_refused(x.to_vec::<f32>(), &["shut down"]);
        assert_refused(x.neg(), &["shut down"]);
        assert_refused(event.query(), &["shut down"]);
        drop((x, event));
        assert_eq!(control::report().total_calls(), report.total_calls());
        Ok(())
    });
}

#[test]
fn shutting_down_under_running_ops_fails_them_and_misuses_nothing() {
    simulate(Simulator::new(), || {
        let x = ramp([2, 3], Float32)?.to(NPU)?;
        std::thread::scope(|scope| {
            let work = || std::iter::repeat_with(|| x.t()?.sum()?.item::<f32>()).find(Result::is_err).unwrap();
            let threads = [scope.spawn(work), scope.spawn(work)];
            while calls("aclnnReduceSum") < 20 {
                std::thread::yield_now();
            }
            npu::shutdown().unwrap();
            threads.into_iter().for_each(|thread| assert_refused(thread.join().unwrap(), &["shut down"]));
        });
        Ok(())
    });
}

#[test]
fn a_cached_executor_whose_workspace_does_not_fit_is_destroyed() {
    simulate(Simulator::new().memory(30 << 20), || {
        let x = mindtorch::zeros([1 << 10, 5 << 10], NPU)?;
        ones([2], NPU)?.neg()?;
        // The simulator asks for a workspace as large as the memory that a strided operand spans.
        assert_refused(x.select(1, 0)?.neg(), &["out of memory"]);
        assert!(calls("aclnnNegGetWorkspaceSize") > calls("aclnnNeg") && control::report().live("executor") == 0);
        Ok(())
    });
}

/// As another library in the process would.
fn set_device_behind_our_back(index: i32) {
    let path = std::path::Path::new(&std::env::var_os("ASCEND_HOME_PATH").unwrap()).join("lib64/libascendcl.so");
    // SAFETY: the library is the simulator's, which is loaded already, and this is the function's type.
    let status = unsafe {
        let library = libloading::Library::new(path).unwrap();
        library.get::<extern "C" fn(i32) -> i32>("aclrtSetDevice").unwrap()(index)
    };
    assert_eq!(status, 0);
}

#[test]
fn other_code_may_set_the_device() {
    // Its contexts stay, so this is not `simulate`.
    Simulator::new().allow_misuse().isolate(|| {
        npu::init();
        let x = ones([2], NPU).unwrap();
        set_device_behind_our_back(0);
        assert_eq!(x.add(&x).unwrap().to_vec::<f32>().unwrap(), [2.0; 2]);
        // New memory still comes from the right card, and an op fails at most once.
        set_device_behind_our_back(1);
        let free = |card| npu::mem_get_info(card).unwrap().0;
        let before = free(0);
        set_device_behind_our_back(1);
        let _large = mindtorch::zeros([1 << 20], NPU).unwrap();
        assert!(free(0) < before);
        set_device_behind_our_back(1);
        assert_refused(x.neg(), &["107003"]);
        assert_eq!(x.neg().unwrap().to_vec::<f32>().unwrap(), [-1.0; 2]);
    });
}
