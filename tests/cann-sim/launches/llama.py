"""Counts the launches of transformers' Llama through torch_npu, as llama.rhai counts mindtorch's.

CANN_SIM_TRACE=/tmp/calls.txt tests/cann-sim/with-torch-npu python tests/cann-sim/launches/llama.py
"""

import os
from collections.abc import Callable
from pathlib import Path

import torch
import torch_npu  # noqa: F401
from transformers import LlamaConfig, LlamaForCausalLM

QUEUES = ("aclnn", "aclopCompileAndExecute", "aclrtMemcpyAsync", "aclrtMemsetAsync")
SHALLOW, DEEP = 1, 9


def launches(work: Callable[[], object]) -> int:
    trace = Path(os.environ["CANN_SIM_TRACE"])
    before = len(trace.read_text().splitlines())
    work()
    return sum(call.startswith(QUEUES) for call in trace.read_text().splitlines()[before:])


def costs(layers: int) -> dict[str, int]:
    sizes = {"vocab_size": 64, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": layers}
    model = LlamaForCausalLM(LlamaConfig(**sizes, num_attention_heads=2, num_key_value_heads=1))
    model, ids = model.to("npu", torch.bfloat16), torch.randint(64, (2, 4)).to("npu")
    optimizer = torch.optim.AdamW(model.parameters())

    def step() -> None:
        optimizer.zero_grad()
        model(ids, labels=ids, use_cache=False).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    step()
    counts = {"step": launches(step)}
    model.eval()
    with torch.no_grad():
        cache = model(ids, use_cache=True).past_key_values
        model(ids[:, :1], past_key_values=cache)
        counts["token"] = launches(lambda: model(ids[:, :1], past_key_values=cache))
    return counts


if __name__ == "__main__":
    shallow, deep = costs(SHALLOW), costs(DEEP)
    for name, count in shallow.items():
        each = (deep[name] - count) / (DEEP - SHALLOW)
        print(f"{name}: {each:.1f} launches a layer, and {count - SHALLOW * each:.0f} beside")
