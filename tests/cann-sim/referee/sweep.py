"""The parity cases through torch_npu. A simulator that misreads an argument gives it wrong results."""

import gzip
import json
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import torch
from reasons import FAILURES
from trial import Outcome, Trial

sys.path.append(str(Path(__file__).parents[2] / "parity"))
from compare import cotangent, mismatch  # type: ignore[import-not-found]  # noqa: E402

Case = dict[str, Any]

LEAST_SHARE = 0.95
# The simulator lacks their operators, and torch_npu's fallbacks for them never return.
ENDLESS = {"index_fill", "index_copy"}


def is_comparable(case: Case) -> bool:
    """torch_npu turns float64 into float32, and words its errors in its own way."""
    return "out" in case and all(tensor["dtype"] != "float64" for tensor in [*case["inputs"].values(), *case["out"]])


def trials(folder: Path) -> list[Trial]:
    cases: list[Case] = []
    for tier in ("core", "wide"):
        with gzip.open(folder / f"{tier}.jsonl.gz", "rt") as lines:
            cases.extend(map(json.loads, lines))
    return [(case["id"], partial(judge, case)) for case in cases if is_comparable(case) and case["op"] not in ENDLESS]


def on_card(recorded: Case, data: list[Any]) -> torch.Tensor:
    return torch.tensor(data, dtype=getattr(torch, recorded["dtype"])).reshape(recorded["shape"]).npu()


def difference(recorded: Case, result: Any) -> str | None:
    if recorded["dtype"] != "number":
        dtype, shape = str(result.dtype).removeprefix("torch."), list(result.shape)
        if (dtype, shape) != (recorded["dtype"], recorded["shape"]):
            return f"it is {dtype} {shape}, expected {recorded['dtype']} {recorded['shape']}"
    data = [result] if recorded["dtype"] == "number" else result.detach().cpu().flatten().tolist()
    problem: str | None = mismatch(recorded, data)
    return problem


def judge(case: Case) -> str | None:
    inputs = {name: on_card(x, x["data"]).requires_grad_(x["requires_grad"]) for name, x in case["inputs"].items()}
    result = eval(case["expr"], {"torch": torch, "DEV": "npu", **inputs})
    results = list(result) if case["many"] else [result]
    pairs = [(f"out{at}", *pair) for at, pair in enumerate(zip(case["out"], results, strict=True))]
    if case["grads"]:
        first = case["out"][0]
        results[0].backward(on_card(first, cotangent(len(first["data"]))))
        pairs += [(f"{name}.grad", recorded, inputs[name].grad) for name, recorded in case["grads"].items()]
    for label, recorded, computed in pairs:
        if problem := difference(recorded, computed):
            return f"{label}: {problem}"
    return None


def absent_operator(outcome: Outcome) -> str | None:
    """Without an ACLNN operator, torch_npu either says so or turns to the single-op engine."""
    said = re.search(r"(aclnn\w+(?= or aclnn\w+ not in)|(?<=Failed to find function )aclop\w+)", outcome.problem or "")
    found = said or re.search(r"^aclopCompileAndExecute\(op=(\w+).*\) -> ", outcome.calls, re.MULTILINE)
    return found[1] if found else None


def summary(outcome: Outcome) -> str:
    """The case's name, then the simulator's last refusal if there was one, or else the problem."""
    refusals = re.findall(r"^(acl(?:nn|rtMem)\w+)\(.*\) -> \d+ (.*)", outcome.calls, re.MULTILINE)
    return f"{outcome.name}: {' refused: '.join(refusals[-1]) if refusals else outcome.problem}"


def verdict(results: list[Outcome], is_whole: bool) -> list[str]:
    """Prints the tally, and gives what fails the check."""
    failed = [outcome for outcome in results if outcome.problem]
    absent = Counter(filter(None, map(absent_operator, failed)))
    problems, explained = [], Counter[str]()
    for line in (summary(outcome) for outcome in failed if not absent_operator(outcome)):
        if pattern := next((pattern for pattern in FAILURES if re.search(pattern, line)), None):
            explained[pattern] += 1
        else:
            problems.append(f"no reason is recorded for {line[:300]}")
    passed, possible = len(results) - len(failed), len(results) - absent.total()
    print(f"{absent.total()} cases need operators that the simulator lacks:")
    print("   ", ", ".join(f"{name} {count}" for name, count in absent.most_common()))
    print(f"{passed} of the other {possible} pass ({passed / max(possible, 1):.1%}). Those that fail:")
    for pattern, count in explained.most_common():
        print(f"{count:5} {FAILURES[pattern]}")
    if is_whole:
        problems += [f"no case fails with `{pattern}`: remove it" for pattern in FAILURES if pattern not in explained]
        if passed < LEAST_SHARE * possible or not passed:
            problems.append(f"fewer than {LEAST_SHARE:.0%} of the cases pass")
    return problems
