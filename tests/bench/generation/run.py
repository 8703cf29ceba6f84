"""Time a Llama model's prompt and generation beside llama.cpp, in turn, on the same cores.

Needs torch, safetensors, huggingface_hub and gguf, and the folder that build_llama_cpp.sh has filled.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

READ, WRITTEN = 256, 64
# Each of our dtypes, perhaps with quantized weights, and the format of llama.cpp that it is to be at least as fast as.
RIVALS = {"float32": None, "float16": "F16", "bfloat16": "F16", "float32 int8": "Q8_0", "bfloat16 int8": "Q8_0"}


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def write_twin(folder: Path, path: Path) -> None:
    """The same weights in float16, for timing only: there is no tokenizer, and rotary pairs are not reordered."""
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in load_file(folder / "model.safetensors").items():
        stored = weight.half() if weight.dim() == 2 else weight.float()
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def our_rates(repl: str, folder: Path, weights: str) -> list[float]:
    script = Path(__file__).with_name("rates.rhai")
    options = [f"--{name}={value}" for name, value in zip(["dtype", "quantize"], weights.split())]
    printed = output_of(repl, script, "--model", folder, *options, "--read", READ, "--written", WRITTEN)
    return [float(rate) for rate in printed.split()]


def their_rates(llama: Path, twin: Path) -> list[float]:
    sizes = ["-p", READ, "-n", WRITTEN, "-t", len(os.sched_getaffinity(0)), "-r", 1]
    return [
        test["avg_ts"] for test in json.loads(output_of(llama / "bin/llama-bench", "-m", twin, *sizes, "-o", "json"))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llama", type=Path, required=True, help="the folder given to build_llama_cpp.sh")
    parser.add_argument("--repl", default="target/release/mindtorch-repl")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name on the Hub")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    folder = Path(snapshot_download(options.model, allow_patterns=["*config.json", "model.safetensors"]))

    with tempfile.TemporaryDirectory() as scratch:
        twins = {kind: Path(scratch, f"{kind}.gguf") for kind in ["F16", "Q8_0"]}
        write_twin(folder, twins["F16"])
        output_of(options.llama / "bin/llama-quantize", twins["F16"], twins["Q8_0"], "Q8_0")
        rounds = [
            {dtype: our_rates(options.repl, folder, dtype) for dtype in RIVALS}
            | {kind: their_rates(options.llama, twin) for kind, twin in twins.items()}
            for _ in range(options.rounds)
        ]

    rates = {name: [statistics.median(each[name][job] for each in rounds) for job in range(2)] for name in rounds[0]}
    slow = [
        dtype for dtype, rival in RIVALS.items() if rival and any(a < b for a, b in zip(rates[dtype], rates[rival]))
    ]
    for name, (reading, writing) in rates.items():
        program, verdict = "mindtorch" if name in RIVALS else "llama.cpp", ": too slow" if name in slow else ""
        print(f"{program} {name:13} reads {reading:4.0f} and writes {writing:5.1f} tokens a second{verdict}")
    sys.exit(1 if slow else 0)


if __name__ == "__main__":
    main()
