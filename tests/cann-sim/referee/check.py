"""Lets the vendor's own client judge the simulator. Run it through with-torch-npu, with CANN_SIM_TRACE set."""

import argparse
import os
import re
import sys
from pathlib import Path

import memory
import programs
import sweep
from reasons import UNREACHED
from trial import Outcome, Trial, outcomes

BINDINGS = Path(__file__).parents[3] / "ascend/src/aclnn/operators.rs"


def unreached(results: list[Outcome]) -> list[str]:
    """Every operator that the backend binds must have had a part in one of torch_npu's right results."""
    bound = set(re.findall(r"^ +(aclnn\w+)\(", BINDINGS.read_text(), re.MULTILINE))
    missed = bound.difference(*(outcome.operators for outcome in results if not outcome.problem))
    print(f"torch_npu reaches {len(bound - missed)} of the {len(bound)} operators that the backend binds")
    for name in sorted(missed & UNREACHED.keys()):
        print(f"    not {name}: {UNREACHED[name]}")
    problems = [f"torch_npu never reaches {name}" for name in sorted(missed - UNREACHED.keys())]
    problems += [f"{name} is reached or not bound: remove its reason" for name in sorted(UNREACHED.keys() - missed)]
    return problems if bound else [f"{BINDINGS} has no operators"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, required=True, help="the folder of recorded parity cases")
    parser.add_argument("--repl", type=Path, required=True, help="mindtorch-repl")
    parser.add_argument("--only", help="a regular expression for the names to run; their failures are shown in full")
    options = parser.parse_args()
    if not os.environ.get("CANN_SIM_TRACE"):
        parser.error("CANN_SIM_TRACE must name a file")

    def run(trials: list[Trial], afresh: bool = False) -> list[Outcome]:
        results = list(outcomes([trial for trial in trials if re.search(options.only or "", trial[0])], afresh))
        for outcome in results:
            if options.only and outcome.problem:
                print(f"== {outcome.name}: {outcome.problem}\n{outcome.calls}")
        return results

    cases, whole = run(sweep.trials(options.cases)), run(programs.trials(programs.PROGRAMS))
    os.environ["TORCH_NPU_USE_COMPATIBLE_IMPL"] = "0"
    whole += run(programs.trials(programs.DEFAULT_MODE), afresh=True)
    problems = sweep.verdict(cases, is_whole=not options.only)
    print(f"{sum(not outcome.problem for outcome in whole)} of {len(whole)} programs follow the CPU")
    if not options.only:
        problems += unreached(cases + whole)
    sys.stdout.flush()
    whole += run(memory.trials(options.repl))
    problems += [f"{outcome.name}: {outcome.problem}" for outcome in whole if outcome.problem]
    if problems or not cases + whole:
        sys.exit("\n".join(f"FAILED {problem}" for problem in problems) or "nothing ran")


if __name__ == "__main__":
    main()
