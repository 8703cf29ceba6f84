"""Run packed sequences and normalized weights on a mindtorch-repl binary and on PyTorch, and compare.

The statements are Python. `as_script` in side_by_side.py changes their punctuation.
"""

import random

from distributions import EXACT, shown, within
from side_by_side import Check, compare
from training import keywords

DOUBLE = "dtype=torch.float64"
WEIGHTED = f"(r * torch.rand(r.shape, {DOUBLE})).sum()"
GRADS = "print([p.grad.tolist() for p in m.parameters()]);"
# Each with the shape of an input.
LAYERS = {
    "Linear(3, 4": [2, 3],
    "Conv1d(2, 3, 2": [1, 2, 4],
    "Conv2d(2, 4, 2, groups=2": [1, 2, 3, 3],
    "ConvTranspose2d(2, 3, 2": [1, 2, 2, 2],
}


def lengths(pick: random.Random, is_sorted: bool) -> list[int]:
    drawn = [pick.randint(1, 5) for _ in range(pick.randint(1, 5))]
    return sorted(drawn, reverse=True) if is_sorted else drawn


def padding(pick: random.Random) -> Check:
    enforces, first = pick.random() < 0.4, pick.random() < 0.5
    sizes, tail = lengths(pick, enforces and pick.random() < 0.8), pick.choice(["", ", 2", ", 2, 1"])
    start = f"rnn = torch.nn.utils.rnn; xs = [torch.randn([n{tail}], {DOUBLE}).requires_grad_() for n in {sizes}];"
    side = keywords(pick, {"padding_value": [-1.0, 7], "padding_side": ["left", "middle"]})
    given = pick.choice([sizes, f"torch.tensor({sizes})", [max(size - 1, 0) for size in sizes]])
    pack = pick.choice([f"pack_padded_sequence(r, {given}, {first}, {enforces})", f"pack_sequence(xs, {enforces})"])
    indices = "" if enforces else "print(p.sorted_indices.tolist(), p.unsorted_indices.tolist());"
    unpack = f"rnn.pad_packed_sequence(p{keywords(pick, {'batch_first': [True], 'total_length': [3, 6]})})"
    return Check(
        f"{start} {shown(f'rnn.pad_sequence(xs, {first}{side})')} p = rnn.{pack}; {shown('p.data')} {indices}"
        f" print(p.batch_sizes.tolist(), [x.tolist() for x in rnn.unpack_sequence(p)]); u = {unpack};"
        f" {shown('u[1]')} {shown('u[0]')} {WEIGHTED}.backward(); print([x.grad.tolist() for x in xs]);",
        within(EXACT),
    )


def recurring(pick: random.Random) -> Check:
    name, enforces = pick.choice(["RNN", "GRU", "LSTM"]), pick.random() < 0.4
    sizes, levels, both = lengths(pick, enforces), pick.randint(1, 3), pick.random() < 0.6
    projected = 2 if name == "LSTM" and pick.random() < 0.3 else 0
    options = keywords(pick, {"bias": [False], "batch_first": [True], "dropout": [0.4]})
    options += f", proj_size={projected}" if projected else ""
    states = [f"torch.randn({levels * (1 + both)}, {len(sizes)}, {width}, {DOUBLE})" for width in (projected or 3, 3)]
    state = pick.choice(["None", "(h, c)" if name == "LSTM" else "h"])
    last = "torch.cat(o[1], -1)" if name == "LSTM" else "o[1]"
    return Check(
        f"m = torch.nn.{name}(2, 3, {levels}, bidirectional={both}{options}, {DOUBLE});"
        f" h = {states[0]}.requires_grad_(); c = {states[1]};"
        f" x = torch.randn({sum(sizes)}, 2, {DOUBLE}).requires_grad_();"
        f" o = m(torch.nn.utils.rnn.pack_sequence(x.split({sizes}), {enforces}), {state});"
        f" {shown('o[0].data')} loss = {WEIGHTED}; {shown(last)} (loss + {WEIGHTED} + h.sum()).backward();"
        f" {GRADS} print(x.grad.tolist(), h.grad.tolist());",
        within(EXACT),
    )


def normalizing(pick: random.Random) -> Check:
    layer, function = pick.choice(list(LAYERS)), pick.choice(["weight_norm", "spectral_norm"])
    is_old, name = pick.random() < 0.5, pick.choice(["weight", "weight", "bias"])
    options = {"dim": [1, None, -1]} if function == "weight_norm" else {"n_power_iterations": [3], "dim": [0, 1]}
    wrap = f"U.{'' if is_old else 'parametrizations.'}{function}"
    remove = f"U.remove_{function}" if is_old else "U.parametrize.remove_parametrizations"
    step = (
        f"{shown('m(x) + m(x * 2).sin()')} o.zero_grad(); {WEIGHTED}.backward(); {GRADS} o.step();"
        " print([t.tolist() for t in m.state_dict().values()]);"
    )
    # The lengths of the keys stand for them.
    keys = "print([len(key) for key in m.state_dict().keys()]);"
    return Check(
        f'U = torch.nn.utils; m = {wrap}(torch.nn.{layer}, {DOUBLE}), "{name}"{keywords(pick, options)}); {keys}'
        f" x = torch.randn({LAYERS[layer]}, {DOUBLE}); o = torch.optim.SGD(m.parameters(), 0.1); {step} {step}"
        f' {shown(f"m.{name}")} m.eval(); {step} {remove}(m, "{name}"); {keys} {shown("m(x)")}',
        within(EXACT),
    )


if __name__ == "__main__":
    compare("modules", [padding, recurring, normalizing], 300, __doc__)
