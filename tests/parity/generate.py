"""Record what PyTorch computes for the sample inputs of its own OpInfo test suite.

Needs torch and expecttest. Writes one gzipped JSON Lines file per tier of ops.txt.
"""

import argparse
import gzip
import json
import math
import random
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db

from compare import cotangent, mismatch

Case = dict[str, Any]

CASES_PER_DTYPE = {
    "float32": 16,
    "int64": 4,
    "float16": 3,
    "bfloat16": 2,
    "float64": 2,
    "bool": 2,
    "int32": 1,
    "uint8": 1,
}
# Tiers that have dtypes of their own.
TIER_DTYPES = {
    "linalg": {"float32": 10, "float64": 6},
    "signal": {"float32": 8, "complex64": 8, "float64": 2, "complex128": 2},
    "complex": {"complex64": 6, "complex128": 1},
    "narrow": {"int8": 4, "int16": 2},
}
MAX_ELEMENTS = 1500
MAX_RANK = 7
MAX_ERROR_CASES = 6
OPERATORS = {"__radd__": "+", "__rsub__": "-", "__rmul__": "*", "__rdiv__": "/", "__rpow__": "**"}
PROPERTIES = {"T", "mT", "H", "mH", "real", "imag"}
METHODS_ONLY = {"float", "half", "long", "double", "bool", "bfloat16", "int", "byte", "unfold"}
FACTORIES = {"zeros", "ones", "full", "arange", "eye", "linspace", "logspace", "tril_indices", "triu_indices"}
# Which of several equal elements these pick is unspecified, so only tie-free dtypes are recorded.
TIE_SENSITIVE = {"topk", "median", "sort", "argsort", "kthvalue", "nanmedian"}
TORCH_ERRORS = (RuntimeError, ValueError, IndexError, TypeError, AssertionError)
IGNORED_KEYWORDS = {"device", "layout", "requires_grad"}
UNCOVERED_KEYWORDS = {"out", "memory_format", "sparse", "sparse_grad", "max_norm", "scale_grad_by_freq"}


class Unsupported(Exception):
    """The sample cannot be written as a portable case."""


def dtype_name(dtype: torch.dtype) -> str:
    name = str(dtype).removeprefix("torch.")
    if name not in (*CASES_PER_DTYPE, *TIER_DTYPES["narrow"]):
        raise Unsupported(name)
    return name


def encode(value: Any) -> Case:
    """A tensor or plain number as {dtype, shape, data}, in row-major order."""
    if isinstance(value, bool | int | float):
        return {"dtype": "number", "shape": [], "data": [value]}
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        raise Unsupported(type(value))
    if value.numel() > MAX_ELEMENTS or value.dim() > MAX_RANK:
        raise Unsupported("too large")
    data = value.detach().flatten().tolist()
    if value.is_floating_point() and value.dtype != torch.float64:
        data = [float(f"{x:.9g}") for x in data]
    return {"dtype": dtype_name(value.dtype), "shape": list(value.shape), "data": data}


class Expression:
    """Spells a call in the syntax that Python and the scripts share, naming its tensors."""

    def __init__(self) -> None:
        self.inputs: dict[str, Case] = {}

    def value(self, value: Any) -> str:
        if isinstance(value, torch.Tensor) and value.is_complex():
            return f"torch.view_as_complex({self.value(torch.view_as_real(value.resolve_conj()))}.contiguous())"
        if isinstance(value, torch.Tensor):
            name = f"t{len(self.inputs)}"
            self.inputs[name] = encode(value) | {"requires_grad": value.requires_grad}
            return name
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(self.value, value)) + "]"
        if isinstance(value, torch.dtype):
            return f"torch.{dtype_name(value)}"
        if isinstance(value, float) and not math.isfinite(value):
            return repr(value).replace("inf", "torch.inf").replace("nan", "torch.nan")
        if isinstance(value, str):
            return json.dumps(value)
        if value is None or type(value) in (bool, int, float):
            return repr(value)
        raise Unsupported(type(value))

    def index(self, index: Any) -> str:
        if isinstance(index, tuple) and index:
            return ", ".join(map(self.index, index))
        if isinstance(index, slice):
            parts = (index.start, index.stop, index.step)
            return ":".join("" if p is None else str(p) for p in parts).removesuffix(":")
        if isinstance(index, tuple):
            raise Unsupported("empty index")
        return "..." if index is Ellipsis else self.value(index)

    def call(self, op: Any, sample: Any, as_method: bool) -> str:
        first = self.value(sample.input)
        if op.name in PROPERTIES:
            return f"{first}.{op.name}"
        if op.name in OPERATORS:
            return f"({self.value(sample.args[0])}) {OPERATORS[op.name]} {first}"
        if op.name == "__getitem__":
            return f"{first}[{self.index(sample.args[0])}]"
        keywords = {k: v for k, v in sample.kwargs.items() if k not in IGNORED_KEYWORDS}
        if UNCOVERED_KEYWORDS & keywords.keys() or keywords.get("dropout_p") or keywords.get("sorted") is False:
            raise Unsupported("keyword")
        rest = [self.value(a) for a in sample.args] + [f"{k}={self.value(v)}" for k, v in keywords.items()]
        if op.name in FACTORIES:
            return f"torch.{op.name}({', '.join([first, *rest, 'device=DEV'])})"
        if op.name == "einsum":
            return f"torch.einsum({rest[0]}, {first})"
        if op.name == "nn.functional.embedding":
            return f"torch.{op.name}({', '.join([rest[0], first, *rest[1:]])})"
        if op.name == "where":
            return f"torch.where({rest[0]}, {first}, {rest[1]})"
        has_method = isinstance(sample.input, torch.Tensor) and hasattr(torch.Tensor, op.name)
        if has_method and (as_method or op.name in METHODS_ONLY or not hasattr(torch, op.name)):
            return f"{first}.{op.name}({', '.join(rest)})"
        return f"torch.{op.name}({', '.join([first, *rest])})"


def evaluate(case: Case, device: str = "cpu", widen: bool = False) -> tuple[list[Any], dict[str, torch.Tensor]]:
    """Run a case on PyTorch; `widen` computes in float64, to find ill-conditioned cases."""
    inputs = {}
    for name, spec in case["inputs"].items():
        tensor = torch.tensor(spec["data"], dtype=getattr(torch, spec["dtype"])).reshape(spec["shape"])
        tensor = tensor.double() if widen and tensor.is_floating_point() else tensor
        inputs[name] = tensor.to(device).requires_grad_(spec["requires_grad"])
    result = eval(case["expr"], {"torch": torch, "DEV": device, **inputs})
    case["many"] = isinstance(result, list | tuple)
    return list(result) if case["many"] else [result], inputs


def record(case: Case, widen: bool = False) -> Case:
    """The outputs of a case, and its inputs' gradients through the first output."""
    outputs, inputs = evaluate(case, widen=widen)
    expected: Case = {"out": [encode(o) for o in outputs], "grads": {}}
    # At a NaN or an infinity, PyTorch's own scalar and vector kernels disagree on the gradient.
    finite = all(tensor.isfinite().all() for tensor in inputs.values())
    if finite and outputs and getattr(outputs[0], "requires_grad", False):
        seed = torch.tensor(cotangent(outputs[0].numel()), dtype=outputs[0].dtype)
        outputs[0].backward(seed.reshape(outputs[0].shape))
        expected["grads"] = {n: encode(t.grad) for n, t in inputs.items() if t.grad is not None}
    return expected


def well_conditioned(case: Case) -> bool:
    """Whether PyTorch's own rounding error is well inside the tolerance."""
    exact = record(case, widen=True)
    pairs = [*zip(case["out"], exact["out"]), *zip(case["grads"].values(), exact["grads"].values())]
    return not any(mismatch(got, want["data"], slack=0.25) for got, want in pairs)


def failure(case: Case, device: str) -> Exception | None:
    try:
        outputs, _ = evaluate(case, device)
        if case.get("grads"):
            outputs[0].backward(torch.ones_like(outputs[0]))
    except TORCH_ERRORS as error:
        return error
    return None


def is_quirk(case: Case, dtype: str) -> bool:
    """Whether PyTorch's answer is undefined, nondeterministic or an accident of its kernels."""
    op, inputs = case["op"], list(case["inputs"].values())
    if op in ("long", "int", "byte"):
        limits = torch.iinfo(getattr(torch, case["out"][0]["dtype"]))
        return any(isinstance(x, float) and not limits.min - 1 < x < limits.max + 1 for x in inputs[0]["data"])
    if op == "index_copy":
        return len(set(inputs[1]["data"])) < len(inputs[1]["data"])
    if op in ("nn.functional.silu", "nn.functional.mish"):
        return -math.inf in inputs[0]["data"]
    if op in ("nn.functional.interpolate", "linspace", "logspace"):
        return "float" not in dtype
    return dtype == "uint8" and op in ("full", "full_like", "new_full", "index_add") and "-" in case["expr"]


def spell(op: Any, sample: Any, as_method: bool) -> Case:
    expression = Expression()
    text = expression.call(op, sample, as_method)
    return {"op": op.name, "expr": text, "inputs": expression.inputs}


def with_real_result(case: Case) -> Case:
    """Complex numbers are recorded as pairs of real ones."""
    outputs, _ = evaluate(case)
    if not case["many"] and isinstance(outputs[0], torch.Tensor) and outputs[0].is_complex():
        return case | {"expr": f"torch.view_as_real(({case['expr']}).resolve_conj())"}
    return case


def value_cases(op: Any, dtype: str, options: argparse.Namespace) -> Iterator[Case]:
    torch_dtype = getattr(torch, dtype)
    if torch_dtype not in op.supported_dtypes("cpu") or (op.name in TIE_SENSITIVE and dtype != "float32"):
        return
    source = op.reference_inputs if options.reference else op.sample_inputs
    differentiable = dtype in ("float32", "float64", "complex64", "complex128") and op.supports_autograd
    torch.manual_seed(options.seed)
    try:
        samples = list(source("cpu", torch_dtype, requires_grad=differentiable, set_seed=False))
    except ValueError:  # A few reference inputs cannot be made differentiable.
        samples = list(source("cpu", torch_dtype, set_seed=False))
    random.Random(options.seed).shuffle(samples)
    for number, sample in enumerate(samples):
        try:
            case = with_real_result(spell(op, sample, as_method=number % 2 == 1))
            case |= record(case)
            if well_conditioned(case) and not is_quirk(case, dtype):
                yield case | {"meta": failure(case, "meta") is None}
        except (Unsupported, *TORCH_ERRORS):
            continue


def error_cases(op: Any) -> Iterator[Case]:
    for error in op.error_inputs("cpu") if op.error_inputs_func else []:
        try:
            case = spell(op, error.sample_input, as_method=False)
        except (Unsupported, IndexError):
            continue
        # A missing overload or dtype is a gap in PyTorch, not a rule to copy.
        refusal = failure(case, "cpu")
        if case["inputs"] and refusal and not isinstance(refusal, TypeError | NotImplementedError):
            yield case | {"raises": True, "meta": failure(case, "meta") is not None}


def cases_of(op: Any, tier: str, options: argparse.Namespace) -> Iterator[Case]:
    label = op.full_name.removeprefix("nn.functional.")
    for dtype, count in TIER_DTYPES.get(tier, CASES_PER_DTYPE).items():
        for number, case in zip(range(count), value_cases(op, dtype, options)):
            yield {"id": f"{label}/{dtype}/{number}"} | case
    for number, case in zip(range(MAX_ERROR_CASES), error_cases(op)):
        yield {"id": f"{label}/error/{number}"} | case


def read_tiers() -> dict[str, set[str]]:
    tiers: dict[str, set[str]] = {}
    for line in Path(__file__).with_name("ops.txt").read_text().splitlines():
        if line.startswith("["):
            names = tiers.setdefault(line.strip("[]"), set())
        elif not line.startswith("#"):
            names.update(line.split())
    return tiers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiers", nargs="*", help="tiers to record (default: all)")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("cases"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--reference", action="store_true", help="use OpInfo's harder reference inputs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tiers = read_tiers()
    if unknown := set(options.tiers) - tiers.keys():
        parser.error(f"ops.txt has no tier {', '.join(sorted(unknown))}")
    options.out.mkdir(parents=True, exist_ok=True)
    for tier in options.tiers or tiers:
        names = tiers[tier]
        ops = [
            op
            for op in op_db
            if (op.name in names or f"{op.name}/{op.variant_test_name}" in names)
            and op.variant_test_name not in ("nuc", "partial_views")
        ]
        cases = [case for op in ops for case in cases_of(op, tier, options)]
        if uncovered := {op.name for op in ops} - {case["op"] for case in cases if "out" in case}:
            raise SystemExit(f"no value case for {sorted(uncovered)}")
        text = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
        (options.out / f"{tier}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
        print(f"{tier}: {len(cases)} cases of {len({c['op'] for c in cases})} ops from torch {torch.__version__}")


if __name__ == "__main__":
    main()
