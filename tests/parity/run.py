"""Check a mindtorch-repl binary against results recorded from PyTorch. Standard library only.

Two kinds of check: single operations (cases/, see generate.py) and whole programs (programs/).
"""

import argparse
import gzip
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

from compare import cotangent, mismatch

Case = dict[str, Any]
Outcome = tuple[str, str | None]  # a check's name, and what is wrong if it failed

HERE = Path(__file__).parent
# What these return depends on the input's memory layout, which --strided changes.
LAYOUT_DEPENDENT = {"view", "view_as", "as_strided"}
NUMBER = re.compile(r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|\bnan\b|\binf\b)|\btrue\b|\bfalse\b", re.IGNORECASE)
HELPERS = """
fn show_tensor(label, t) { print(`${label}|${t.dtype}|${t.shape}|${t.device.type}|${values_of(t)}`); }
fn values_of(t) { if DEV == "meta" { [] } else { t.detach().to("cpu").flatten().tolist() } }
"""


def numbers(text: str) -> list[Any]:
    words = {"true": True, "false": False}
    tokens = NUMBER.findall(text.lower())
    return [words[t] if t in words else int(t) if t.lstrip("-").isdigit() else float(t) for t in tokens]


def literal(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", "torch.inf").replace("nan", "torch.nan")
    return repr(value)


def tensor_source(spec: Case, strided: bool = False) -> str:
    """With `strided`, the same values as a non-contiguous view at a storage offset."""
    data, shape = spec["data"], spec["shape"]
    if strided:
        data, shape = [x for value in data for x in (data[0], value)], [*shape, 2]
    flat = f"torch.tensor([{', '.join(map(literal, data))}], dtype=torch.{spec['dtype']})"
    return f"{flat}.to(DEV).reshape({shape})" + (".select(-1, 1)" if strided else "")


def case_source(case: Case, options: argparse.Namespace) -> Iterator[str]:
    yield f'print("case|{case["id"]}");'
    yield "try {"
    for name, spec in case["inputs"].items():
        source = tensor_source(spec, options.strided and case["op"] not in LAYOUT_DEPENDENT)
        yield f"let {name} = {source}{'.detach().requires_grad_()' if spec['requires_grad'] else ''};"
    yield 'print("ready|");'
    yield f"let result = {case['expr']};"
    outputs = [f"result[{i}]" if case["many"] else "result" for i in range(len(case.get("out", [])))]
    if case.get("many"):
        yield "print(`count|${len(result)}`);"
    for i, (output, spec) in enumerate(zip(outputs, case.get("out", []))):
        yield f"print(`out{i}|${{{output}}}`);" if spec["dtype"] == "number" else f'show_tensor("out{i}", {output});'
    if case.get("grads"):
        first = case["out"][0]
        yield f"{outputs[0]}.backward({tensor_source(first | {'data': cotangent(len(first['data']))})});"
        yield from (f'show_tensor("{name}", {name}.grad);' for name in case["grads"])
    yield "} catch (problem) { print(`error|${problem}`); }"


def judge_tensor(expected: Case, line: str | None, device: str) -> str | None:
    if line is None:
        return "not printed"
    if expected["dtype"] == "number":
        return mismatch(expected, numbers(line))
    dtype, shape, device_type, values = line.split("|")
    wanted = (f"torch.{expected['dtype']}", expected["shape"], device.partition(":")[0])
    if (dtype, numbers(shape), device_type) != wanted:
        return f"is {dtype} {shape} on {device_type}, expected {wanted}"
    return None if device == "meta" else mismatch(expected, numbers(values))


def judge_case(case: Case, printed: dict[str, str], device: str) -> str | None:
    if case.get("raises"):
        return None if {"ready", "error"} <= printed.keys() else "PyTorch refuses this"
    if "error" in printed:
        return printed["error"]
    if case["many"] and printed.get("count") != str(len(case["out"])):
        return f"{printed.get('count')} outputs, expected {len(case['out'])}"
    for label, expected in ({f"out{i}": out for i, out in enumerate(case["out"])} | case["grads"]).items():
        if problem := judge_tensor(expected, printed.get(label), device):
            return f"{label if label.startswith('out') else label + '.grad'}: {problem}"
    return None


def run_script(source: str, options: argparse.Namespace) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".rhai") as script:
        script.write(f'const DEV = "{options.device}"; {source}')
        script.flush()
        command = [*shlex.split(options.repl), script.name]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


def applies(case: Case, device: str) -> bool:
    """Meta has no values; an NPU has no float64, and finds a bad value only after the call returns."""
    if device == "meta":
        return bool(case["meta"])
    if device.startswith("npu"):
        dtypes = {spec["dtype"] for spec in [*case["inputs"].values(), *case.get("out", [])]}
        return "float64" not in dtypes and (case["meta"] or not case.get("raises"))
    return True


def check_batch(batch: list[Case], options: argparse.Namespace) -> list[Outcome]:
    source = HELPERS + "\n".join(line for case in batch for line in case_source(case, options))
    if options.show:
        print(source)
    run = run_script(source, options)
    printed: dict[str, dict[str, str]] = {}
    for section in f"\n{run.stdout}".split("\ncase|")[1:]:
        name, *rest = section.splitlines()
        printed[name] = dict(line.partition("|")[::2] for line in rest)
    crash = f"exit status {run.returncode}: {run.stderr.strip()[-300:]}" if run.returncode else None
    return [
        (f"{case['id']}: {case['expr']}", crash or judge_case(case, printed.get(case["id"], {}), options.device))
        for case in batch
    ]


def check_cases(tier: str, options: argparse.Namespace) -> Iterator[Outcome]:
    with gzip.open(options.cases / f"{tier}.jsonl.gz", "rt") as lines:
        cases = [c for c in map(json.loads, lines) if options.only.search(c["id"]) and applies(c, options.device)]
    batches = [list(group) for _, group in groupby(cases, key=lambda case: case["op"])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for outcomes in pool.map(lambda batch: check_batch(batch, options), batches):
            yield from outcomes


def same_line(got: str, want: str) -> bool:
    """Equal text around numbers that agree to three digits."""
    if NUMBER.sub("#", got) != NUMBER.sub("#", want):
        return False
    return all(
        a == b if isinstance(b, int) else math.isclose(a, b, rel_tol=1e-3, abs_tol=2e-5) or (a != a and b != b)
        for a, b in zip(numbers(got), numbers(want))
    )


def judge_output(program: Path, printed: str) -> str | None:
    same = str.__eq__ if "[exact]" in program.read_text() else same_line
    expected = program.with_suffix(".out").read_text().splitlines()
    for number, (got, want) in enumerate(zip_longest(printed.splitlines(), expected, fillvalue="(nothing)"), 1):
        if not same(got, want):
            return f"output line {number} is {got[:200]!r}, expected {want[:200]!r}"
    return None


def judge_program(path: Path, options: argparse.Namespace) -> str | None:
    run = run_script(path.read_text(), options)
    if run.returncode:
        return f"exit status {run.returncode}: {run.stderr.strip()[-300:]}"
    return judge_output(path, run.stdout)


def check_programs(tier: str, options: argparse.Namespace) -> Iterator[Outcome]:
    for path in sorted(options.programs.glob(f"{tier}_*.rhai")):
        on_device = options.device == "cpu" or (options.device != "meta" and "[cpu only]" not in path.read_text())
        if on_device and options.only.search(path.stem):
            yield path.name, judge_program(path, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiers", nargs="+", help="the tiers of ops.txt")
    parser.add_argument("--repl", default="target/release/mindtorch-repl", help="command that runs a script file")
    parser.add_argument("--device", default="cpu", help="cpu, meta, npu or npu:N")
    parser.add_argument("--strided", action="store_true", help="make every input a non-contiguous view")
    parser.add_argument("--only", type=re.compile, default="", help="regular expression over case and program names")
    parser.add_argument("--show", action="store_true", help="print the generated scripts")
    parser.add_argument("--cases", type=Path, default=HERE / "cases", help="folder that generate.py wrote")
    parser.add_argument("--programs", type=Path, default=HERE / "programs", help="folder of .rhai and .out files")
    options = parser.parse_args()
    if missing := [tier for tier in options.tiers if not (options.cases / f"{tier}.jsonl.gz").is_file()]:
        parser.error(f"{options.cases} has no cases for {', '.join(missing)}: record them with generate.py")
    outcomes = [o for tier in options.tiers for check in (check_cases, check_programs) for o in check(tier, options)]
    failures = [(name, problem) for name, problem in outcomes if problem]
    for name, problem in failures:
        print(f"FAIL {name}\n     {problem}")
    print(f"parity: {len(outcomes) - len(failures)} passed, {len(failures)} failed")
    sys.exit(1 if failures or not outcomes else 0)


if __name__ == "__main__":
    main()
