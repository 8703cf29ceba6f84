//! The examples, the selftest and a job of two ranks on each simulated chip, with no CPU fallback.

#![cfg(all(unix, feature = "ascend"))]

use std::path::Path;
use std::process::Command;

use cann_sim::{Chip, Simulator};

const CHIPS: [Chip; 5] = [Chip::Ascend910B, Chip::Ascend910A, Chip::Ascend310P, Chip::Ascend310B, Chip::Ascend950];

/// Whether the binary succeeded, and its standard output and error.
fn run(chip: Chip, arguments: &[&str]) -> (bool, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mindtorch-repl"));
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).env_remove("MINDTORCH_NPU_FALLBACK");
    Simulator::new().chip(chip).configure(&mut command).unwrap();
    let done = command.args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (done.status.success(), text(done.stdout), text(done.stderr))
}

/// The losses that a script prints. Whatever goes through the host warns, so standard error must be empty.
fn losses(chip: Chip, device: &str, arguments: &[&str]) -> Vec<f64> {
    let (succeeded, output, errors) = run(chip, &[arguments, &["--device", device]].concat());
    assert!(succeeded && errors.is_empty() && output.contains(&format!("on {device}")), "{chip:?}: {output}{errors}");
    output.lines().filter_map(|line| line.split_once("loss ")).map(|(_, loss)| loss.parse().unwrap()).collect()
}

/// `untrained` is a loss that the last one must be below.
fn trains_as_on_the_cpu(arguments: &[&str], untrained: f64) {
    let want = losses(Chip::Ascend910B, "cpu", arguments);
    assert!(*want.last().unwrap() < untrained, "{want:?}");
    for chip in CHIPS {
        // Losses are printed to four places, and float16 has three digits.
        let margin = if matches!(chip, Chip::Ascend910B | Chip::Ascend950) { 2e-4 } else { 3e-3 };
        let got = losses(chip, "npu", arguments);
        let agree = got.len() == want.len() && got.iter().zip(&want).all(|(got, want)| (got - want).abs() < margin);
        assert!(agree, "{chip:?}: {got:?}, and on the CPU {want:?}");
    }
}

#[test]
fn digits_trains_on_every_chip() {
    trains_as_on_the_cpu(&["scripts/digits.rhai", "--epochs", "1", "--hidden", "8", "--lr", "0.2"], 2.0);
}

/// Writes 16 images of 6 x 6 pixels in MNIST's format, whose brightness tells the two labels apart.
fn write_images(folder: &Path) {
    let labels: Vec<u8> = (0..16).map(|image| image % 2).collect();
    let pixels: Vec<u8> = (0..16 * 36).map(|at| (at * at % 101) as u8 + labels[at / 36] * 150).collect();
    let idx = |sizes: &[u32], values: &[u8]| {
        let sizes = sizes.iter().flat_map(|size| size.to_be_bytes()).collect::<Vec<_>>();
        [&[0, 0, 8, sizes.len() as u8 / 4], &sizes[..], values].concat()
    };
    for part in ["train", "t10k"] {
        std::fs::write(folder.join(format!("{part}-images-idx3-ubyte")), idx(&[16, 6, 6], &pixels)).unwrap();
        std::fs::write(folder.join(format!("{part}-labels-idx1-ubyte")), idx(&[16], &labels)).unwrap();
    }
}

#[test]
fn the_cnn_trains_on_every_chip() {
    let folder = tempfile::tempdir().unwrap();
    write_images(folder.path());
    let sizes = ["--epochs", "3", "--batch-size", "8", "--width", "2"];
    trains_as_on_the_cpu(&[&["scripts/cnn.rhai", "--data", folder.path().to_str().unwrap()], &sizes[..]].concat(), 2.3);
}

#[test]
fn the_gpt_trains_on_every_chip() {
    let sizes = "--steps 8 --batch-size 4 --context 8 --width 8 --layers 1 --heads 2 --lr 0.03 --sample 3";
    trains_as_on_the_cpu(&["scripts/gpt.rhai"].into_iter().chain(sizes.split(' ')).collect::<Vec<_>>(), 2.8);
}

fn passes_the_selftest(chip: Chip) {
    let (succeeded, output, errors) = run(chip, &["selftest"]);
    let report = output.split_once("----- report").map_or(output.as_str(), |(_, report)| report);
    assert!(succeeded && report.contains(" 0 failed"), "{report}{errors}");
}

#[test]
fn a_910a_passes_the_selftest() {
    passes_the_selftest(Chip::Ascend910A);
}

#[test]
fn a_310p_passes_the_selftest() {
    passes_the_selftest(Chip::Ascend310P);
}

#[test]
fn a_310b_passes_the_selftest() {
    passes_the_selftest(Chip::Ascend310B);
}

#[test]
fn a_950_passes_the_selftest() {
    passes_the_selftest(Chip::Ascend950);
}

/// CANN's shortcut for an expanded index would overwrite instead. Only scripts can ask for this reduction.
#[test]
fn a_910b_multiplies_through_an_expanded_index() {
    let source = r#"
        let rows = torch.tensor([[1], [0]], device="npu").expand(2, 2);
        let x = torch.tensor([[2.0, 3.0], [5.0, 7.0]], device="npu");
        let product = x.scatter(0, rows, x, reduce="multiply");
        assert(product.tolist() == [[10.0, 21.0], [10.0, 21.0]], `${product}`);
    "#;
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("scatter.rhai");
    std::fs::write(&script, source).unwrap();
    let (succeeded, output, errors) = run(Chip::Ascend910B, &[script.to_str().unwrap()]);
    assert!(succeeded && errors.is_empty(), "{output}{errors}");
}

const JOB: &str = r#"
    const dist = torch.distributed;
    dist.init_process_group(timeout=60);
    let (rank, device, big) = (dist.get_rank(), dist.get_device(), (1 << 55) + 1);
    let ops = dist.ReduceOp;
    let results = [(None, [big + 2, -2]), (ops.MAX, [big, 3]), (ops.MIN, [2, -5]), (ops.PRODUCT, [2 * big, -15])];
    for op, want in results {
        let x = torch.tensor([[big, -5], [2, 3]][rank], device=device);
        dist.all_reduce(x, op=op);
        assert(x.tolist() == want, `${x}`);
    }
    let sent = torch.tensor([-1.5, float("inf"), 7.0], device=device) * (rank + 1);
    dist.broadcast(sent, src=1);
    assert(sent.tolist() == [-3.0, float("inf"), 14.0]);

    torch.manual_seed(0);
    let first = nn.Linear(2, 3).to(device);
    torch.manual_seed(rank);
    let layers = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3)).to(device);
    let model = nn.parallel.DistributedDataParallel(layers);
    assert(torch.equal(layers[0].weight, first.weight));
    (model(torch.randn(4, 2, device=device)).sum() * (rank + 1)).backward();
    assert(layers[1].bias.grad.tolist() == [6, 6, 6]);
    print("passed");
"#;

fn on_two_ranks(chip: Chip) -> (bool, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("job.rhai");
    std::fs::write(&script, JOB).unwrap();
    run(chip, &["--nproc", "2", script.to_str().unwrap()])
}

#[test]
fn a_310p_trains_on_two_ranks_without_hccls_broadcast_or_its_int64() {
    let (succeeded, output, errors) = on_two_ranks(Chip::Ascend310P);
    assert!(succeeded && output.matches("passed").count() == 2, "{output}{errors}");
}

#[test]
fn a_310b_says_that_it_has_no_hccl() {
    let (succeeded, _, errors) = on_two_ranks(Chip::Ascend310B);
    assert!(!succeeded && errors.contains("(Ascend310B4, simulated), this chip has no HCCL"), "{errors}");
}
