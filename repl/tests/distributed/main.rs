//! Jobs of several processes: on HCCL in the simulator, and with the `mpi` feature on Open MPI.

#![cfg(all(unix, feature = "ascend"))]

mod collectives;
mod costs;
mod failures;
mod resuming;
mod sharding;

use std::path::Path;
use std::process::{Command, Output};

use cann_sim::Simulator;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_mindtorch-repl");
const START: &str = "const dist = torch.distributed; dist.init_process_group(timeout=arg(\"timeout\", 60));
    let (rank, device) = (dist.get_rank(), dist.get_device());";

fn on_cards(simulator: Simulator, ranks: usize) -> Command {
    let mut command = Command::new(BINARY);
    simulator.devices(4).configure(command.args(["--nproc", &ranks.to_string()])).unwrap();
    command
}

/// Commands that start so many ranks, each waiting for a script.
fn launchers(ranks: usize) -> Vec<Command> {
    let mut on_cpus = Command::new("mpirun");
    on_cpus.args([
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
        "-np",
        &ranks.to_string(),
        BINARY,
    ]);
    [Some(on_cards(Simulator::new(), ranks)), cfg!(feature = "mpi").then_some(on_cpus)].into_iter().flatten().collect()
}

fn text_of(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

/// Its pipes close only when every rank has ended, so returning shows that none is left behind.
fn run(command: &mut Command, folder: &Path, succeeds: bool) -> String {
    let output = command.current_dir(folder).env("TMPDIR", folder).env("OMP_NUM_THREADS", "1").output().unwrap();
    assert_eq!(output.status.success(), succeeds, "{command:?}\n{}", text_of(&output));
    text_of(&output)
}

fn run_job(mut launcher: Command, folder: &Path, code: &str, options: &[&str], succeeds: bool) -> String {
    std::fs::write(folder.join("job.rhai"), format!("{START}\n{code}")).unwrap();
    run(launcher.arg("job.rhai").args(options), folder, succeeds)
}

#[track_caller]
fn passes(launcher: Command, ranks: usize, code: &str) {
    let printed = run_job(launcher, TempDir::new().unwrap().path(), &format!("{code}\nprint(\"passed\");"), &[], true);
    assert_eq!(printed.matches("passed").count(), ranks, "{printed}");
}

#[track_caller]
fn all_ranks_pass(ranks: usize, code: &str) {
    launchers(ranks).into_iter().for_each(|launcher| passes(launcher, ranks, code));
}

#[track_caller]
fn job_fails(code: &str, options: &[&str], causes: &[&str]) {
    for launcher in launchers(2) {
        let code = format!("{code}\nprint(\"went\", \"on\");");
        let printed = run_job(launcher, TempDir::new().unwrap().path(), &code, options, false);
        assert!(causes.iter().any(|cause| printed.contains(cause)) && !printed.contains("went on"), "{printed}");
    }
}

#[test]
fn the_launcher_keeps_hccl_on_loopback_unless_the_user_chose_an_interface() {
    for (chosen, expected) in
        [(None, "127.0.0.1"), (Some("HCCL_IF_IP"), "chosen"), (Some("HCCL_SOCKET_IFNAME"), "None")]
    {
        let mut command = Command::new(BINARY);
        command.env_remove("HCCL_IF_IP").env_remove("HCCL_SOCKET_IFNAME").envs(chosen.map(|name| (name, "chosen")));
        command.args(["--nproc", "1", "-e", "print(os.getenv(\"HCCL_IF_IP\"));"]);
        assert_eq!(run(&mut command, TempDir::new().unwrap().path(), true).trim(), expected);
    }
}

#[test]
fn buckets_no_sync_buffers_and_unused_parameters_work_together() {
    all_ranks_pass(
        2,
        r#"
        class Net(nn.Module) {
            fn __init__(self) {
                (self.first, self.never, self.sometimes) = (nn.Linear(2, 3), nn.Linear(3, 3), nn.Linear(3, 3));
                self.register_buffer("seen", torch.rand(1));
            }
            fn forward(self, x, deep) {
                self.seen += x.sum();
                (if deep { self.sometimes(self.first(x)) } else { self.first(x) }).pow(2).mean()
            }
        }
        fn batch(rank, part, device) { torch.arange(4.0, device=device).view(2, 2) * (rank + 1) - part }
        torch.manual_seed(0);
        let alone = Net().to(device);
        let seen = alone.seen + batch(0, 0, device).sum() + batch(0, 1, device).sum();
        for other in 0..2 { for part in 0..2 { (alone(batch(other, part, device), other == 1) / 2).backward(); } }

        torch.manual_seed(rank);
        let model = nn.parallel.DistributedDataParallel(Net().to(device), bucket_cap_mb=0.00001);
        with model.no_sync() { model(batch(rank, 0, device), rank == 1).backward(); }
        assert((model.module.sometimes.weight.grad == None) == (rank == 0), "no_sync sends nothing");
        model(batch(rank, 1, device), rank == 1).backward();
        for ours, theirs in zip(model.parameters(), alone.parameters()) {
            assert(torch.equal(ours, theirs));
            assert(if theirs.grad == None { ours.grad == None } else { torch.allclose(ours.grad, theirs.grad, atol=1e-5) });
        }
        assert(torch.allclose(model.module.seen, seen));
        if rank == 0 { with torch.no_grad() { model(batch(0, 0, device), true); } }
        "#,
    );
}

#[test]
fn a_gradient_that_was_kept_does_not_change_with_its_bucket() {
    all_ranks_pass(
        2,
        r#"
        let model = nn.parallel.DistributedDataParallel(nn.Linear(2, 1).to(device));
        let kept = [];
        for step in 0..4 {
            model.zero_grad();
            model(torch.full([2], 2.0 * rank + step, device=device)).backward();
            if step != 1 { kept.append(model.module.weight.grad[0]); }
        }
        assert(torch.stack(kept)[:, 0].tolist() == [1, 3, 4]);
        model(torch.full([2], 2.0 * rank, device=device)).backward();
        assert(model.module.weight.grad.tolist() == [[5, 5]] && model.module.bias.grad == 2);
        "#,
    );
}

#[test]
fn two_ranks_that_resume_end_with_the_weights_of_one_process() {
    let (folder, script) =
        (TempDir::new().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/distributed.rhai"));
    let train = |mut command: Command, path: &str, epochs| {
        command.args([script, "--batch-size", "368", "--checkpoint", path, "--epochs", epochs]);
        let printed = run(&mut command, folder.path(), true);
        let saved = mindtorch::load(folder.path().join(path)).unwrap().into_dict().unwrap();
        let weights = saved.get("model").unwrap().into_dict().unwrap().items().into_iter();
        (
            printed,
            weights.flat_map(|(_, weight)| weight.into_tensor().unwrap().to_vec::<f32>().unwrap()).collect::<Vec<_>>(),
        )
    };
    let (_, alone) = train(Command::new(BINARY), "alone.pt", "2");
    for (number, (first, second)) in launchers(2).into_iter().zip(launchers(2)).enumerate() {
        let path = format!("together{number}.pt");
        let (early, (printed, together)) = (train(first, &path, "1").1, train(second, &path, "2"));
        let distance = |other: &[f32]| alone.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(printed.contains("2 rank(s)") && printed.contains("after epoch 1"), "{printed}");
        assert!(distance(&together) < 1e-5 && distance(&early) > 1e-3, "{}", distance(&together));
    }
}

/// One of two ranks that no launcher watches over.
fn lone_rank(rank: &str, port: u16, code: &str) -> Command {
    let mut command = Command::new(BINARY);
    Simulator::new().configure(&mut command).unwrap();
    command.envs([
        ("RANK", rank),
        ("WORLD_SIZE", "2"),
        ("MASTER_ADDR", "127.0.0.1"),
        ("MASTER_PORT", &port.to_string()),
    ]);
    command.args(["-e", &format!("{START}{code}"), "--timeout", "4"]);
    command
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_says_how_to_get_it() {
    let mut command = Command::new(BINARY);
    command.args(["-e", "torch.distributed.init_process_group(\"mpi\")"]);
    assert!(run(&mut command, Path::new("."), false).contains("--features mpi"));
}
