"""For every architecture: we load what transformers and peft save, they load what we save, and the results agree."""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import transformers
from model_cases import CASES, CAUSAL, Case, Settings, Tensors, load, make_inputs, make_prompts, results, save

TOLERANCE = 1e-4


def prepare(case: Case, folder: Path, scale: int) -> Settings:
    """Save a model and its inputs, and describe the same kind of model for the script."""
    save(case, folder / "theirs", scale)
    inputs = make_inputs(case, transformers.AutoConfig.from_pretrained(folder / "theirs"), scale)
    torch.save({"inputs": inputs, "prompts": make_prompts(case)}, folder / "inputs.pt")
    return {
        "folder": str(folder),
        "auto_class": f"AutoModel{case.head}",
        "model_type": case.model_type,
        "settings": case.all_settings(scale) | (case.old_form or {}),
        "generation": case.all_generation() if case.head == CAUSAL else {},
        "lora": case.lora,
        "shard_size": case.shard_size * scale**2,
        "spread": 0.3 / scale**0.5,
    }


def distance(got: Tensors, want: Tensors) -> float:
    """The largest difference, as a share of the largest expected element where that is above 1."""
    if got.keys() != want.keys() or any(got[name].shape != want[name].shape for name in want):
        return float("inf")
    gaps = [(got[name] - want[name]).abs().max() / want[name].abs().max().clamp(min=1) for name in want]
    return float(torch.stack(gaps).detach().max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", default="target/release/mindtorch-repl", help="command that runs mindtorch-repl")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--scale", type=int, default=10, help="how many times as wide and long as the recorded cases")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        jobs = [prepare(case, root / name, options.scale) for name, case in CASES.items()]
        (root / "jobs.json").write_text(json.dumps(jobs))
        arguments = [Path(__file__).with_suffix(".rhai"), "--jobs", root / "jobs.json", "--device", options.device]
        subprocess.run([*shlex.split(options.repl), *map(str, arguments)], check=True)
        agreeing = 0
        for name, case in CASES.items():
            inputs = torch.load(root / name / "inputs.pt")["inputs"]
            gaps = [
                distance(
                    torch.load(root / name / f"{side}.pt", map_location="cpu"),
                    results(case, load(case, root / name / side), inputs),
                )
                for side in ("theirs", "ours")
            ]
            agreeing += all(gap <= TOLERANCE for gap in gaps)
            print(f"{name:20} saved there: {gaps[0]:.1e}   saved here: {gaps[1]:.1e}")
    print(f"{agreeing} of {len(CASES)} models agree within {TOLERANCE}")
    sys.exit(0 if agreeing == len(CASES) else 1)


if __name__ == "__main__":
    main()
