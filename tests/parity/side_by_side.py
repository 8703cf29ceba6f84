"""Run generated statements on a mindtorch-repl binary and on the PyTorch of this Python, and compare what they print.

Covers what recorded cases cannot: printing and the random stream. The statements are valid in both languages.
"""

import argparse
import contextlib
import io
import math
import operator
import random
import re
import sys
import warnings
from collections.abc import Callable
from typing import NamedTuple

import torch

from run import literal, numbers, run_script

FLOATS = ["float32", "float64", "float16", "bfloat16"]
DTYPES = [*FLOATS, "int64", "int32", "int16", "int8", "uint8", "bool"]
COMPLEX = ["complex64", "complex128"]
SPECIAL = [0.0, -0.0, math.nan, math.inf, -math.inf, 1e-4, 1e8, 1000.0, 0.99995, 0.5, 2.5, 1e-320, 1e300]
VIEWS = ["", "", ".transpose(0, -1)", "[..., ::2]", ".transpose(0, -1)[1:]", ".unsqueeze(0).transpose(1, -1)"]
# Two units in the last place of a number near 4: normal numbers go through each platform's own log and cos.
NORMAL_TOLERANCE = {"float64": 4e-15, "float32": 2e-6, "float16": 8e-3, "bfloat16": 7e-2}


class Check(NamedTuple):
    statements: str
    agree: Callable[[str, str], bool] = operator.eq


def shape(pick: random.Random, sizes: list[int], least_rank: int = 0) -> list[int]:
    return [pick.choice(sizes) for _ in range(pick.randint(least_rank, 3))]


def printing(pick: random.Random) -> Check:
    dtype = pick.choice(DTYPES + FLOATS)
    scale = 10.0 ** pick.randint(-6, 10)
    if dtype in FLOATS and pick.random() < 0.4:
        sizes = shape(pick, [0, 1, 2, 3, 4])
        values = [
            pick.choice(
                [pick.choice(SPECIAL), float(pick.randint(-99, 99)), pick.gauss(0, scale)][: pick.randint(1, 3)]
            )
            for _ in range(math.prod(sizes))
        ]
        tensor = f"torch.tensor([{', '.join(map(literal, values))}], dtype=torch.float64).reshape({sizes})"
    else:
        sizes = shape(pick, [0, 1, 2, 3, 6, 7, 13, 40])
        tensor = f"torch.randint({pick.choice([0, 1, -50])}, {pick.choice([2, 9, 999, 10**9])}, {sizes})"
        tensor = f"({tensor}.double() * {scale})" if dtype in FLOATS and pick.random() < 0.7 else tensor
    if dtype in FLOATS and pick.random() < 0.3:
        imaginary = f"torch.randint(-9, 9, {sizes}).double() * {pick.choice([0, 1, 0.37, scale])}"
        tensor, dtype = f"torch.complex({tensor}.double(), {imaginary})", pick.choice(COMPLEX)
    tensor += f".to(torch.{dtype})" + (pick.choice(VIEWS) if sizes else "")
    tensor += pick.choice(["", "", "", "", "", '.to("meta")'])
    if dtype in FLOATS + COMPLEX:
        # PyTorch's scalar and vector kernels give a negated complex zero opposite signs.
        step = "clone" if dtype in COMPLEX else "neg"
        tensor += pick.choice(["", "", ".requires_grad_()", f".requires_grad_().{step}()"])
    choices: dict[str, list[int]] = {
        "precision": [0, 2, 8, 20],
        "threshold": [0, 5, 100],
        "edgeitems": [0, 1, 2, 5],
        "linewidth": [1, 20, 50, 200],
        "sci_mode": [True, False],
    }
    options = [f"{name}={pick.choice(values)}" for name, values in choices.items() if pick.random() < 0.15]
    options.append(f'profile="{pick.choice(["default"] * 8 + ["short", "full"])}"')
    return Check(f"torch.set_printoptions({', '.join(options)}); print({tensor});")


def drawing(pick: random.Random) -> Check:
    dtype, other = pick.choice(DTYPES + FLOATS), pick.choice(FLOATS)
    sizes = shape(pick, [0, 1, 2, 3, 4, 5, 16, 17], least_rank=1)
    target = f"torch.zeros({sizes}, dtype=torch.{dtype}){pick.choice(VIEWS)}"
    chances = f"torch.rand({sizes}, dtype=torch.{other})"
    low = pick.choice([0, 0, 1, -7, -3001, 2**24 + 1, -(2**40) - 1, -(2**63) + 1])
    high = pick.choice([1, 2, 100, 256, 3000, 2**28 - 1, 2**28, 2**31, 2**32 + 5, 2**53 + 3, 2**63 - 1])
    start, width = pick.uniform(-3, 3), pick.choice([0.0, 0.01, 1.0, 0.731, -1.0])
    call = pick.choice(
        [
            f"torch.rand({sizes}, dtype=torch.{dtype})",
            f"torch.randn({sizes}, dtype=torch.{dtype})",
            f"torch.randint({low}, {high}, {sizes}, dtype=torch.{dtype})",
            f"torch.randint({high}, {sizes})",
            f"torch.randperm({pick.choice([0, 1, 2, 50, 256, 257])}, dtype=torch.{dtype})",
            f"torch.normal({start}, {width}, {sizes}, dtype=torch.{dtype})",
            f"torch.normal({chances}.transpose(0, -1), {width})",
            f"torch.normal({start}, {chances})",
            f"torch.normal(torch.ones({sizes[-1]}, dtype=torch.{other}), {chances})",
            f"torch.bernoulli({chances}{pick.choice(VIEWS)})",
            f"torch.rand_like({target})",
            f"torch.randn_like({target})",
            f"torch.randint_like({target}, {low}, {high})",
            f"{target}.uniform_({start}, {start + width})",
            f"{target}.normal_({start}, {width})",
            f"{target}.random_()",
            f"{target}.random_({high})",
            f"{target}.random_({low}, {high})",
            f"{target}.random_({low}, None)",
            f"{target}.bernoulli_({pick.choice([0.0, 0.3, 1.0, 1.5])})",
            f"{target}.bernoulli_(torch.rand([], dtype=torch.{other}))",
        ]
    )
    if pick.random() < 0.2:
        call = f"{call[:-1]}, generator=torch.Generator().manual_seed({pick.randint(-9, 9)}))".replace("(, ", "(")
    tolerance = (
        NORMAL_TOLERANCE.get(other if chances in call else dtype, 0.0) if "norm" in call or "randn" in call else 0
    )
    # The last number shows that the call left the stream where PyTorch leaves it.
    return Check(
        f"print({call}.flatten().tolist()); print((torch.randn(1) * 1000).long().item());",
        lambda got, want: agree(got, want, tolerance),
    )


def as_script(statements: str) -> str:
    declared = re.sub(r"(^|; *)(\w+) = ", r"\1let \2 = ", statements)
    return re.sub(r"lambda ?(\w*):", r"|\1|", declared)


def printed_by_pytorch(statements: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            exec(statements, {"torch": torch})
        except (RuntimeError, IndexError, ValueError):
            print("refused")
    return output.getvalue()


def agree(got: str, want: str, tolerance: float) -> bool:
    if not tolerance or "refused" in got + want:
        return got == want
    ours, theirs = numbers(got), numbers(want)
    return len(ours) == len(theirs) and all(abs(a - b) <= tolerance for a, b in zip(ours, theirs))


def count_failures(generate: Callable[[random.Random], Check], options: argparse.Namespace) -> int:
    pick = random.Random(options.seed)
    checks = [generate(pick) for _ in range(options.count)]
    seeded = [f"torch.manual_seed({pick.getrandbits(40)}); {check.statements}" for check in checks]
    guarded = [f'print("#"); try {{ {as_script(s)} }} catch {{ print("refused"); }}' for s in seeded]
    run = run_script("\n".join(guarded), options)
    if run.returncode:
        sys.exit(f"exit status {run.returncode}: {run.stderr.strip()[-600:]}")
    failures = 0
    for check, statements, got in zip(checks, seeded, run.stdout.split("#\n")[1:], strict=True):
        want = printed_by_pytorch(statements)
        if not check.agree(got, want):
            failures += 1
            print(f"FAIL {statements[:900]}\n-- printed\n{got[:900]}\n-- PyTorch printed\n{want[:900]}")
    return failures


def compare(name: str, kinds: list[Callable[[random.Random], Check]], count: int, description: str | None) -> None:
    """A whole command: draws `count` checks of each kind, unless the options say otherwise."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repl", default="target/release/mindtorch-repl", help="command that runs a script file")
    parser.add_argument("--count", type=int, default=count, help="checks of each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.set_defaults(device="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    failures = sum(count_failures(generate, options) for generate in kinds)
    print(f"{name}: {len(kinds) * options.count - failures} passed, {failures} failed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    compare("side-by-side", [printing, drawing], 2000, __doc__)
