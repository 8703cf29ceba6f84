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
fn the_cards_generator_is_seeded_saved_and_resumed() {
    let code = r#"
        fn draw() { F.dropout(torch.rand(64, device="npu"), 0.5).tolist() }
        torch.npu.manual_seed(3);
        let (first, state, second) = (draw(), torch.npu.get_rng_state(), draw());
        torch.npu.set_rng_state(state, 1);
        print(first != second, draw() == second, state.dtype);
        torch.npu.manual_seed_all(3);
        print(draw() == first, torch.npu.initial_seed());
    "#;
    assert_eq!(run(Simulator::new(), &["-e", code]).expect(true, &[]).output, "True True torch.uint8\nTrue 3\n");
    run(Simulator::new(), &["-e", "torch.npu.get_rng_state(2)"]).expect(false, &["no npu:2"]);
    let ignored = "torch.manual_seed(1); torch.npu.manual_seed_all(2); print(torch.initial_seed());";
    assert_eq!(run(Simulator::new().devices(0), &["-e", ignored]).expect(true, &[]).output, "1\n");
}

#[test]
fn a_cards_properties_and_memory_are_described() {
    let code = r#"
        let card = torch.npu.get_device_properties("npu:1");
        print(card);
        print(card.name, card.total_memory, card.cube_core_num, card.multi_processor_count, card.L2_cache_size);
        let kept = torch.empty(1000, device="npu");
        torch.empty(1 << 20, device="npu");
        torch.npu.empty_cache();
        print(torch.npu.max_memory_reserved() >> 20, torch.npu.memory_summary(abbreviated=True).contains("segments"));
        print(torch.npu.memory_summary());
    "#;
    let expected = [
        "(name='Ascend910B4, simulated', total_memory=8192MB, cube_core_num=20, vector_core_num=40, L2_cache_size=96MB)",
        "simulated 8589934592 20 40 100663296\n22 False\n",
        "| Allocated memory      |     4096 B |   4100 KiB |   4100 KiB |   4096 KiB |",
        "| NPU reserved memory   |   2048 KiB |  22528 KiB |  22528 KiB |  20480 KiB |",
        "| Allocations           |          1 |          2 |          2 |          1 |",
    ];
    run(Simulator::new(), &["-e", code]).expect(true, &expected);
}

#[test]
fn amp_and_the_hf32_switches_have_torch_npus_names() {
    let code = r#"
        let x = torch.full([1, 1], 1 + 1 / 8192, device="npu");
        with torch.npu.amp.autocast() { print((x @ x).dtype); }
        with torch.npu.amp.autocast(dtype=torch.bfloat16) { print((x @ x).dtype); }
        with torch.npu.amp.autocast(False) { print((x @ x).dtype); }
        for dynamic in [True, False] {
            let weight = torch.ones(1, device="npu", requires_grad=True);
            let optimizer = torch.optim.SGD([weight], lr=0.25);
            let scaler = torch.npu.amp.GradScaler(8.0, growth_interval=1, dynamic=dynamic);
            scaler.load_state_dict(scaler.state_dict());
            scaler.scale(weight.sum()).backward();
            scaler.step(optimizer);
            scaler.update();
            print(weight.item(), scaler.get_scale());
        }
        print(torch.npu.matmul.allow_hf32, torch.npu.conv.allow_hf32, (x @ x).item() == 1);
        torch.npu.matmul.allow_hf32 = True;
        print(torch.npu.matmul.allow_hf32, torch.npu.conv.allow_hf32, (x @ x).item() == 1);
        torch.npu.conv.allow_hf32 = True;
        print(torch.npu.conv.allow_hf32);
    "#;
    let expected =
        "torch.float16\ntorch.bfloat16\ntorch.float32\n0.75 16.0\n0.75 8.0\nFalse False False\nTrue False True\nTrue\n";
    assert_eq!(run(Simulator::new(), &["-e", code]).expect(true, &[]).output, expected);
}

#[test]
fn a_card_is_opened_as_torch_npu_opens_it_and_cann_is_always_finalised() {
    let folder = tempfile::tempdir().unwrap();
    let trace_of = |name: &str, code: &str, succeeds| {
        let file = folder.path().join(name);
        run(Simulator::new().env("CANN_SIM_TRACE", &file), &["-e", code]).expect(succeeds, &[]);
        let trace = std::fs::read_to_string(file).unwrap();
        assert!(trace.lines().last().unwrap().contains("aclFinalize"), "{trace}");
        trace
    };
    trace_of("asked", "torch.npu.is_available();", true);
    let trace = trace_of("failed", "let x = torch.ones(1).npu(); x.view(2);", false);
    let has = |function, argument| trace.lines().any(|line| line.contains(function) && line.contains(argument));
    assert!(has("aclrtCreateStreamWithConfig", "flags=3") && has("aclrtSetOpExecuteTimeOut", "=547"), "{trace}");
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
    doctor(Simulator::new().env("ASCEND_OPP_PATH", "")).expect(false, &["Fix first (environment)", "set_env.sh"]);
    doctor(Simulator::new().env("MINDTORCH_NPU_ENGINE", "fast")).expect(false, &["Fix first (environment)"]);
    doctor(Simulator::new().chip(Chip::NoAclnn).without(["libacl_op_compiler.so"])).expect(false, &["atc --singleop"]);
}

#[test]
fn the_selftest_passes_and_reaches_every_kernel() {
    let done = run(Simulator::new(), &["selftest", "--card", "1"])
        .expect(true, &["npu:1 (Ascend910B4, simulated)", " 0 failed", "yes  Is GELU the exact one"]);
    assert!(!done.output.contains("never reached") && !done.output.contains("DISABLE"), "{}", done.output);
}

/// The first word of each answer to the selftest's questions.
fn answers(simulator: Simulator, succeeds: bool) -> String {
    let done = run(simulator, &["selftest", "--questions"]).expect(succeeds, &[]);
    eprintln!("{}", done.output);
    let lines = done.output.lines().filter(|line| line.contains('?'));
    lines.filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_questions_about_cann_get_each_chips_answers() {
    let of_calls = "yes ".repeat(12);
    let on_910b = format!("{of_calls}no no yes yes yes yes no yes yes yes yes yes");
    assert_eq!(answers(Simulator::new(), true), on_910b);
    assert!(
        answers(Simulator::new().chip(Chip::Ascend950), true).ends_with("yes no yes yes yes no no yes yes yes yes yes")
    );
    assert!(
        answers(Simulator::new().chip(Chip::Ascend910A), true)
            .ends_with("- yes no yes yes no yes no - yes yes yes yes")
    );
}

#[test]
fn every_question_about_our_calls_notices_a_wrong_operator() {
    let operators = "DropoutDoMask FlashAttentionScoreGrad GroupNormBackward BatchNorm RemainderTensorTensor ReduceSum Mul \
                     MaxPool2dWithIndicesBackward GeluV2 ApplyAdamWV2 ConvolutionBackward";
    let faults: Vec<_> = operators.split_whitespace().map(|name| format!("aclnn{name}=wrong")).collect();
    // The last needs the convolution itself to be wrong, which would hide its backward.
    assert!(answers(Simulator::new().faults(&faults.join(",")), false).starts_with(&("FAIL ".repeat(11) + "yes")));
}

#[test]
fn a_question_tells_faults_crashes_and_unused_operators_apart() {
    let faults = "aclnnConvolution=wrong,aclnnEmbedding=fault,aclnnSort=crash,aclFinalize=507899";
    let simulator = Simulator::new().faults(faults).without(["aclrtSetStreamFailureMode", "aclnnFlashAttention*"]);
    let expected = [
        "-    Is attention right for one query, and for one that may see no key? [the result is right without aclnnFlash",
        "(scaled_dot_product_attention declined: the installed CANN toolkit has no aclnnFlashAttentionScore)]",
        "FAIL Does a float32 convolution keep every bit?",
        "yes  Does CANN's embedding report an index past the end? [it faults with 507035]",
        "no   Does a fault keep the work behind it from running?",
        "no   Does CANN's sort keep every bit of float32? [crashed",
        "FAIL Does a shutdown succeed while a tensor lives? [aclFinalize failed",
    ];
    run(simulator, &["selftest", "--questions"]).expect(false, &expected);
}

#[test]
fn the_selftest_survives_bad_kernels_and_says_how_to_avoid_them() {
    let faulty = || Simulator::new().faults("aclnnSqrt=crash,aclnnTanhBackward=wrong,aclnnCat=fault");
    let expected =
        ["[kernel sqrt]", "crashed", "[kernel tanh_backward]", "diverges", "[kernel cat]", "Every case passes"];
    let done = run(faulty(), &["selftest"]).expect(false, &expected);
    let disabled = done.output.lines().last().unwrap().strip_prefix("export MINDTORCH_NPU_DISABLE=").unwrap();
    assert_eq!(disabled, "tanh_backward,cat,swiglu_backward,sqrt");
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

#[test]
fn a_script_sees_another_streams_work_only_after_a_wait() {
    let code = r#"
        let (main, side, x) = (torch.npu.current_stream(), torch.npu.Stream(), torch.zeros(4, device="npu"));
        torch.npu.synchronize();
        with torch.npu.stream(side) { x.add_(1); print(torch.npu.current_stream() == side, side == main); }
        let early = x.sum().item();
        main.wait_event(side.record_event());
        x.record_stream(side);
        print(early, x.sum().item(), side.device);
        try { with side { throw "stop"; } } catch { print(torch.npu.current_stream() == main); }
    "#;
    assert_eq!(run(Simulator::new(), &["-e", code]).expect(true, &[]).output, "True False\n0.0 4.0 npu:0\nTrue\n");
}

#[test]
fn a_scripts_capture_ends_with_its_block_and_refuses_at_the_line() {
    let code = r#"
        let (g, x) = (torch.npu.NPUGraph(), torch.zeros(4, device="npu"));
        try { with torch.npu.graph(g) { x.add_(5); throw "stop"; } } catch {}
        with torch.npu.graph(g) { x.add_(1); print(torch.npu.is_current_stream_capturing()); }
        for _ in 0..3 { g.replay(); }
        print(x.sum().item(), torch.npu.is_current_stream_capturing());
        with torch.npu.graph(torch.npu.NPUGraph()) {
            x.sum().item();
        }
    "#;
    run(Simulator::new(), &["-e", code]).expect(false, &["True\n12.0 False\n", "being captured", "x.sum().item();"]);
}

#[test]
fn the_profile_has_each_ops_launches_and_time_on_the_card() {
    let code = r#"let x = torch.ones(4, device="npu"); for _ in 0..3 { x.exp(); }"#;
    let done = run(Simulator::new(), &["--profile", "-e", code]).expect(true, &["launches   on card"]);
    let row = done.errors.lines().find(|line| line.trim_start().starts_with("exp ")).unwrap();
    let cells: Vec<_> = row.split_whitespace().rev().collect();
    assert!(cells[1] == "3" && cells[0].trim_end_matches(char::is_alphabetic).parse::<f64>().unwrap() > 0.0, "{row}");
}

#[test]
fn a_llama_keeps_to_its_launch_counts() {
    let folder = tempfile::tempdir().unwrap();
    let traced = Simulator::new().trace(folder.path().join("calls"));
    let done = run(traced, &["tests/cann-sim/launches/llama.rhai"]).expect(true, &[]);
    let count = |line: &str| line.split_once(": ")?.1.split(' ').next()?.parse::<f64>().ok();
    let counts: Vec<_> = done.output.lines().filter_map(count).collect();
    let is_within = counts.iter().zip([60.0, 20.0, 2.0, 3.0]).all(|(&count, most)| 0.0 < count && count <= most);
    assert!(counts.len() == 4 && is_within && done.output.matches(" 0 allocations").count() == 2, "{}", done.output);
}

#[test]
fn replayed_generation_writes_what_the_cpu_does() {
    let code = r#"
        fn replays() { read_text(os.getenv("CANN_SIM_TRACE")).count("aclmdlRIExecuteAsync") }
        fn compare(kind, tokens, is_hooked, settings) {
            torch.manual_seed(0);
            let config = transformers.AutoConfig.for_model(
                kind, vocab_size=40, hidden_size=16, num_hidden_layers=1, num_attention_heads=2,
                initializer_range=0.5, eos_token_id=None, pad_token_id=0, **settings
            );
            let model = transformers.AutoModelForCausalLM.from_config(config).eval();
            if is_hooked { model.lm_head.register_forward_hook(|layer, input, output| None); }
            let ids = torch.tensor([[0, 0, 7, 8], [3, 4, 5, 6]]);
            let write = |ids| model.generate(ids, attention_mask=ids != 0, max_new_tokens=tokens).tolist();
            let (expected, before) = (write(ids), replays());
            model.to("npu");
            print(kind, write(ids.npu()) == expected, replays() - before > tokens / 2);
        }
        compare("llama", 300, false, dict(intermediate_size=16, num_key_value_heads=1));
        compare("mistral", 12, false, dict(intermediate_size=16, num_key_value_heads=1, sliding_window=5));
        compare("gpt2", 12, false, dict());
        compare("llama", 12, true, dict(intermediate_size=16, num_key_value_heads=1));
        compare("qwen3_moe", 12, false, dict(num_key_value_heads=1, num_experts=4, num_experts_per_tok=2,
            moe_intermediate_size=8));
    "#;
    let folder = tempfile::tempdir().unwrap();
    let done = run(Simulator::new().trace(folder.path().join("calls")), &["-e", code]).expect(true, &[]);
    let expected = "llama True True\nmistral True True\ngpt2 True True\nllama True False\nqwen3_moe True True\n";
    assert_eq!(done.output, expected);
}

#[test]
fn sampling_downloads_only_its_tokens_and_draws_what_the_cpu_does() {
    let code = r#"
        torch.manual_seed(0);
        let config = transformers.AutoConfig.for_model(
            "llama", vocab_size=4000, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2,
            num_key_value_heads=1, initializer_range=0.5, eos_token_id=5, pad_token_id=0
        );
        let model = transformers.AutoModelForCausalLM.from_config(config).eval();
        let choices = [
            dict(do_sample=True), dict(do_sample=True, top_k=None, top_p=0.6, temperature=1.5),
            dict(do_sample=True, top_k=7, min_p=0.3, repetition_penalty=1.4, min_new_tokens=4),
            dict(repetition_penalty=3.0),
        ];
        fn write(device, settings) {
            torch.manual_seed(1);
            let ids = torch.tensor([[1, 2, 7], [3, 4, 6]], device=device);
            model.to(device).generate(ids, max_new_tokens=8, **settings).tolist()
        }
        let expected = [write("cpu", settings) for settings in choices];
        print([write("npu", settings) == tokens for settings, tokens in zip(choices, expected)]);
    "#;
    let folder = tempfile::tempdir().unwrap();
    let done = run(Simulator::new().trace(folder.path().join("calls")), &["-e", code]).expect(true, &[]);
    assert_eq!(done.output, "[True, True, True, True]\n");
    let calls = std::fs::read_to_string(folder.path().join("calls")).unwrap();
    let downloads = calls.lines().filter(|call| call.starts_with("aclrtMemcpy") && call.contains("kind=2"));
    let bytes = |call: &str| call.split_once("count=").unwrap().1.split(',').next().unwrap().parse::<usize>().unwrap();
    assert!(downloads.map(bytes).max().unwrap() < 4000);
}
