"""Compare real checkpoints with transformers, from raw text or a photo, and measure the memory that loading takes."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import PIL.Image
import torch
import transformers

TOLERANCE = 1e-3
NEW_TOKENS = 24
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = ["Ada Lovelace wrote the first program in London, in 1843.", "What a naïve, dull film!"]
CHECKPOINTS = {
    SMOLLM: "AutoModelForCausalLM",
    "sentence-transformers/all-MiniLM-L6-v2": "AutoModel",
    "dslim/bert-base-NER": "AutoModelForTokenClassification",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "AutoModelForSequenceClassification",
    "google/vit-base-patch16-224": "AutoModelForImageClassification",
}
MORE = {
    "openai-community/gpt2": "AutoModelForCausalLM",
    "FacebookAI/roberta-base": "AutoModel",
    "FacebookAI/xlm-roberta-base": "AutoModel",
    "google-bert/bert-base-uncased": "AutoModel",
}


def run(repl: str, code: str) -> int:
    """Run a script, and give its peak memory in bytes."""
    process = subprocess.Popen([*shlex.split(repl), "-e", code])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"this failed: {code}")
    return usage.ru_maxrss * 1024


def agrees(repl: str, name: str, auto_class: str, folder: Path) -> bool:
    writes = auto_class == "AutoModelForCausalLM"
    if auto_class == "AutoModelForImageClassification":
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        inputs = processor(PIL.Image.open(folder / "photo.png"), return_tensors="pt")
        prepare = f"""let processor = transformers.AutoImageProcessor.from_pretrained("{name}");
            let inputs = processor(datasets.read_image("{folder}/photo.png"), return_tensors="pt");"""
    else:
        side = "left" if writes else "right"
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side=side)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        inputs = tokenizer(TEXTS, padding=True, return_tensors="pt")
        prepare = f"""let tokenizer = transformers.AutoTokenizer.from_pretrained("{name}", padding_side="{side}");
            tokenizer.pad_token = tokenizer.pad_token ?? tokenizer.eos_token;
            let inputs = tokenizer({json.dumps(TEXTS, ensure_ascii=False)}, padding=True, return_tensors="pt");"""
    written = f"model.generate(max_new_tokens={NEW_TOKENS}, do_sample=False, **inputs)" if writes else "None"
    run(
        repl,
        f"""{prepare} let model = transformers.{auto_class}.from_pretrained("{name}", dtype=torch.float32);
        with torch.no_grad() {{ torch.save([model(**inputs)[0], {written}], "{folder}/ours.pt"); }}""",
    )
    output, tokens = torch.load(folder / "ours.pt")
    model = getattr(transformers, auto_class).from_pretrained(name, dtype=torch.float32)
    expected = model(**inputs)[0]
    if writes and output.shape == expected.shape:
        # Left padding attends to nothing, and there transformers' own float32 is 8e-4 away from its float64.
        output, expected = (logits[inputs.attention_mask == 1] for logits in (output, expected))
    error = (output - expected).abs().max().item() if output.shape == expected.shape else float("inf")
    is_alike = not writes or torch.equal(tokens, model.generate(**inputs, max_new_tokens=NEW_TOKENS, do_sample=False))
    greedy = f", and the greedy tokens are {'the same' if is_alike else 'OTHERS'}" if writes else ""
    print(f"{name}: the outputs differ by at most {error:.1e}{greedy}")
    return bool(error <= TOLERANCE and is_alike)


def loads_within_its_size(repl: str) -> bool:
    """The checkpoint is bfloat16, so it is converted as it arrives."""
    size = 134_515_008 * 4
    peak = run(repl, f'let model = transformers.AutoModelForCausalLM.from_pretrained("{SMOLLM}", dtype="float32");')
    print(f"{SMOLLM}: loading {size >> 20} MiB of float32 takes {peak >> 20} MiB")
    return peak <= 1.2 * size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", default="target/release/mindtorch-repl", help="command that runs mindtorch-repl")
    parser.add_argument("--more", action="store_true", help=f"also {', '.join(MORE)}")
    parser.add_argument("--photo", type=Path, required=True, help="any photo, for the classifier of images")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    # First, since a child's peak is at least what this process holds when it starts it.
    results = [loads_within_its_size(options.repl)]
    with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
        # Decoders of JPEG may round differently, so both sides read the same pixels from a PNG.
        PIL.Image.open(options.photo).convert("RGB").save(f"{folder}/photo.png")
        checkpoints = CHECKPOINTS | (MORE if options.more else {})
        results += [agrees(options.repl, name, kind, Path(folder)) for name, kind in checkpoints.items()]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
