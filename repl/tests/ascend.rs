//! The binary on simulated Ascend cards, and with no CANN at all.

#![cfg(feature = "ascend")]

use std::path::Path;
use std::process::Command;

use cann_sim::{Chip, Layout, Simulator};

struct Run {
    succeeded: bool,
    output: String,
    errors: String,
}

impl Run {
    #[track_caller]
    fn expect(self, succeeded: bool, parts: &[&str]) -> Self {
        let text = format!("{}{}", self.output, self.errors);
        assert_eq!(self.succeeded, succeeded, "{text}");
        for part in parts {
            assert!(text.contains(part), "{part:?} is not in:\n{text}");
        }
        self
    }
}

fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mindtorch-repl"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    command
}

fn finish(command: &mut Command) -> Run {
    let done = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { succeeded: done.status.success(), output: text(done.stdout), errors: text(done.stderr) }
}

fn run(simulator: Simulator, arguments: &[&str]) -> Run {
    let mut command = binary();
    simulator.configure(&mut command).unwrap();
    finish(command.args(arguments))
}

#[test]
fn the_acceptance_script_passes_in_silence_with_both_library_layouts() {
    for simulator in [Simulator::new(), Simulator::new().layout(Layout::Split)] {
        let done = run(simulator, &["tests/acceptance/npu.rhai"]);
        assert_eq!((done.output.as_str(), done.errors.as_str()), ("ok\n", ""));
    }
}

#[test]
fn digits_trains_on_the_card_as_on_the_cpu() {
    let digits = ["scripts/digits.rhai", "--epochs", "2", "--hidden", "16"];
    let on_card = run(Simulator::new(), &digits).expect(true, &["on npu:0"]);
    let on_cpu = run(Simulator::new().devices(0), &digits).expect(true, &["on cpu"]);
    let accuracy = |done: &Run| done.output.split_whitespace().last().unwrap().parse::<f64>().unwrap();
    assert!(accuracy(&on_card) > 0.85 && (accuracy(&on_card) - accuracy(&on_cpu)).abs() < 0.01, "{}", on_card.output);
    assert_eq!(on_card.errors, "");
}

#[test]
fn the_functions_of_torch_npu_work() {
    let code = r#"
        torch.npu.set_device("npu:1");
        let (start, end) = (torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True));
        start.record();
        let x = torch.ones(256).npu() * 2;
        end.record();
        end.synchronize();
        print(x.device, x.npu(0).device, x.cpu().device, nn.Linear(1, 1).to("npu").weight.device);
        print(torch.npu.current_device(), torch.npu.get_device_name(), torch.accelerator.current_accelerator());
        print(end.query(), start.elapsed_time(end) > 0, torch.npu.memory_allocated());
        torch.accelerator.synchronize();
        torch.npu.empty_cache();
        torch.npu.reset_peak_memory_stats();
        let (free, total) = torch.npu.mem_get_info();
        print(torch.npu.memory_reserved(1), torch.npu.max_memory_allocated(), free < total);
    "#;
    let expected = "npu:1 npu:0 cpu npu:1\n1 Ascend910B4, simulated npu\nTrue True 1536\n2097152 1536 True\n";
    assert_eq!(run(Simulator::new(), &["-e", code]).expect(true, &[]).output, expected);
    run(Simulator::new(), &["-e", "torch.npu.model_dir()"]).expect(false, &["MINDTORCH_NPU_MODEL_DIR"]);
    run(Simulator::new(), &["-e", "torch.npu.memory_allocated(\"cpu\")"]).expect(false, &["cpu is not an NPU"]);
}

#[test]
fn models_are_found_in_the_working_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("acl_engine")).unwrap();
    cann_sim::write_model(folder.path().join("acl_engine"), "Add").unwrap();
    let mut command = binary();
    Simulator::new().chip(Chip::NoAclnn).configure(&mut command).unwrap();
    finish(command.current_dir(&folder).args(["-e", "torch.npu.model_dir()"])).expect(true, &["/acl_engine"]);
}

#[test]
fn a_toolkit_that_does_not_load_is_explained() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("lib64")).unwrap();
    std::fs::write(root.path().join("lib64/libascendcl.so"), "not a library").unwrap();
    let broken = |arguments: &[&str]| finish(binary().env("ASCEND_HOME_PATH", root.path()).args(arguments));
    let ask = "print(torch.npu.is_available(), torch.npu.device_count(), torch.accelerator.current_accelerator())";
    broken(&["-e", ask]).expect(true, &["False 0 None"]);
    broken(&["-e", "torch.ones(1, device=\"npu\")"]).expect(false, &["lib64/libascendcl.so did not load", "doctor"]);
    broken(&["doctor"]).expect(false, &["FAIL  libraries", "Fix first", "no card is usable"]);
}

const TWO_STEPS: &str = "let x = torch.ones(3).npu().exp();\nlet y = x.tanh();\nprint(\"queued\");";

#[test]
fn a_fault_is_never_lost_and_launch_blocking_gives_its_line() {
    let faulty = || Simulator::new().faults("aclnnTanh=fault");
    run(faulty(), &["-e", TWO_STEPS]).expect(false, &["queued", "507035"]);
    let pinned = run(faulty().env("ASCEND_LAUNCH_BLOCKING", "1"), &["-e", TWO_STEPS]);
    assert_eq!(pinned.expect(false, &["tanh: on npu:0 (Ascend910B4, simulated)", "507035", "<command>:2:"]).output, "");
}

#[test]
fn checking_against_the_cpu_stops_at_the_line_that_diverges() {
    let arguments = ["--check-against-cpu", "-e", TWO_STEPS];
    run(Simulator::new(), &arguments).expect(true, &["queued"]);
    run(Simulator::new().faults("aclnnTanh=wrong"), &arguments).expect(false, &["tanh", "diverges", "<command>:2:"]);
}

#[test]
fn the_doctor_names_the_first_thing_wrong() {
    let doctor = |simulator| run(simulator, &["doctor"]);
    let healthy = doctor(Simulator::new()).expect(true, &["1 + 2 = 3 on npu:1 (Ascend910B4, simulated)"]);
    assert!(!healthy.output.contains("Fix"), "{}", healthy.output);
    doctor(Simulator::new().devices(0)).expect(false, &["Fix first (cards)", "npu-smi"]);
    doctor(Simulator::new().without(["aclrtMallocAlign32"]))
        .expect(false, &["Fix first (symbols)", "aclrtMallocAlign32"]);
    doctor(Simulator::new().without(["aclnnExp"])).expect(true, &["missing: aclnnExp\n", "kernel package"]);
    doctor(Simulator::new().faults("aclnnAdd=wrong")).expect(false, &["Fix first (tiny op)"]);
    doctor(Simulator::new().faults("aclrtSetDevice#1=507033")).expect(true, &["FAIL  chip", "Usable cards: 1"]);
    doctor(Simulator::new().env("MINDTORCH_NPU_ENGINE", "fast")).expect(false, &["Fix first (environment)"]);
    doctor(Simulator::new().chip(Chip::NoAclnn).without(["libacl_op_compiler.so"])).expect(false, &["atc --singleop"]);
}

#[test]
fn the_selftest_passes_and_reaches_every_kernel() {
    let done = run(Simulator::new(), &["selftest", "--card", "1"])
        .expect(true, &["npu:1 (Ascend910B4, simulated)", " 0 failed"]);
    assert!(!done.output.contains("never reached") && !done.output.contains("DISABLE"), "{}", done.output);
}

#[test]
fn the_selftest_survives_bad_kernels_and_says_how_to_avoid_them() {
    let faulty = || Simulator::new().faults("aclnnSqrt=crash,aclnnTanhBackward=wrong,aclnnCat=fault");
    let expected =
        ["[kernel sqrt]", "crashed", "[kernel tanh_backward]", "diverges", "[kernel cat]", "Every case passes"];
    let done = run(faulty(), &["selftest"]).expect(false, &expected);
    let disabled = done.output.lines().last().unwrap().strip_prefix("export MINDTORCH_NPU_DISABLE=").unwrap();
    assert_eq!(disabled.split(',').count(), 3, "{disabled}");
    let code = "torch.cat([torch.full([1], 4.0).npu().sqrt()]).item()";
    run(faulty().env("MINDTORCH_NPU_DISABLE", disabled), &["-e", code]).expect(true, &["2.0", "sqrt runs on the CPU"]);
}

#[test]
fn cycles_are_freed_before_a_card_is_full() {
    // Together they are twice the card's memory, and too small to start a collection by themselves.
    let code = r#"class Holder {}
        for _ in 0..12 { let holder = Holder(); holder.me = holder; holder.data = torch.empty(1 << 20, device="npu"); }
        print("done");"#;
    run(Simulator::new().memory(24 << 20), &["-e", code]).expect(true, &["done"]);
}
