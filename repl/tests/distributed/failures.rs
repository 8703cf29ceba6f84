//! Ranks that disagree, fail or stall.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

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
    for mut launcher in launchers(2) {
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

#[test]
fn ranks_that_part_after_many_like_steps_say_so() {
    let steps = |change| {
        format!(
            "for step in 0..9 {{ let x = torch.ones(2, device=device); {change} dist.all_reduce(x); x[0].item(); }}"
        )
    };
    let both_sides =
        "rank 0 is at all_reduce (Sum) of torch.float32 [2], but rank 1 is at all_reduce (Sum) of torch.int";
    // The rank that keeps to the habit is first, and then last.
    for early in [0, 1] {
        let change = format!("if step == 7 {{ if rank != {early} {{ sleep(0.5); }} if rank == 1 {{ x = x.int(); }} }}");
        job_fails(&steps(change), &[], &[both_sides]);
    }
    let leaves = steps("if step == 7 && rank == 1 { exit(0); }".into());
    job_fails(&leaves, &["--timeout", "8"], &["rank 1 has left the group", "within 8s"]);
    let stalls = steps("if step == 7 && rank == 1 { sleep(600); }".into());
    job_fails(&stalls, &["--timeout", "8"], &["within 8s"]);
}

#[test]
fn transfers_that_do_not_match_are_refused() {
    let code =
        "let x = torch.ones(2 + rank, device=device); if rank == 0 { dist.send(x, 1); } else { dist.recv(x, 0); }";
    job_fails(code, &[], &["is at recv of torch.float32 [3]"]);
    let code = "dist.all_to_all_single(torch.ones(2, device=device), torch.ones(2, device=device), None, [2, 0]);";
    job_fails(code, &[], &["rank 0 sends 2 elements to rank 0, which expects 1"]);
}

#[test]
fn a_rank_that_is_stopped_is_named_at_the_timeout() {
    let (folder, port) = (TempDir::new().unwrap(), free_port());
    let code = r#"for step in 0..1000000 {
        let x = torch.ones(1, device=device); dist.all_reduce(x); x.item();
        if step == 5 { write_text("running", ""); }
    }"#;
    let mut victim = lone_rank("1", port, code);
    let victim = victim.current_dir(folder.path()).env("TMPDIR", folder.path()).stderr(Stdio::null());
    let mut victim = victim.spawn().unwrap();
    std::thread::scope(|scope| {
        let survivor = scope.spawn(|| run(&mut lone_rank("0", port, code), folder.path(), false));
        while !folder.path().join("running").exists() && !survivor.is_finished() {
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(Command::new("sh").args(["-c", &format!("kill -STOP {}", victim.id())]).status().unwrap().success());
        let (stopped, printed) = (Instant::now(), survivor.join());
        victim.kill().and_then(|()| victim.wait()).unwrap();
        let printed = printed.unwrap();
        assert!(printed.contains("rank(s) [1] did not get here within 4s"), "{printed}");
        assert!(stopped.elapsed() < Duration::from_secs(20));
    });
}
