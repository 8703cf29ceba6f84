//! The negative logarithm of a target's likelihood under a normal or a Poisson distribution.

use std::f64::consts::TAU;

use super::loss::{Reduction, legacy};
use super::margin::loss;
use crate::base::{Result, ensure, named};
use crate::ops::choose;
use crate::ops::composite::holds_anywhere;
use crate::ops::operand::Operand;
use crate::signature::family;
use crate::tensor::Tensor;

/// The variances, in a shape that broadcasts to the input's.
fn variances(input: &Tensor, var: &Operand<'_>) -> Result<Tensor> {
    let var = match var.tensor() {
        Some(var) => var.clone(),
        None => var.to_tensor(input.dtype().or_float(), input.device())?.expand(input.shape())?,
    };
    let (shape, own) = (input.shape(), var.shape());
    let lacks_last = shape.split_last().is_some_and(|(_, leading)| *leading == own[..]);
    let differing = shape.iter().zip(own.iter()).filter(|(size, own)| size != own).count();
    let fits = lacks_last || (own.len() == shape.len() && differing <= 1 && own.expands_to(&shape));
    ensure!(fits, Shape, "var must have the input's shape {shape}, without its last size or with one of 1, not {own}");
    ensure!(!holds_anywhere(&var.lt(0)?)?, Argument, "var cannot be negative");
    if lacks_last { var.unsqueeze(-1) } else { Ok(var) }
}

pub(crate) fn gaussian_nll_loss(
    [input, target]: [&Tensor; 2],
    var: &Operand<'_>,
    full: bool,
    eps: f64,
    reduction: Reduction,
) -> Result<Tensor> {
    let var = named("gaussian_nll_loss", || variances(input, var))?;
    loss("gaussian_nll_loss", [input, target, &var], reduction, |[mean, target, var]| {
        // As in PyTorch, the gradient passes through a variance that is raised.
        let var = choose(&var.lt(eps)?, var.sub(var.detach())?.add(eps)?, var)?;
        let twice = (var.log()? + mean.sub(target)?.square()? / &var)?;
        twice.add(if full { TAU.ln() } else { 0.0 })? / 2
    })
}

pub(crate) fn poisson_nll_loss(
    operands: [&Tensor; 2],
    log_input: bool,
    full: bool,
    eps: f64,
    reduction: Reduction,
) -> Result<Tensor> {
    loss("poisson_nll_loss", operands, reduction, |[x, target]| {
        let losses = if log_input { x.exp()? - target * x } else { x - target * x.add(eps)?.log() }?;
        if !full {
            return Ok(losses);
        }
        let counts = target.gt(1)?;
        let count = choose(&counts, target, 1)?;
        let stirling = (count.log()?.sub(1)?.mul(&count)? + count.mul(TAU)?.log()? / 2)?;
        losses + choose(&counts, stirling, 0)
    })
}

family! {
    /// The negative log-likelihood of `target` under normal distributions. `full` adds the constant term.
    /// >>> F.gaussian_nll_loss(torch.zeros(2), torch.ones(2), torch.tensor([1.0, 2.0]))
    [F] fn gaussian_nll_loss(
        input: Tensor, target: Tensor, var: Operand, full: bool = false, eps: f64 = 1e-6, reduction: Reduction = "mean",
    ) => gaussian_nll_loss([&input, &target], &var, full, eps, reduction);
    /// The negative log-likelihood of `target` under Poisson distributions. `full` adds Stirling's `log(target!)`.
    /// >>> F.poisson_nll_loss(torch.zeros(2), torch.tensor([1.0, 3.0]))
    [F] fn poisson_nll_loss(
        input: Tensor, target: Tensor, log_input: bool = true, full: bool = false, size_average: Option<bool> = None,
        eps: f64 = 1e-8, reduce: Option<bool> = None, reduction: Reduction = "mean",
    ) => poisson_nll_loss([&input, &target], log_input, full, eps, legacy(size_average, reduce, reduction));
}
