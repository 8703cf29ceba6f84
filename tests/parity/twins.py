"""Check that each program's recorded output is what its twin prints on the PyTorch of this Python.

A twin sees `torch`, `nn`, `F` and `DEV`. A line `fails(STATEMENT)` prints whether PyTorch refuses the statement.
"""

import argparse
import contextlib
import io
import re
import sys
import warnings
from pathlib import Path

import torch

from run import HERE, judge_output

FAILS = re.compile(r"^( *)fails\((.*)\)$", re.MULTILINE)
TRIED = r"""\1try:
\1    \2
\1    print("accepted")
\1except (RuntimeError, ValueError, IndexError, TypeError):
\1    print("refused")"""


def printed_by(twin: Path) -> str:
    names = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, "DEV": "cpu", "warnings": warnings}
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(FAILS.sub(TRIED, twin.read_text()), twin, "exec"), names)
    return output.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", metavar="NAME", help="first write programs/NAME.out from twins/NAME.py")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.record:
        (HERE / f"programs/{options.record}.out").write_text(printed_by(HERE / f"twins/{options.record}.py"))
    programs, failures = sorted(HERE.glob("programs/*.rhai")), 0
    for program in programs:
        twin = HERE / f"twins/{program.stem}.py"
        if problem := judge_output(program, printed_by(twin)) if twin.is_file() else "it has no twin":
            failures += 1
            print(f"FAIL {program.name}\n     {problem}")
    print(f"twins: {len(programs) - failures} passed, {failures} failed")
    sys.exit(1 if failures or not programs else 0)


if __name__ == "__main__":
    main()
