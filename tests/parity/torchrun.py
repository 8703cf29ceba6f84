"""Jobs that PyTorch's torchrun starts, on simulated cards and on loopback."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile

# The first attempt fails after the ranks have met, so that the second finds its address in the store.
JOB = """
    const dist = torch.distributed;
    dist.init_process_group(timeout=120);
    let model = dist.fsdp.fully_shard(nn.Linear(1, 2));
    model(torch.full([1], arg("scale", 1.0) * dist.get_rank(), device=dist.get_device())).sum().backward();
    let gradient = model.weight.grad.full_tensor().sum().item();
    assert(!arg("fails-once", false) || os.getenv("TORCHELASTIC_RESTART_COUNT") != "0", "on purpose");
    print(`rank ${dist.get_rank()} on ${dist.get_device()}: ${gradient}`);
"""


def neighbouring_ports() -> int:
    """A free port that another free one follows."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first:
            port: int = first.getsockname()[1]
            try:
                socket.create_server(("127.0.0.1", port + 1)).close()
            except (OSError, OverflowError):
                continue
            return port


def start(repl: str, port: int, options: list[str], folder: str) -> subprocess.Popen[str]:
    launcher = [sys.executable, "-m", "torch.distributed.run", "--no-python", "--nproc-per-node=2", "--max-restarts=1"]
    command = [*launcher, "--master-addr=127.0.0.1", f"--master-port={port}", repl, "-e", JOB, *options]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "TMPDIR": folder}
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", required=True)
    repl, port = parser.parse_args().repl, neighbouring_ports()
    with tempfile.TemporaryDirectory() as folder:
        steady = start(repl, port, ["--scale", "3"], folder)
        restarted = start(repl, port + 1, ["--scale", "5", "--fails-once"], folder)
        results = [(job.communicate()[0], job.returncode) for job in (steady, restarted)]
    for (printed, code), scale, restarts in zip(results, (3.0, 5.0), (False, True), strict=True):
        is_right = all(f"rank {rank} on npu:{rank}: {scale}" in printed for rank in range(2))
        has_restarted = "assertion failed: on purpose" in printed
        if code != 0 or not is_right or has_restarted != restarts:
            sys.exit(printed)
    print("two jobs on neighbouring ports agree with themselves, one after a restart")


if __name__ == "__main__":
    main()
