"""How much card memory mindtorch and torch_npu reserve for the same allocations."""

import random
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import torch
from trial import Trial

MOST = 1.5
MIB = 1 << 20

# Each step frees what a slot holds, and then gives it a tensor of so many float32 elements.
Steps = list[tuple[int, int]]


def sequences() -> dict[str, Steps]:
    draw = random.Random(0)
    rows = list(range(72, 513, 8))
    return {
        "growing": [(0, count * 65536) for count in rows],
        "shrinking": [(0, count * 65536) for count in reversed(rows)],
        "random": [(0, draw.randint(65, 512) * 65536) for _ in rows],
        "random, 32 alive": [(draw.randrange(32), round(2 ** draw.uniform(4, 23))) for _ in range(1000)],
        "small, 200 alive": [(draw.randrange(200), draw.randint(1, 200_000)) for _ in range(1000)],
        "batches of varying length": [
            (layer, length * width)
            for length in (draw.randint(16, 512) for _ in range(40))
            for layer, width in enumerate([1024, 4096, 1024, 16384] * 4)
        ],
    }


def theirs(steps: Steps) -> int:
    torch.npu.empty_cache()
    before, peak = torch.npu.memory_reserved(), 0
    slots: dict[int, torch.Tensor] = {}
    for slot, count in steps:
        slots.pop(slot, None)
        slots[slot] = torch.empty(count, device="npu")
        peak = max(peak, torch.npu.memory_reserved() - before)
    return peak


def ours(steps: Steps, repl: Path) -> int:
    script = f"""
        let slots = [];
        slots.pad({max(slot for slot, _ in steps) + 1}, ());
        let peak = 0;
        for step in {[list(step) for step in steps]} {{
            slots[step[0]] = ();
            slots[step[0]] = torch.empty(step[1], device="npu");
            peak = max(peak, torch.npu.memory_reserved());
        }}
        print(peak);
    """
    with tempfile.NamedTemporaryFile("w", suffix=".rhai") as file:
        print(script, file=file, flush=True)
        return int(subprocess.run([repl, file.name], check=True, stdout=subprocess.PIPE).stdout)


def compare(name: str, steps: Steps, repl: Path) -> str | None:
    own, vendors = ours(steps, repl), theirs(steps)
    print(f"    {name}: mindtorch reserves {own / MIB:.0f} MiB, and torch_npu {vendors / MIB:.0f} MiB", flush=True)
    if own < 4 * max(count for _, count in steps):
        return "mindtorch reports less than its largest tensor"
    return None if own <= MOST * vendors else f"mindtorch reserves {own / vendors:.2f} times as much"


def trials(repl: Path) -> list[Trial]:
    return [(f"memory/{name}", partial(compare, name, steps, repl)) for name, steps in sequences().items()]
