//! What the collectives compute, and how the ranks meet.

use cann_sim::Chip;

use super::*;

#[test]
fn the_collectives_give_their_results() {
    all_ranks_pass(
        2,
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

const REDUCTIONS: &str = r#"
    for dtype in [torch.float32, torch.int64, torch.uint8] {
        let own = || torch.arange(6, dtype=dtype, device=device).view(3, 2) + rank;
        let (part, input) = (torch.zeros(2, dtype=dtype, device=device), own());
        dist.reduce_scatter_tensor(part, input);
        assert(part.tolist() == [6 * rank + 3, 6 * rank + 6] && torch.equal(input, own()), `${dtype} ${part}`);
        dist.reduce(input, dst=1, op=dist.ReduceOp.MAX);
        assert(torch.equal(input, own() + (rank == 1)), `${dtype} ${input}`);
        dist.broadcast(input[1], src=2);
        assert(input[1].tolist() == [4, 5]);
    }
    let (x, mean) = (torch.full([3], 3.0 * rank, device=device), torch.zeros(1, device=device));
    dist.reduce_scatter_tensor(mean, x, op=dist.ReduceOp.AVG);
    dist.reduce(x, dst=2, op=dist.ReduceOp.AVG);
    assert(mean == 3 && x[0] == [0, 3, 3][rank]);
"#;

#[test]
fn reductions_reach_only_the_ranks_that_they_are_for() {
    all_ranks_pass(3, REDUCTIONS);
    passes(on_cards(Simulator::new().chip(Chip::Ascend310P), 3), 3, REDUCTIONS);
}

#[test]
fn tensors_and_objects_move_between_ranks() {
    all_ranks_pass(
        3,
        r#"
        let joined = torch.zeros(2, 3, device=device).t();
        joined[rank] = rank + 1;
        dist.all_gather_into_tensor(joined, joined[rank]);
        assert(joined.tolist() == [[1, 1], [2, 2], [3, 3]]);

        let out = torch.zeros(3, dtype=torch.int64, device=device);
        dist.all_to_all_single(out, torch.arange(3, device=device) + 10 * rank);
        assert(out.tolist() == [rank, 10 + rank, 20 + rank]);
        // Each rank sends as many rows as the receiver's number.
        let out = torch.zeros(3 * rank, 2, device=device);
        let rows = torch.tensor([[1.0, rank], [2, rank], [2, rank]], device=device);
        dist.all_to_all_single(out, rows, [rank] * 3, [0, 1, 2]);
        assert(out.tolist() == [[rank, source] for source in 0..3 for _ in 0..rank]);

        let token = torch.tensor([5.0], device=device);
        if rank != 0 { assert(dist.recv(token, src=rank - 1) == rank - 1); }
        dist.send(token * 2, dst=(rank + 1) % 3);
        if rank == 0 { dist.recv(token, src=2); }
        assert(token == [40, 10, 20][rank]);

        let all = [None] * 3;
        dist.all_gather_object(all, dict(name="x" * rank, seen=torch.ones(rank, device=device)));
        assert(all.map(|one| (one.name, len(one.seen))) == [("", 0), ("x", 1), ("xx", 2)]);
        let settings = [rank, `rank ${rank}`];
        dist.broadcast_object_list(settings, src=1);
        assert(settings == [1, "rank 1"]);
        "#,
    );
}

#[test]
fn groups_work_apart_and_handles_are_waited_for_in_any_order() {
    all_ranks_pass(
        3,
        r#"
        let (ends, upper, lone) = (dist.new_group([2, 0]), dist.new_group([1, 2]), dist.new_group([1]));
        assert(dist.get_rank(ends) == [0, -1, 1][rank] && dist.get_world_size(upper) == [-1, 2, 2][rank]);
        for step in 0..4 {
            let (a, b, c) = [torch.full([2], rank + 1.0, device=device) for _ in 0..3];
            let handles = [
                dist.all_reduce(a, group=ends, async_op=True),
                dist.broadcast(b, src=2, group=upper, async_op=True),
                dist.all_reduce(c, async_op=True),
            ];
            dist.all_reduce(torch.ones(1, device=device), group=lone);
            for handle in reversed(handles) { assert(handle.wait()); }
            assert((a[0].item(), b[0].item(), c[0].item()) == ([4, 2, 4][rank], [1, 3, 3][rank], 6));
            assert(all(handle.is_completed() for handle in handles));
        }
        // Rank 0 has finished by the time that the others use their group.
        if rank != 0 {
            sleep(0.3);
            let model = nn.parallel.DistributedDataParallel(nn.Linear(1, 1).to(device), process_group=upper);
            model(torch.full([1], 2.0 * rank, device=device)).backward();
            assert(model.module.weight.grad == 3);
        }
        "#,
    );
}

#[test]
fn ranks_without_a_launcher_meet_where_init_method_says() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("meeting");
    std::fs::write(&file, "left from an earlier job").unwrap();
    for method in [format!("tcp://127.0.0.1:{}", free_port()), format!("file://{}", file.display())] {
        let rank = |rank: usize| {
            let mut command = Command::new(BINARY);
            Simulator::new().configure(command.env_remove("MASTER_ADDR")).unwrap();
            let code = format!(
                r#"const dist = torch.distributed; dist.init_process_group("hccl", {method:?}, rank={rank}, world_size=2);
                let x = torch.ones(1, device=dist.get_device()); dist.all_reduce(x); print(x.item());"#
            );
            assert_eq!(run(command.args(["-e", &code]), folder.path(), true).trim(), "2.0");
        };
        std::thread::scope(|scope| (scope.spawn(|| rank(0)), rank(1)).1);
    }
    assert!(!file.exists());
}

#[test]
fn each_stream_that_waits_for_a_handle_sees_the_result() {
    let code = r#"
        let (x, side) = (torch.ones(4, device=device), torch.npu.Stream());
        side.wait_stream(torch.npu.current_stream());
        let work = dist.all_reduce(x, async_op=True);
        work.wait();
        with torch.npu.stream(side) { work.wait(); assert((x * 1).sum().item() == 8); }
    "#;
    passes(on_cards(Simulator::new(), 2), 2, code);
}
