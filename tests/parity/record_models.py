"""Record tests/models/recorded from transformers and peft."""

import shutil
from pathlib import Path

import safetensors.torch
import transformers
from model_cases import CASES, load, make_inputs, make_prompts, results, save

RECORDED = Path(__file__).resolve().parents[1] / "models/recorded"


def main() -> None:
    transformers.logging.disable_progress_bar()
    shutil.rmtree(RECORDED, ignore_errors=True)
    for name, case in CASES.items():
        folder = RECORDED / name
        save(case, folder, scale=1)
        model = load(case, folder)
        inputs = make_inputs(case, model.config, scale=1)
        prompts = {f"prompt.{key}": value for key, value in make_prompts(case).items()}
        found = inputs | prompts | results(case, model, inputs)
        expected = {key: value.contiguous().clone() for key, value in found.items()}
        safetensors.torch.save_file(expected, folder / "expected.safetensors")


if __name__ == "__main__":
    main()
