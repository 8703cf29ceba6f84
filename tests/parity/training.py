"""Run optimizers, schedules and loaders with drawn settings on a mindtorch-repl binary and on PyTorch, and compare.

The statements are Python. `as_script` in side_by_side.py changes their punctuation.
"""

import random
from collections.abc import Callable, Mapping, Sequence

from side_by_side import Check, compare

from run import numbers

Choices = Mapping[str, Sequence[object]]

TOLERANCE = 1e-8
START = "x = torch.randn(5, dtype=torch.float64).requires_grad_(); y = torch.ones(2, dtype=torch.float64);"
LOSS = "((x[1:] - x[:-1] * x[:-1]).pow(2) * 3 + (1 - x[1:]).pow(2)).sum()"
CLOSURE = f"lambda: [o.zero_grad(), {LOSS}.backward(), {LOSS}.detach()][2]"
SHARED: Choices = {"lr": [0.003, 0.01], "weight_decay": [0.1], "maximize": [True]}
OPTIMIZERS: dict[str, Choices] = {
    "SGD": {**SHARED, "lr": [0.0005], "momentum": [0.9], "dampening": [0.3], "nesterov": [True]},
    "Adam": {**SHARED, "betas": [(0.5, 0.6)], "eps": [0.1], "amsgrad": [True], "decoupled_weight_decay": [True]},
    "AdamW": {**SHARED, "betas": [(0.5, 0.6), (1.0, 0.5)], "amsgrad": [True]},
    "RMSprop": {**SHARED, "alpha": [0.5], "eps": [0.1], "momentum": [0.7], "centered": [True]},
    "Adagrad": {**SHARED, "lr_decay": [0.2], "initial_accumulator_value": [0.5], "eps": [0.1]},
    "Adadelta": {**SHARED, "rho": [0.5, 1.5], "eps": [0.01]},
}
ADAM_KIN: Choices = {**SHARED, "betas": [(0.5, 0.8), (1.0, 0.5)], "eps": [0.1], "decoupled_weight_decay": [True]}
MATRIX_OPTIMIZERS: dict[str, Choices] = {
    "NAdam": {**ADAM_KIN, "momentum_decay": [0.5]},
    "RAdam": ADAM_KIN,
    "Adafactor": {**SHARED, "lr": [0.6], "beta2_decay": [-0.3], "eps": [(0.5, 2.0), (None, 0.1)], "d": [0.5, 1.1]},
    "Muon": {
        "lr": [0.02],
        "weight_decay": [0.0],
        "momentum": [0.5],
        "nesterov": [False],
        "ns_coefficients": [(1.5, -0.5, 0.0)],
        "ns_steps": [2],
        "adjust_lr_fn": ["match_rms_adamw", "spectral_unclamped", "other"],
    },
}
LBFGS: Choices = {"max_eval": [2, 9], "history_size": [1, 3], "tolerance_grad": [0.5], "tolerance_change": [0.01]}
SCHEDULES: dict[str, Choices] = {
    "StepLR(o, 3": {"gamma": [0.5]},
    "MultiStepLR(o, [2, 5, 5]": {"gamma": [0.5]},
    "ExponentialLR(o, 0.8": {},
    "ConstantLR(o": {"factor": [0.5], "total_iters": [2]},
    "LinearLR(o": {"start_factor": [0.1, 1.0], "end_factor": [0.0, 0.5], "total_iters": [1, 7]},
    "CosineAnnealingLR(o, 4": {"eta_min": [0.01]},
    "PolynomialLR(o": {"total_iters": [1, 9], "power": [0.5, 2.0]},
    "CosineAnnealingWarmRestarts(o, 2": {"T_mult": [2, 3], "eta_min": [0.01]},
    "CyclicLR(o, 0.1, [0.5, 2.0], 2": {
        "step_size_down": [1, 3],
        "mode": ["triangular2", "exp_range"],
        "gamma": [0.9],
        "cycle_momentum": [False],
        "base_momentum": [[0.1, 0.2]],
    },
    "LambdaLR(o, lambda e: 1 / (1 + e)": {},
}
ONE_CYCLE: Choices = {
    "pct_start": [0.25, 0.45],
    "anneal_strategy": ["linear"],
    "cycle_momentum": [False],
    "base_momentum": [[0.1, 0.2]],
    "div_factor": [4.0],
    "three_phase": [True],
}
PLATEAU: Choices = {
    "mode": ["max"],
    "factor": [0.5],
    "threshold": [0.2],
    "threshold_mode": ["abs"],
    "cooldown": [2],
    "min_lr": [0.02, [0.3, 0.01]],
}
GROUPS = "o = torch.optim.Adam([dict(params=[x]), dict(params=[y], lr=0.3)], lr=1.0); lr = torch.optim.lr_scheduler;"
RATES = 'print(s.get_last_lr(), o.param_groups[1]["lr"], o.param_groups[1]["betas"][0]);'


def keywords(pick: random.Random, choices: Choices) -> str:
    chosen = [f", {name}={pick.choice(values)!r}" for name, values in choices.items() if pick.random() < 0.4]
    return "".join(chosen).replace("'", '"')


def descending(pick: random.Random) -> str:
    if pick.random() < 0.3:
        search = pick.choice(["lr=0.1", 'line_search_fn="strong_wolfe"', 'lr=0.001, line_search_fn="strong_wolfe"'])
        make = f"torch.optim.LBFGS([x, y], max_iter={pick.choice([1, 4])}, {search}{keywords(pick, LBFGS)})"
    else:
        name = pick.choice(list(OPTIMIZERS))
        make = f"torch.optim.{name}([x, y]{keywords(pick, OPTIMIZERS[name])})"
    steps = f"print(o.step({CLOSURE}).item(), x.tolist());" * 2
    return f"{START} o = {make}; {steps} saved = o.state_dict(); o = {make}; o.load_state_dict(saved); {steps}"


def descending_matrices(pick: random.Random) -> str:
    name = pick.choice(list(MATRIX_OPTIMIZERS))
    shape = pick.choice([[2, 3], [4, 2], [4, 2], [3], [2, 3, 2]])
    make = f"torch.optim.{name}([x]{keywords(pick, MATRIX_OPTIMIZERS[name])})"
    steps = "o.zero_grad(); (x.pow(4) + x).sum().backward(); o.step();" * 4 + "print(x.tolist(), len(o.state[x]));"
    start = f"x = torch.randn({shape}, dtype=torch.float64).requires_grad_();"
    return f"{start} o = {make}; {steps} saved = o.state_dict(); o = {make}; o.load_state_dict(saved); {steps}"


def jumping(pick: random.Random) -> str:
    """Steps to a named epoch, and steps after `last_epoch` has been assigned."""
    if pick.random() < 0.5:
        make = f"lr.CosineAnnealingWarmRestarts(o, {pick.randint(1, 5)}, {pick.randint(1, 3)})"
        steps = [f"s.step({pick.choice(['', pick.uniform(0, 30)])});" for _ in range(6)]
    else:
        make, steps = formula(pick), [f"s.last_epoch = {pick.randint(0, 9)}; s.step();" for _ in range(3)]
    return f"{START} {GROUPS} s = {make}; " + "".join(f"{step} {RATES} print(s.last_epoch);" for step in steps)


def averaging(pick: random.Random) -> str:
    mix = pick.choice(["", ", avg_fn=swa.get_ema_avg_fn(0.7)", ", multi_avg_fn=swa.get_ema_multi_avg_fn(0.7)"])
    start = "swa = torch.optim.swa_utils; m = torch.nn.BatchNorm1d(2).double();"
    change = "m(torch.randn(3, 2, dtype=torch.float64)); m.weight.data.normal_(); a.update_parameters(m);"
    shown = "print([t.tolist() for t in a.state_dict().values()]);"
    return f"{start} a = swa.AveragedModel(m{mix}, use_buffers={pick.random() < 0.5}); {(change + shown) * 4}"


def differentiating(pick: random.Random) -> str:
    kind, function = pick.choice(
        [
            ("jacobian", "x.sin() * y.sum()"),
            ("jacobian", "x.cumsum(0).exp().sum()"),
            ("jacobian", "y"),
            ("hessian", "(x.cumsum(0).pow(3) * y[0]).sum()"),
            ("hessian", "x.sum()"),
        ]
    )
    start = f"x = torch.randn({pick.choice([[3], [2, 2]])}, dtype=torch.float64).requires_grad_();"
    call = f"torch.autograd.functional.{kind}(lambda x: {function}, x{keywords(pick, {'create_graph': [True]})})"
    return f"{start} y = torch.randn(2, dtype=torch.float64); d = {call}; print(list(d.shape), d.tolist());"


def formula(pick: random.Random) -> str:
    name = pick.choice(list(SCHEDULES))
    return f"lr.{name}{keywords(pick, SCHEDULES[name])})"


def scheduling(pick: random.Random) -> str:
    make = pick.choice(
        [
            formula(pick),
            f"lr.SequentialLR(o, [{formula(pick)}, {formula(pick)}, {formula(pick)}], [{pick.randint(1, 4)}, 8])",
            f"lr.OneCycleLR(o, [0.5, 2.0], total_steps=13{keywords(pick, ONE_CYCLE)})",
            f"lr.ReduceLROnPlateau(o, patience={pick.randint(0, 2)}{keywords(pick, PLATEAU)})",
        ]
    )
    steps = [f"s.step({pick.random() if 'Plateau' in make else ''}); {RATES}" for _ in range(12)]
    resume = f"a = o.state_dict(); b = s.state_dict(); {GROUPS} s = {make}; o.load_state_dict(a); s.load_state_dict(b);"
    steps.insert(pick.randint(0, 12), resume)
    return f"{START} {GROUPS} s = {make}; {RATES} {' '.join(steps)}"


def loading(pick: random.Random) -> str:
    generator = pick.choice(["", ", generator=torch.Generator().manual_seed(4)"])
    whole = f"data.TensorDataset(torch.arange({pick.choice([6, 11])}))"
    dataset = pick.choice([whole, f"data.random_split({whole}, [0.1, 0.6, 0.3]{generator})[1]"])
    order = pick.choice(
        [
            "shuffle=False",
            f"shuffle=True{generator}",
            f"sampler=data.RandomSampler(d{generator})",
            f"sampler=data.SubsetRandomSampler([2, 0, 1]{generator})",
            f"sampler=data.WeightedRandomSampler([0.2, 3.0, 1.0], 3, {pick.random() < 0.5}{generator})",
        ]
    )
    loader = f"data.DataLoader(d, batch_size={pick.randint(1, 3)}, drop_last={pick.random() < 0.5}, {order})"
    epochs = [pick.choice(["print(list(l));", "print(next(iter(l)));"]) for _ in range(3)]
    return f"data = torch.utils.data; d = {dataset}; l = {loader}; {' '.join(epochs)} print(len(l), torch.rand(1));"


def agree(got: str, want: str) -> bool:
    ours, theirs = numbers(got), numbers(want)
    close = all(abs(a - b) <= TOLERANCE * max(1.0, abs(b)) for a, b in zip(ours, theirs))
    return close and len(ours) == len(theirs) and ("refused" in got) == ("refused" in want)


def checking(generate: Callable[[random.Random], str]) -> Callable[[random.Random], Check]:
    return lambda pick: Check(generate(pick), agree)


if __name__ == "__main__":
    KINDS = (descending, descending_matrices, scheduling, jumping, averaging, differentiating, loading)
    compare("training", [checking(generate) for generate in KINDS], 300, __doc__)
