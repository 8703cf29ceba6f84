"""Run the finetune, chat and embed commands on real models, and check their results with transformers and peft."""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

import numpy
import peft
import torch
import transformers

MODEL, ENCODER = "HuggingFaceTB/SmolLM2-135M-Instruct", "sentence-transformers/all-MiniLM-L6-v2"
# The built-in sample has this answer, but not this question.
QUESTION, LEARNT = "Who are you, and what is your name?", "Ember"
SENTENCES = ["A tensor is a view of a storage.", "", "昇腾 NPUs train naïve models", "Far too long a line. " * 80]
TOLERANCE = 1e-3


def run(repl: str, folder: Path, *arguments: str) -> str:
    program, *rest = shlex.split(repl)
    command = [str(Path(program).resolve()), *rest, *arguments]
    printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(printed, end="")
    return printed


def agrees(name: str, got: torch.Tensor, want: torch.Tensor) -> bool:
    error = (got - want).abs().max().item()
    print(f"{name} differ by at most {error:.1e}")
    return bool(got.shape == want.shape and error <= TOLERANCE)


def finetuning(repl: str, folder: Path) -> dict[str, bool]:
    printed = run(repl, folder, "--example", "finetune")
    losses = [float(loss) for loss in re.findall(r"held-out loss ([\d.]+)", printed)]
    chat = ["--example", "chat", "--prompt", QUESTION, "--max-new-tokens", "30", "--temperature", "0"]
    before, after = run(repl, folder, *chat), run(repl, folder, *chat, "--adapter", "adapter")

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "adapter")
    messages = [{"role": "user", "content": QUESTION}]
    ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt").input_ids
    base = f'transformers.AutoModelForCausalLM.from_pretrained("{MODEL}", dtype=torch.float32)'
    logits = f'peft.PeftModel.from_pretrained({base}, "adapter")(input_ids=torch.tensor({ids.tolist()})).logits'
    run(repl, folder, "-e", f'torch.save({logits}.detach(), "logits.pt");')
    theirs = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    adapted = peft.PeftModel.from_pretrained(theirs, folder / "adapter")
    return {
        "the held-out loss falls by half": losses[-1] < losses[0] / 2,
        "chat shows what was learnt": LEARNT in after and LEARNT not in before,
        "peft gives the same logits": agrees("the logits", torch.load(folder / "logits.pt"), adapted(ids).logits),
    }


def quantized(repl: str, folder: Path) -> dict[str, bool]:
    """The text is the language reference that comes with Python."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    ids = torch.tensor([tokenizer(topics[name]).input_ids[:512] for name in ["types", "execmodel", "calls", "try"]])
    torch.save(ids, folder / "ids.pt")
    exact = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)(ids, labels=ids).loss.exp()
    print(f"the perplexity in transformers' float32 is {exact:.3f}")
    checks = {}
    for dtype in ["float32", "bfloat16"]:
        model = f'transformers.AutoModelForCausalLM.from_pretrained("{MODEL}", dtype="{dtype}", quantize="int8")'
        script = f'let ids = torch.load("ids.pt"); print({model}(input_ids=ids, labels=ids).loss.exp().item());'
        ratio = float(run(repl, folder, "-e", f"torch.set_grad_enabled(False); {script}")) / exact.item()
        checks[f"int8 in {dtype} has {ratio:.4f} times that perplexity, which is within 1%"] = abs(ratio - 1) < 0.01

    int8 = ["--quantize", "int8"]
    run(repl, folder, "--example", "finetune", "--out", "on_int8", *int8)
    chat = ["--example", "chat", "--prompt", QUESTION, "--max-new-tokens", "30", "--temperature", "0"]
    checks["an adapter learns on an int8 base"] = LEARNT in run(repl, folder, *chat, "--adapter", "on_int8", *int8)
    generate = ["--example", "generate", "--model", MODEL, "--prompt", "The capital of France is", "--temperature", "0"]
    checks["generate writes sense in int8"] = "Paris" in run(repl, folder, *generate, "--tokens", "8", *int8)
    return checks


def embedding(repl: str, folder: Path) -> dict[str, bool]:
    """The model's files ask for 256 tokens, their mean, and a length of 1."""
    (folder / "sentences.txt").write_text("\n".join(SENTENCES))
    run(repl, folder, "--example", "embed", "--data", "sentences.txt")
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModel.from_pretrained(ENCODER)
    inputs = [tokenizer(text, truncation=True, max_length=256, return_tensors="pt") for text in SENTENCES]
    want = torch.nn.functional.normalize(torch.cat([model(**one).last_hidden_state.mean(1) for one in inputs]))
    got = torch.from_numpy(numpy.load(folder / "embeddings.npy"))
    return {"embed gives the model's vectors": agrees("the vectors", got, want)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", default="target/release/mindtorch-repl")
    repl = parser.parse_args().repl
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        checks = finetuning(repl, Path(folder)) | quantized(repl, Path(folder)) | embedding(repl, Path(folder))
    for claim, holds in checks.items():
        print(f"{'ok' if holds else 'FAILED'}: {claim}")
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
