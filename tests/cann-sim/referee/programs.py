"""Whole computations, each run on the CPU and through torch_npu: training, and operators that no parity case calls."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch_npu
from torch import nn
from torch.nn import functional
from trial import Trial

# Gives its results on a device.
Program = Callable[[str], list[torch.Tensor]]

# A share of the largest expected element.
TOLERANCE = 1e-4
STEPS = 5


def compare(program: Program) -> str | None:
    def run(device: str) -> list[torch.Tensor]:
        torch.manual_seed(0)
        return [result.detach().cpu().double() for result in program(device)]

    for at, (expected, got) in enumerate(zip(run("cpu"), run("npu"), strict=True)):
        if got.shape != expected.shape or not (got - expected).abs().max() <= TOLERANCE * expected.abs().max():
            return f"result {at} is {got}, expected {expected}"
    return None


def train(model: nn.Module, optimizer: Any, loss_of: Callable[[], torch.Tensor]) -> list[torch.Tensor]:
    losses = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.detach())
    if not losses[-1] < 0.95 * losses[0]:
        raise AssertionError(f"the loss does not fall: {losses}")
    return losses


def llama(make_optimizer: Callable[..., Any], device: str) -> list[torch.Tensor]:
    # Imported here because it takes long.
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
    model = LlamaForCausalLM(LlamaConfig(**sizes, num_attention_heads=2, num_key_value_heads=1)).to(device)
    tokens = torch.randint(50, (2, 12)).to(device)
    return train(model, make_optimizer(model.parameters()), lambda: model(tokens, labels=tokens).loss)


def cnn(make_optimizer: Callable[..., Any], device: str) -> list[torch.Tensor]:
    first = nn.Conv2d(2, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)
    second = nn.Conv2d(4, 4, 3, padding=1), nn.GroupNorm(2, 4), nn.GELU(), nn.AvgPool2d(2)
    model = nn.Sequential(*first, *second, nn.Flatten(), nn.LayerNorm(16), nn.Linear(16, 3)).to(device)
    images, labels = torch.randn(4, 2, 8, 8).to(device), torch.tensor([0, 2, 1, 2]).to(device)
    losses = train(model, make_optimizer(model.parameters()), lambda: functional.cross_entropy(model(images), labels))
    return [*losses, *model.state_dict().values()]


def with_gradients(function: Callable[..., torch.Tensor], shapes: list[list[int]], device: str) -> list[torch.Tensor]:
    inputs = [torch.randn(shape).to(device).requires_grad_() for shape in shapes]
    result = function(*inputs)
    result.backward(torch.randn(result.shape).to(device))
    return [result, *(x.grad for x in inputs)]


def rms_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    if x.is_cpu:
        return functional.rms_norm(x, weight.shape, weight, 1e-6)
    return torch_npu.npu_rms_norm(x, weight, 1e-6)[0]


def masked_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    mask = torch.ones(4, 4).triu().bool().to(query.device)
    return functional.scaled_dot_product_attention(query, key, value, mask)


def dropout(device: str) -> list[torch.Tensor]:
    """The random streams differ, so these are what must not: the values, the share dropped, and the gradient."""
    x = torch.ones(4096).to(device).requires_grad_()
    y = functional.dropout(x, 0.25)
    y.sum().backward()
    return [y.cpu().unique(), ((y == 0).cpu().double().mean() * 8).round(), (x.grad == y).all()]


def scalars_and_in_place(device: str) -> list[torch.Tensor]:
    x, y = torch.randn(2, 3, 4).to(device)
    added = [x.clone().add_(2, alpha=3), x.clone().sub_(2, alpha=3), x.clone().sub_(y, alpha=2), x - 2]
    scaled = [x.clone().mul_(y), x.clone().mul_(3), x.clone().div_(y), x.clone().div_(3)]
    compared = [x > 0.5, x < 0.5, x >= 0.5, x <= 0.5, x != 0.5]
    return [*added, *scaled, torch.rsub(x, 2, alpha=3), *compared]


def streams_and_cards(device: str) -> list[torch.Tensor]:
    x = torch.randn(8)
    if device == "cpu":
        return [x * 3 + 1]
    x, side = x.pin_memory().to(device, non_blocking=True), torch.npu.Stream()
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        y = x * 3
    torch.npu.current_stream().wait_stream(side)
    return [y.to("npu:1") + 1]


def volumes(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    x = functional.avg_pool3d(functional.conv3d(x, weight, padding=(1, 0, 1)), 2, (1, 1, 2), 1, count_include_pad=False)
    return functional.adaptive_avg_pool3d(x, (2, 3, 2))


def volume_maxima(device: str) -> list[torch.Tensor]:
    x = torch.randn(1, 2, 4, 5, 6).to(device)
    return [functional.max_pool3d(x, (2, 3, 2), 2, 1), functional.adaptive_max_pool3d(x, (2, 3, 4))]


def ctc(scores: torch.Tensor) -> torch.Tensor:
    targets = torch.tensor([[1, 2, 2], [3, 1, 0]]).to(scores.device)
    return functional.ctc_loss(scores.log_softmax(2), targets, [6, 4], [3, 2], reduction="none")


def sampled(mode: str, padding: str, shapes: list[list[int]]) -> Program:
    sample = partial(functional.grid_sample, mode=mode, padding_mode=padding, align_corners=padding == "border")
    return partial(with_gradients, sample, shapes)


def graph(device: str) -> list[torch.Tensor]:
    """Two replays on a new input, and whether their dropout differs."""
    x, total = torch.randn(64), torch.zeros(64).to(device)
    if device == "cpu":
        return [x.exp() * 2, torch.tensor(True)]
    given, captured = torch.zeros(64).to(device), torch.npu.NPUGraph()
    with torch.npu.graph(captured):
        total += given.exp()
        dropped = functional.dropout(given, 0.5)
    given.copy_(x)
    captured.replay()
    first = dropped.clone()
    captured.replay()
    torch.npu.synchronize()
    return [total, (first != dropped).any()]


def rotary(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    if not x.is_cpu:
        return torch_npu.npu_rotary_mul(x, cos, sin)
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin


def swiglu(dim: int, x: torch.Tensor) -> torch.Tensor:
    gate, up = x.chunk(2, dim)
    return functional.silu(gate) * up if x.is_cpu else torch_npu.npu_swiglu(x, dim)


def add_rms_norm(device: str) -> list[torch.Tensor]:
    x, y, weight = (torch.randn(shape).to(device) for shape in [(3, 16), (3, 16), (16,)])
    if device == "cpu":
        return [functional.rms_norm(x + y, [16], weight, 1e-6), x + y]
    normed, _, total = torch_npu.npu_add_rms_norm(x, y, weight, 1e-6)
    return [normed, total]


def decoding(device: str) -> list[torch.Tensor]:
    """Grouped heads on a cache of which three places are filled."""
    query, key, value = (torch.randn(2, heads, length, 16).half() for heads, length in [(4, 1), (2, 5), (2, 5)])
    if device == "cpu":
        seen = [cached[:, :, :3].double() for cached in (key, value)]
        return [attention(query.double(), *seen, enable_gqa=True).half()]
    sizes = {"num_heads": 4, "num_key_value_heads": 2, "actual_seq_lengths": [3, 3], "scale_value": 0.25}
    return [torch_npu.npu_incre_flash_attention(query.npu(), key.npu(), value.npu(), input_layout="BNSD", **sizes)]


def grouped(device: str) -> list[torch.Tensor]:
    """By rows, with turned weights, and by the inner dimension."""
    x, weight, grad = (torch.randn(shape).to(device) for shape in [(5, 4), (2, 3, 4), (5, 3)])
    if device == "cpu":
        rows = torch.cat([x[:2] @ weight[0].T, x[2:] @ weight[1].T])
        return [rows, torch.stack([grad[:2].T @ x[:2], grad[2:].T @ x[2:]])]
    product = partial(torch_npu.npu_grouped_matmul, group_list=torch.tensor([2, 5]).npu(), split_item=3)
    return [*product([x], [weight.mT], group_type=0), *product([grad.T], [x], group_type=2)]


def int8_weight(device: str) -> list[torch.Tensor]:
    """Groups of 32 along the rows of a layer's weight, which goes in transposed, as do its scales."""
    x, weight = torch.randint(-2, 3, (3, 64)).half(), torch.randint(-9, 10, (5, 64), dtype=torch.int8)
    scales = 2.0 ** torch.randint(-2, 1, (5, 2)).half()
    if device == "cpu":
        return [(x.double() @ (weight * scales.double().repeat_interleave(32, 1)).T).half()]
    return [torch_npu.npu_weight_quant_batchmatmul(x.npu(), weight.npu().T, scales.npu().T, antiquant_group_size=32)]


def lists(device: str) -> list[torch.Tensor]:
    grads = [torch.randn(3).to(device), torch.tensor([1.0, torch.inf]).to(device)]
    found, zeroed = torch.zeros(1).to(device), [torch.randn(2).to(device), torch.randn(3).to(device)]
    torch._amp_foreach_non_finite_check_and_unscale_(grads, found, torch.full((1,), 0.25).to(device))
    torch._foreach_zero_(zeroed)
    return [grads[0], found, *zeroed]


attention = functional.scaled_dot_product_attention
HEADS = [[1, 2, 4, 16]] * 3

# The optimizers are left to choose their own operators, which on a card are the Foreach family.
PROGRAMS: dict[str, Program] = {
    "llama/sgd": partial(llama, partial(torch.optim.SGD, lr=0.1, momentum=0.9, weight_decay=0.01)),
    "llama/adamw": partial(llama, partial(torch.optim.AdamW, lr=0.01)),
    "cnn/sgd": partial(cnn, partial(torch.optim.SGD, lr=0.05, momentum=0.9, nesterov=True)),
    "cnn/adam": partial(cnn, partial(torch.optim.Adam, lr=0.01, eps=1e-4, amsgrad=True)),
    "cnn/fused_adamw": partial(cnn, partial(torch.optim.AdamW, lr=0.01, eps=1e-4, fused=True)),
    "attention/causal": partial(with_gradients, partial(attention, is_causal=True), HEADS),
    "attention/masked": partial(with_gradients, masked_attention, HEADS),
    "rms_norm": partial(with_gradients, rms_norm, [[3, 16], [16]]),
    "adaptive_max_pool": lambda device: [functional.adaptive_max_pool2d(torch.randn(1, 2, 5, 7).to(device), (2, 3))],
    "volumes/means": partial(with_gradients, volumes, [[1, 2, 3, 5, 4], [3, 2, 2, 2, 3]]),
    "volumes/maxima": volume_maxima,
    "grid_sample/bilinear": sampled("bilinear", "zeros", [[2, 2, 3, 4], [2, 2, 3, 2]]),
    "grid_sample/bicubic": sampled("bicubic", "reflection", [[2, 2, 3, 4], [2, 2, 3, 2]]),
    "grid_sample/volume": sampled("bilinear", "border", [[1, 2, 3, 4, 2], [1, 2, 1, 3, 3]]),
    "ctc": partial(with_gradients, ctc, [[6, 2, 4]]),
    "dropout": dropout,
    "scalars_and_in_place": scalars_and_in_place,
    "streams_and_cards": streams_and_cards,
    "graph": graph,
    "rotary": partial(with_gradients, rotary, [[2, 3, 2, 32], [1, 3, 1, 32], [1, 3, 1, 32]]),
    "swiglu/last": partial(with_gradients, partial(swiglu, -1), [[3, 32]]),
    "swiglu/first": partial(with_gradients, partial(swiglu, 0), [[64]]),
    "add_rms_norm": add_rms_norm,
    "decoding": decoding,
    "grouped": grouped,
    "int8_weight": int8_weight,
    "lists": lists,
}


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(x, weight.shape, weight, bias)


def max_pool(x: torch.Tensor) -> torch.Tensor:
    return functional.max_pool2d(x, 2)


# For these torch_npu calls other operators when it is not in its compatible mode, as on most cards.
DEFAULT_MODE: dict[str, Program] = {
    "default_mode/llama/adamw": PROGRAMS["llama/adamw"],
    "default_mode/layer_norm": partial(with_gradients, layer_norm, [[2, 3, 8], [8], [8]]),
    "default_mode/matmul": partial(with_gradients, operator.matmul, [[2, 1, 3, 4], [3, 4, 5]]),
    "default_mode/max_pool": partial(with_gradients, max_pool, [[1, 2, 4, 6]]),
}


def trials(programs: dict[str, Program]) -> list[Trial]:
    return [(name, partial(compare, program)) for name, program in programs.items()]
