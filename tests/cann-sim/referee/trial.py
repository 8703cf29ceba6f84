"""Runs computations through torch_npu, each with the calls that the simulator saw."""

import multiprocessing
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection

import torch

PATIENCE_SECONDS = 300

# A name, and a computation that says what is wrong with its result.
Trial = tuple[str, Callable[[], str | None]]


@dataclass
class Outcome:
    name: str
    problem: str | None
    calls: str

    @property
    def operators(self) -> set[str]:
        """The operators that were called and not refused."""
        return set(re.findall(r"^(aclnn\w+)\((?!.*\) -> )", self.calls, re.MULTILINE))


def stream_works() -> bool:
    try:
        torch.npu.synchronize()
    except RuntimeError:
        return False
    return True


def work(trials: Sequence[Trial], results: Connection) -> None:
    """Stops at a kernel's fault, since torch_npu's streams take no more work after one."""
    warnings.simplefilter("ignore")
    # By default torch_npu convolves in HF32, which misses float32's tolerance.
    torch.npu.conv.allow_hf32 = False
    with open(os.environ["CANN_SIM_TRACE"]) as trace:
        trace.seek(0, os.SEEK_END)
        for name, compute in trials:
            try:
                problem = compute()
            except Exception as error:
                problem = f"{type(error).__name__}: {' '.join(str(error).split())}"
            works = stream_works()
            results.send((Outcome(name, problem or (None if works else "a kernel faulted"), trace.read()), works))
            if not works:
                return


def outcomes(trials: Sequence[Trial], afresh: bool) -> Iterator[Outcome]:
    """Only child processes open a card, so a crash or a fault costs one trial. `afresh` imports torch_npu again."""
    context, done = multiprocessing.get_context("spawn") if afresh else multiprocessing.get_context("fork"), 0
    while done < len(trials):
        results, sender = context.Pipe(duplex=False)
        worker = context.Process(target=work, args=(trials[done:], sender))
        worker.start()
        sender.close()
        works = True
        while works and done < len(trials):
            outcome, works = Outcome(trials[done][0], "it never finished", ""), False
            try:
                if results.poll(PATIENCE_SECONDS):
                    outcome, works = results.recv()
            except EOFError:
                outcome.problem = "the process crashed"
            done += 1
            yield outcome
        worker.kill()
        worker.join()
