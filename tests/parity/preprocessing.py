"""Compare AutoTokenizer, chat templates and AutoImageProcessor with transformers, on real models' files.

Each case is an expression that reads the same in both languages.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy
import tokenizers
import torch
import transformers
from PIL import Image

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENIZERS = [
    CHAT_MODEL,
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "dslim/bert-base-NER",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "sentence-transformers/all-MiniLM-L6-v2",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
]
CALL = {"type": "function", "id": "abcdefghi", "function": {"name": "heat", "arguments": {"card": 3, "unit": "°C"}}}
PARAMETERS = {
    "type": "object",
    "properties": {"card": {"type": "integer", "description": "Its <index>"}, "unit": {"type": "string"}},
    "required": ["card"],
}
INPUTS: dict[str, Any] = {
    "texts": [
        "Hello, naïve World! It's 1984.",
        "昇腾 NPU 🙂\ttabs\nand lines",
        "",
        "A [MASK] or <mask> isn't <|endoftext|> . " * 40,
    ],
    "chat": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": " 你好, what is 2 < 3? "},
        {"role": "assistant", "content": "True.", "reasoning_content": "Compare them."},
        {"role": "user", "content": "And 'this'?"},
        {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nA word."},
    ],
    "calls": [
        {"role": "user", "content": "How hot is card 3?"},
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
        {"role": "tool", "name": "heat", "tool_call_id": "abcdefghi", "content": "41.5"},
    ],
    "tools": [
        {"type": "function", "function": {"name": "heat", "description": "A card's heat", "parameters": PARAMETERS}}
    ],
}
TOKENIZER_CASES = [
    "[t.bos_token, t.eos_token_id, t.unk_token, t.pad_token_id, t.cls_token_id, t.sep_token, t.mask_token_id]",
    "[len(t), t.vocab_size, t.model_max_length, t.padding_side, sorted(t.all_special_ids), t.special_tokens_map]",
    "t(texts, return_special_tokens_mask=True)",
    "t(texts[0], texts[1], return_offsets_mapping=True)",
    "t(texts, truncation=True)",
    "t(texts, max_length=9, add_special_tokens=False)",
    'setattr(t, "pad_token", t.unk_token)',
    't(texts, padding=True, pad_to_multiple_of=8, return_tensors="pt").to("cpu")',
    't(texts, texts[::-1], padding="max_length", truncation=True, max_length=21, padding_side="left")',
    't(texts[0], texts[3], truncation="only_second", max_length=32)',
    'setattr(t, "truncation_side", "left")',
    't.encode(texts[3], truncation=True, max_length=7, return_tensors="pt")',
    't(["Two", "tokenized", "words"], is_split_into_words=True)',
    "t.tokenize(texts[1])",
    't.encode("<s>Hello</s> World")',
    "t.decode(t(texts).input_ids)",
    "t.batch_decode(t(texts, padding=True).input_ids, skip_special_tokens=True, clean_up_tokenization_spaces=True)",
    '[t.add_special_tokens(dict(pad_token="<new>")), t.add_tokens(["Ascend910"]), t.encode("An Ascend910<new>")]',
]
TEMPLATE_CASES = [
    "t.apply_chat_template(chat, tokenize=False)",
    "t.apply_chat_template(chat[1:4], add_generation_prompt=True, enable_thinking=False)",
    "t.apply_chat_template(chat[1:3], continue_final_message=True, tokenize=False)",
    't.apply_chat_template([chat[:2], chat], padding=True, return_tensors="pt")',
    "t.apply_chat_template(calls, tools=tools, add_generation_prompt=True, tokenize=False)",
]
MASK_CASE = "t.apply_chat_template(chat, return_assistant_tokens_mask=True)"
REFUSED = "refused"


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return {"tensor": value.tolist()} if isinstance(value, torch.Tensor) else value


def run(repl: str, code: str, folder: Path) -> Any:
    """What the code leaves in `results`."""
    inputs = "".join(f"let {name} = inputs.{name};" for name in INPUTS)
    torch.save(INPUTS, folder / "inputs.pt")
    start = f'let inputs = torch.load("{folder}/inputs.pt"); {inputs} let results = [];'
    (folder / "cases.rhai").write_text(f'{start}\n{code}\ntorch.save(results, "{folder}/results.pt");')
    subprocess.run([*shlex.split(repl), folder / "cases.rhai"], check=True)
    return torch.load(folder / "results.pt")


def differences(repl: str, name: str, cases: list[str], folder: Path) -> int:
    """Runs the cases in order on both sides, and then has transformers load what we save."""
    attempts = "\n".join(
        f'try {{ results.append({case}); }} catch {{ results.append("{REFUSED}"); }}' for case in cases
    )
    load = f'let t = transformers.AutoTokenizer.from_pretrained("{name}");'
    ours = run(repl, f'{load}\n{attempts}\nt.save_pretrained("{folder}/saved");', folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    count = refusals = 0
    for index, (case, got) in enumerate(zip(cases, ours, strict=True)):
        try:
            want = plain(eval(case, {"t": tokenizer, **INPUTS}))
        except Exception:  # A template raises whatever its Python does.
            want, refusals = REFUSED, refusals + 1
        if plain(got) != want:
            count += 1
            print(f"{name}, case {index}: {case[:200]}\n  ours:   {plain(got)!r:.1500}\n  theirs: {want!r:.1500}")
    saved = transformers.AutoTokenizer.from_pretrained(folder / "saved")
    seen = [(t(INPUTS["texts"]), t.special_tokens_map, t.chat_template) for t in (saved, tokenizer)]
    if plain(seen[0]) != plain(seen[1]):
        count += 1
        print(f"{name}: transformers reads another tokenizer from what we saved")
    print(f"{name}: {count} of {len(cases)} cases differ; transformers refuses {refusals}")
    return count


def older_layouts(folder: Path) -> list[str]:
    """Folders of real vocabularies without a tokenizer.json, and of a small Llama's with Llama 2's pipeline."""
    kinds = {"gpt2": "openai-community/gpt2", "qwen2": "openai-community/gpt2", "roberta": "FacebookAI/roberta-base"}
    for kind in [*kinds, "llama"]:
        (folder / kind).mkdir()
        (folder / kind / "config.json").write_text(json.dumps({"model_type": kind}))
        named = {} if kind in kinds else {"tokenizer_class": "LlamaTokenizer"}
        (folder / kind / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 512, **named}))
        for file in ["vocab.json", "merges.txt"] if kind in kinds else []:
            shutil.copy(huggingface_hub.hf_hub_download(kinds[kind], file), folder / kind)
    llama = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    steps = tokenizers.normalizers
    llama.normalizer = steps.Sequence([steps.Prepend("▁"), steps.Replace(" ", "▁")])
    llama.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", "<s> $A <s> $B:1", [("<s>", 1)])
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=200, special_tokens=["<unk>", "<s>", "</s>"], show_progress=False
    )
    llama.train_from_iterator([word for text in INPUTS["texts"] for word in str(text).split()], trainer)
    stored = json.loads(llama.to_str())
    vocabulary = stored["model"]["vocab"]
    vocabulary |= {f"<0x{byte:02X}>": len(vocabulary) + byte for byte in range(256)}
    (folder / "llama/tokenizer.json").write_text(json.dumps(stored))
    return [str(folder / kind) for kind in [*kinds, "llama"]]


def template_cases(path: Path) -> list[str]:
    source = path.read_text()
    masks = [MASK_CASE] if "endgeneration" in source else []
    return [f'setattr(t, "chat_template", {json.dumps(source, ensure_ascii=False)})', *TEMPLATE_CASES, *masks]


def image_differences(repl: str, name: str, folder: Path) -> int:
    images = [Image.effect_mandelbrot(size, (-2, -1, 1, 1), 60) for size in [(640, 427), (90, 301), (224, 224)]]
    noise = numpy.random.default_rng(0)
    paths = [str(folder / f"{index}.png") for index in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        grain = Image.fromarray(noise.integers(0, 256, image.size[::-1], dtype=numpy.uint8))
        Image.merge("RGB", [image, grain, image.rotate(30)]).save(path)
    code = f'results = transformers.AutoImageProcessor.from_pretrained("{name}")({json.dumps(paths)}).pixel_values;'
    processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    error = (run(repl, code, folder) - processor(paths, return_tensors="pt").pixel_values).abs().max().item()
    print(f"{name}: the pixel values differ by at most {error:.1e}")
    return int(not error < 1e-6)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", default="target/release/mindtorch-repl")
    parser.add_argument("--templates", type=Path, nargs="*", default=[], help="more chat templates, as .jinja files")
    parser.add_argument("--only", choices=["tokenizers", "templates", "images"])
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    count = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.only in (None, "tokenizers"):
            count += sum(
                differences(options.repl, model, TOKENIZER_CASES, folder)
                for model in [*TOKENIZERS, *older_layouts(folder)]
            )
        if options.only in (None, "templates"):
            cases = TEMPLATE_CASES + [case for path in options.templates for case in template_cases(path)]
            count += differences(options.repl, CHAT_MODEL, cases, folder)
        if options.only in (None, "images"):
            (folder / "config.json").write_text('{"model_type": "deit"}')
            (folder / "preprocessor_config.json").write_text('{"size": {"shortest_edge": 65}, "crop_size": 64}')
            count += sum(
                image_differences(options.repl, model, folder) for model in ("google/vit-base-patch16-224", name)
            )
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())
