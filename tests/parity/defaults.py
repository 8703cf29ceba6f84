"""Call functions and make layers under each default dtype and device, on a mindtorch-repl binary and on PyTorch.

Every function that takes one or two integer tensors on both is tried, so that none keeps float32 for itself.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Iterator

import torch
from side_by_side import as_script

from run import run_script

MADE = """
zeros(2) ones(2) empty(2) full([2],1.5) full([2],1) eye(2) arange(2.0) arange(2) linspace(0,1,3) logspace(0,1,3)
rand(2) randn(2) randint(3,[2]) randperm(2) normal(0.0,1.0,[2]) tensor(1.5) tensor([1,2.5]) tensor([])
as_tensor([1.5]) tensor(torch.ones(1,device="cpu")) as_tensor(torch.ones(1,device="cpu")) tril_indices(2,2)
hann_window(4) fft.fftfreq(4) Tensor(2) Tensor([1]) FloatTensor([1]) LongTensor(2)
zeros_like(torch.ones(1,device="cpu")) ones(1,device="cpu").new_ones(2) arange(2)*1.5 arange(2)/2 arange(2)**0.5
arange(2)%1.5 ones(2).bool()+1.5 where(torch.ones(1)>0,1.0,0.0) arange(2).clamp(0.5)
where(torch.ones(1)>0,torch.arange(1),0.5) ones(2,dtype=torch.float32)*1.5 distributions.Normal(0,1,False).mean
nn.Transformer.generate_square_subsequent_mask(2)
"""
LAYERS = """
Linear(2,2) Bilinear(2,2,2) Conv1d(1,1,1) Conv2d(1,1,1) Conv3d(1,1,1) ConvTranspose1d(1,1,1) ConvTranspose2d(1,1,1)
ConvTranspose3d(1,1,1) BatchNorm1d(2) BatchNorm2d(2) BatchNorm3d(2)
InstanceNorm2d(2,affine=True,track_running_stats=True) LayerNorm(2) GroupNorm(1,2) RMSNorm(2) PReLU() Embedding(2,2)
EmbeddingBag(2,2) RNN(2,2) LSTM(2,2) GRU(2,2) RNNCell(2,2) LSTMCell(2,2) GRUCell(2,2)
MultiheadAttention(2,1,add_bias_kv=True) TransformerEncoderLayer(2,1,2) Transformer(2,1,1,1,2)
"""
SETTINGS = [
    "torch.set_default_dtype(torch.float64); torch.set_default_device(None);",
    "torch.set_default_dtype(torch.bfloat16); torch.set_default_device(None);",
    'torch.set_default_dtype(torch.float16); torch.set_default_device("meta");',
]
OWNERS = ["torch", "torch.special", "torch.linalg", "torch.nn.functional", "torch.fft"]
NO_FUNCTIONS = re.compile(r"^_|_$|^set_|seed|save|load")
WHOLE = "torch.arange(1, 5).view(2, 2)"


def calls(options: argparse.Namespace) -> Iterator[str]:
    """A call of each function that both have."""
    names = [f"{owner}.{name}" for owner in OWNERS for name in dir(eval(owner)) if not NO_FUNCTIONS.search(name)]
    probes = [
        f'if hasattr({name.rpartition(".")[0]}, "{name.rpartition(".")[2]}") {{ print("{name}"); }}' for name in names
    ]
    for name in run_script("\n".join(f"try {{ {probe} }} catch {{}}" for probe in probes), options).stdout.split():
        yield from (
            f"{name}({arguments})" for arguments in (WHOLE, f"{WHOLE}, {WHOLE}", f"{WHOLE}, 1.5", f"{WHOLE}, 1")
        )


def by_pytorch(statements: str) -> str:
    printed: list[str] = []
    try:
        exec(statements, {"torch": torch, "print": lambda *values: printed.append(" ".join(map(str, values)))})
    except Exception:  # noqa: BLE001
        return "refused"
    return printed[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repl", default="target/release/mindtorch-repl", help="command that runs a script file")
    parser.set_defaults(device="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    made = [f"[torch.{call}]" for call in MADE.split()]
    made += [f"torch.nn.{layer}.state_dict().values()" for layer in LAYERS.split()]
    required = [(setting, tensors) for setting in SETTINGS for tensors in made]
    cases = required + [(setting, f"[{call}]") for call in calls(options) for setting in SETTINGS[:2]]
    shown = [f"{setting} print([[t.dtype, t.device.type] for t in {tensors}]);" for setting, tensors in cases]
    run = run_script("\n".join(f'try {{ {as_script(s)} }} catch {{ print("refused"); }}' for s in shown), options)
    if run.returncode:
        sys.exit(f"exit status {run.returncode}: {run.stderr.strip()[-600:]}")
    compared = failures = 0
    for position, (statements, got) in enumerate(zip(shown, run.stdout.splitlines(), strict=True)):
        want = by_pytorch(statements)
        # Which arguments a function refuses is for the recorded cases to compare.
        if position < len(required) or "refused" not in (got, want):
            compared += 1
            if got != want:
                failures += 1
                print(f"FAIL {statements}\n     {got}, but PyTorch has {want}")
    print(f"defaults: {compared - failures} passed, {failures} failed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
