//! Jobs of several processes: on HCCL in the simulator, and with the `mpi` feature on Open MPI.

#![cfg(all(unix, feature = "ascend"))]

use std::path::Path;
use std::process::{Command, Output};

use cann_sim::Simulator;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_mindtorch-repl");
const START: &str = "const dist = torch.distributed; dist.init_process_group(timeout=arg(\"timeout\", 60));
    let (rank, device) = (dist.get_rank(), dist.get_device());";

/// Commands that start two ranks, each waiting for a script.
fn launchers() -> Vec<Command> {
    let mut on_cards = Command::new(BINARY);
    Simulator::new().configure(on_cards.args(["--nproc", "2"])).unwrap();
    let mut on_cpus = Command::new("mpirun");
    on_cpus.args(["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-np", "2", BINARY]);
    [Some(on_cards), cfg!(feature = "mpi").then_some(on_cpus)].into_iter().flatten().collect()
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

fn on_two_ranks(code: &str, options: &[&str], succeeds: bool) -> Vec<String> {
    let job = |mut launcher: Command| {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("job.rhai"), format!("{START}\n{code}")).unwrap();
        run(launcher.arg("job.rhai").args(options), folder.path(), succeeds)
    };
    launchers().into_iter().map(job).collect()
}

#[track_caller]
fn both_ranks_pass(code: &str) {
    for printed in on_two_ranks(&format!("{code}\nprint(\"passed\");"), &[], true) {
        assert_eq!(printed.matches("passed").count(), 2, "{printed}");
    }
}

#[track_caller]
fn job_fails(code: &str, options: &[&str], causes: &[&str]) {
    for printed in on_two_ranks(&format!("{code}\nprint(\"went\", \"on\");"), options, false) {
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
fn the_collectives_give_their_results() {
    both_ranks_pass(
        r#"
        for dtype in [torch.float32, torch.float16, torch.bfloat16, torch.int64, torch.int32, torch.uint8] {
            let ops = dist.ReduceOp;
            for op, want in [(None, [5, 9]), (ops.MAX, [3, 5]), (ops.MIN, [2, 4]), (ops.PRODUCT, [6, 20])] {
                let x = torch.arange(6, dtype=dtype, device=device) + rank;
                dist.all_reduce(x[2::2], op=op);
                assert(x[2::2].tolist() == want && x[3] == 3 + rank, `${dtype} ${x}`);
            }
        }
        let mean = torch.tensor(rank + 1.0, device=device);
        dist.all_reduce(mean, op=dist.ReduceOp.AVG);
        let flags = torch.tensor([rank == 0, rank == 1], device=device);
        dist.broadcast(flags, src=1);
        let all = [torch.zeros(1, 2, device=device), torch.zeros(1, 2, device=device)];
        dist.all_gather(all, torch.full([1, 2], rank + 7.0, device=device));
        dist.all_reduce(torch.zeros(0, device=device));
        dist.barrier();
        assert(mean == 1.5 && flags.tolist() == [False, True] && torch.cat(all).tolist() == [[7, 7], [8, 8]]);
        "#,
    );
}

#[test]
fn buckets_no_sync_buffers_and_unused_parameters_work_together() {
    both_ranks_pass(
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
    for (number, (first, second)) in launchers().into_iter().zip(launchers()).enumerate() {
        let path = format!("together{number}.pt");
        let (early, (printed, together)) = (train(first, &path, "1").1, train(second, &path, "2"));
        let distance = |other: &[f32]| alone.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(printed.contains("2 rank(s)") && printed.contains("after epoch 1"), "{printed}");
        assert!(distance(&together) < 1e-5 && distance(&early) > 1e-3, "{}", distance(&together));
    }
}

#[test]
fn ranks_that_disagree_about_shapes_all_say_so() {
    job_fails(
        "dist.all_reduce(torch.ones(2 + rank, device=device));",
        &[],
        &["but rank 1 is at all_reduce (Sum) of torch.float32 [3]"],
    );
    job_fails(
        "nn.parallel.DistributedDataParallel(nn.Linear(2 + rank, 3 - rank).to(device));",
        &[],
        &["the ranks disagree"],
    );
}

#[test]
fn a_rank_that_fails_or_stalls_ends_the_job() {
    job_fails("if rank == 1 { throw \"out of luck\"; } dist.barrier();", &[], &["out of luck"]);
    job_fails("if rank == 1 { sleep(600); } dist.barrier();", &["--timeout", "8"], &["within 8s"]);
}

#[test]
fn a_killed_rank_ends_the_job() {
    for mut launcher in launchers() {
        let folder = TempDir::new().unwrap();
        let (at, code) = (
            folder.path().to_owned(),
            r#"
            if rank == 1 { write_text("victim", "ready"); }
            loop { let x = torch.ones(4, device=device); dist.all_reduce(x); x.sum().item(); }"#,
        );
        std::fs::write(at.join("job.rhai"), format!("{START}{code}")).unwrap();
        let killer = std::thread::spawn(move || {
            while !at.join("victim").exists() {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            let is_victim = |process: &Path| {
                let variables = std::fs::read(process.join("environ")).unwrap_or_default();
                let has =
                    |wanted: &str| variables.split(|&byte| byte == 0).any(|variable| variable == wanted.as_bytes());
                has(&format!("TMPDIR={}", at.display())) && (has("RANK=1") || has("OMPI_COMM_WORLD_RANK=1"))
            };
            let victim =
                std::fs::read_dir("/proc").unwrap().flatten().find(|process| is_victim(&process.path())).unwrap();
            assert!(
                Command::new("sh")
                    .arg("-c")
                    .arg(format!("kill -9 {}", victim.file_name().display()))
                    .status()
                    .unwrap()
                    .success()
            );
        });
        let printed = run(launcher.arg("job.rhai"), folder.path(), false);
        killer.join().unwrap();
        assert!(printed.contains("rank 1"), "{printed}");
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

#[test]
fn a_rank_that_never_arrives_is_named() {
    let folder = TempDir::new().unwrap();
    assert!(run(&mut lone_rank("0", free_port(), ""), folder.path(), false).contains("rank(s) [1] did not reach"));
    assert!(run(&mut lone_rank("1", free_port(), ""), folder.path(), false).contains("rank 0 did not answer"));
}

#[test]
fn a_rank_that_waits_on_its_card_for_a_dead_one_ends_too() {
    let (folder, port) = (TempDir::new().unwrap(), free_port());
    let code = "let x = torch.ones(1, device=device); dist.all_reduce(x); x.item()";
    // Rank 1 agrees to the collective, and then fails to start it.
    let mut doomed = lone_rank("1", port, code);
    Simulator::new().faults("HcclAllReduce=4").configure(&mut doomed).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(run(&mut doomed, folder.path(), false).contains("HcclAllReduce failed")));
        assert!(run(&mut lone_rank("0", port, code), folder.path(), false).contains("rank 1 has failed"));
    });
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_says_how_to_get_it() {
    let mut command = Command::new(BINARY);
    command.args(["-e", "torch.distributed.init_process_group(\"mpi\")"]);
    assert!(run(&mut command, Path::new("."), false).contains("--features mpi"));
}
