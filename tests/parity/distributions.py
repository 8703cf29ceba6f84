"""Draw from distributions, score and differentiate on a mindtorch-repl binary and on PyTorch, and compare.

The statements are Python. `as_script` in side_by_side.py changes their punctuation.
"""

import random
from collections.abc import Callable

from side_by_side import Check, compare

from run import numbers

EXACT = 1e-8
SINGLE = 2e-5
# PyTorch approximates the gradients of gamma, beta and Dirichlet draws.
APPROXIMATED = 1e-2

SHAPES = [[], [3], [2, 3], [2, 1], [6, 3]]
VECTORS = [[3], [2, 3], [6, 1, 3]]
TRANSFORMS = [
    "D.ExpTransform()",
    "D.SigmoidTransform()",
    "D.SoftplusTransform()",
    "D.TanhTransform(cache_size=1)",
    "D.AffineTransform(0.5, -2.0)",
    "D.AffineTransform(b, b)",
    "D.AffineTransform(1.0, torch.full([2, 3], 0.5, dtype=a.dtype), event_dim=1)",
    "D.ComposeTransform([D.ExpTransform(), D.PowerTransform(b)])",
    "D.ComposeTransform([D.SigmoidTransform(), D.ExpTransform().inv])",
]
# Each is made of `a`, which is any number, and of `b`, which is positive.
SCALAR = [
    "D.Normal(a, b)",
    "D.Normal(0.5, b)",
    "D.Uniform(a, a + b)",
    "D.Uniform(a.sigmoid() / 4, b.sigmoid())",
    "D.Gamma(a.exp(), b)",
    "D.Beta(a.exp(), b)",
]
OTHERS = ["D.LogNormal(a, b)", "D.Bernoulli(logits=a * b)", "D.Bernoulli(b.sigmoid())"]
OF_VECTORS = [
    "D.Categorical(logits=a * b)",
    "D.Categorical(a.exp())",
    "D.Dirichlet(a.exp() * b)",
    "D.Independent(D.Normal(a, b), 1)",
    "D.Independent(D.Bernoulli(logits=a), 1)",
    "D.MultivariateNormal(a, torch.eye(3) * b.sum() + a.unsqueeze(-1) * a.unsqueeze(-2))",
    "D.MultivariateNormal(a, precision_matrix=torch.eye(3, dtype=a.dtype) * b.sum() + b.mean())",
    "D.MultivariateNormal(a.reshape(-1, 3)[0], scale_tril=(a.unsqueeze(-1) * b.expand(3) / 3).exp().tril())",
]
BACKWARD = "(r * torch.rand(r.shape, dtype=a.dtype)).sum().add(a.sum() + b.sum()).backward();"
GRADS = f"{BACKWARD} print(a.grad.tolist(), b.grad.tolist());"


def within(tolerance: float) -> Callable[[str, str], bool]:
    def agree(got: str, want: str) -> bool:
        ours, theirs = numbers(got), numbers(want)
        close = all(
            a == b or (a != a and b != b) or abs(a - b) <= tolerance * max(1.0, abs(b)) < float("inf")
            for a, b in zip(ours, theirs)
        )
        return close and len(ours) == len(theirs) and ("refused" in got) == ("refused" in want)

    return agree


def shown(expression: str) -> str:
    return f"r = {expression}; print(list(r.shape), r.double().tolist());"


def operands(pick: random.Random, of_vectors: bool, dtype: str = "float64") -> str:
    first, second = pick.choice(VECTORS if of_vectors else SHAPES), pick.choice(SHAPES[:2])
    return (
        f"D = torch.distributions; a = torch.randn({first}, dtype=torch.{dtype}).requires_grad_();"
        f" b = torch.rand({second}, dtype=torch.{dtype}).add(0.2).requires_grad_();"
    )


def made(pick: random.Random, dtype: str = "float64") -> str:
    make = pick.choice([*SCALAR, *OTHERS, *OF_VECTORS])
    start = operands(pick, make in OF_VECTORS, dtype)
    if pick.random() < 0.2:
        make += ".expand([2, 6, 2, 3])" if make not in OF_VECTORS else ".expand([2, 6, 2])"
    return f"{start} d = {make};"


def transformed(pick: random.Random) -> str:
    base = pick.choice(["D.Normal(a / 3, b / 3)", "D.Uniform(a / 3, a / 3 + b / 3)", "D.Normal(a.sum().sin(), 0.2)"])
    first, second = pick.choice(TRANSFORMS), pick.choice(["", *TRANSFORMS[4:6]])
    start = operands(pick, False).replace("[6, 3]", "[3]")
    return f"{start} d = D.TransformedDistribution({base}, [{first}, {second}]);"


def sampling(pick: random.Random) -> Check:
    dtype, shape = pick.choice(["float32", "float64"]), pick.choice(["", "[1]", "[20]", "[2, 5]"])
    # The last number shows that the call left the stream where PyTorch leaves it.
    draws = f"{shown(f'd.sample({shape})')} print(list(d.batch_shape), list(d.event_shape), torch.randn(1).item());"
    return Check(f"{made(pick, dtype)} {draws}", within(SINGLE))


def scoring(pick: random.Random) -> Check:
    start = made(pick)
    result = pick.choice(["log_prob(x)", "log_prob(x)", "entropy()", "mean", "variance", "stddev", "mode"])
    if "Multivariate" in start:
        result = pick.choice([result, result, "covariance_matrix", "precision_matrix", "scale_tril"])
    elif "Independent" not in start and ("Normal" in start or "Uniform" in start) and pick.random() < 0.3:
        result = pick.choice(["cdf(x)", "icdf(x.sigmoid())"])
    elif "Independent" not in start and ("Categorical" in start or "Bernoulli" in start) and pick.random() < 0.3:
        result = pick.choice(["probs", "logits", "enumerate_support()", "enumerate_support(False)"])
    grads = "" if result == "mode" else GRADS
    return Check(f"{start} x = d.sample({pick.choice(['', '[2]'])}); {shown(f'd.{result}')} {grads}", within(EXACT))


def reparameterizing(pick: random.Random) -> Check:
    start = made(pick)
    is_approximated = any(name in start for name in ("Gamma", "Beta", "Dirichlet"))
    return Check(f"{start} {shown('d.rsample([2])')} {GRADS}", within(APPROXIMATED if is_approximated else EXACT))


def transforming(pick: random.Random) -> Check:
    start = transformed(pick)
    result = pick.choice(["x", "d.log_prob(x)", "d.log_prob(x.detach())", "d.cdf(x.detach())", "d.icdf(x.sigmoid())"])
    shapes = "print(list(d.batch_shape), list(d.event_shape));"
    return Check(f"{start} {shapes} x = d.rsample([2]); {shown(result)} {GRADS}", within(1e-6))


def diverging(pick: random.Random) -> Check:
    own = pick.choice([*SCALAR, *SCALAR, *OTHERS, *OF_VECTORS])
    other = pick.choice(SCALAR) if own in SCALAR and pick.random() < 0.7 else own
    other = other.replace("(a", "((a - 0.1)").replace("=a", "=a.sin()").replace("b)", "b * 1.3)")
    start = f"{operands(pick, own in OF_VECTORS)} p = {own}; q = {other}; k = D.kl_divergence(p, q);"
    # Where it is infinite throughout, PyTorch does not broadcast it, and elsewhere infinite elements have no gradient.
    finite = "k.add(torch.zeros(p.batch_shape)).add(torch.zeros(q.batch_shape)).nan_to_num(posinf=-9.0)"
    return Check(f"{start} {shown(finite)} {'' if 'Uniform' in own else GRADS}", within(EXACT))


def validating(pick: random.Random) -> Check:
    values = ["-1.0", "0.0", "0.5", "1.0", "2.0", "torch.nan"]
    first, second, value = (f"torch.tensor([{pick.choice(values)}, 0.5])" for _ in range(3))
    name = pick.choice(["Normal", "Uniform", "Gamma", "Beta", "LogNormal", "Bernoulli", "Categorical", "Dirichlet"])
    arguments = first if name in ("Bernoulli", "Categorical", "Dirichlet") else f"{first}, {second}"
    value = pick.choice([value, f"{value}[0]", f"{value}.repeat(2)"])
    return Check(
        f"d = torch.distributions.{name}({arguments}); print(1); {shown(f'd.log_prob({value})')}", within(SINGLE)
    )


if __name__ == "__main__":
    compare("distributions", [sampling, scoring, reparameterizing, transforming, diverging, validating], 300, __doc__)
