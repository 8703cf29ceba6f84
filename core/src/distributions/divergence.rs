//! The Kullback-Leibler divergence, for the pairs that have a closed form.

use std::f64::consts::TAU;

use super::Distribution;
use super::discrete::{Bernoulli, Categorical};
use super::gamma::{Beta, Dirichlet, Gamma};
use super::independent::Independent;
use super::law::{Law, sum_last};
use super::multivariate_normal::MultivariateNormal;
use super::normal::Normal;
use super::transformed::Transformed;
use super::uniform::Uniform;
use crate::base::{Result, bail, ensure, named};
use crate::ops::Operand;
use crate::signature::family;
use crate::tensor::Tensor;

/// The expected `p.log_prob(x) - q.log_prob(x)` for `x` drawn from `p`. The batches broadcast.
///
/// Both must be of one kind, or each a normal, uniform, beta or gamma distribution.
pub fn kl_divergence(p: &Distribution, q: &Distribution) -> Result<Tensor> {
    named("kl_divergence", || {
        let (own, other) = (p.event_shape(), q.event_shape());
        ensure!(own == other, Shape, "events of shapes {own} and {other} cannot be compared");
        match same_kind(p, q).or_else(|| across_kinds(p, q)) {
            Some(divergence) => divergence,
            None => bail!(Unsupported, "{} and {} have no formula; average log_prob over draws", p.name(), q.name()),
        }
    })
}

fn same_kind(p: &Distribution, q: &Distribution) -> Option<Result<Tensor>> {
    macro_rules! pairs {
        ($($formula:expr),+) => { None$(.or_else(|| Some($formula(p.of_kind()?, q.of_kind()?))))+ };
    }
    pairs!(
        normals,
        categoricals,
        bernoullis,
        gammas,
        dirichlets,
        betas,
        independents,
        transformeds,
        MultivariateNormal::divergence
    )
}

fn normals(p: &Normal, q: &Normal) -> Result<Tensor> {
    let (ratio, distance) = (p.scale.div(&q.scale)?.square()?, p.loc.sub(&q.loc)?.div(&q.scale)?);
    ratio.add(distance.square()?)?.sub(1)?.sub(ratio.log()?)? / 2
}

/// `p * log_ratio` for one outcome, which is 0 if `p` rules it out, and else infinite if `q` does.
fn outcome_term(p: &Tensor, q: &Tensor, log_ratio: &Tensor) -> Result<Tensor> {
    let (never, impossible) = (p.eq(0)?, q.eq(0)?);
    // Masking the product alone would leave a NaN in the gradient.
    let term = p.mul(log_ratio.masked_fill(&(&never | &impossible)?, 0)?)?;
    term.masked_fill(&(impossible & !never)?, f64::INFINITY)
}

fn categoricals(Categorical(p): &Categorical, Categorical(q): &Categorical) -> Result<Tensor> {
    outcome_term(p.probs()?, q.probs()?, &p.logits()?.sub(q.logits()?)?)?.sum_dim(-1, false)
}

fn bernoullis(Bernoulli(p): &Bernoulli, Bernoulli(q): &Bernoulli) -> Result<Tensor> {
    let log_ratio =
        |sign: i32| q.logits()?.mul(sign)?.softplus(1.0, 20.0)? - p.logits()?.mul(sign)?.softplus(1.0, 20.0);
    let (own, other) = (p.probs()?, q.probs()?);
    outcome_term(own, other, &log_ratio(-1)?)? + outcome_term(&(1 - own)?, &(1 - other)?, &log_ratio(1)?)
}

fn gammas(p: &Gamma, q: &Gamma) -> Result<Tensor> {
    let (own, other) = (&p.concentration, &q.concentration);
    let of_shapes = (other.lgamma()? - own.lgamma())?.add((own.sub(other)? * own.digamma())?)?;
    (of_shapes + other * p.rate.div(&q.rate)?.log())? + q.rate.sub(&p.rate)? * p.mean()
}

fn dirichlets(p: &Dirichlet, q: &Dirichlet) -> Result<Tensor> {
    (q.log_beta()? - p.log_beta())? + (p.0.sub(&q.0)? * p.mean_log())?.sum_dim(-1, false)
}

fn betas(p: &Beta, q: &Beta) -> Result<Tensor> {
    dirichlets(&p.shares, &q.shares)
}

fn independents(p: &Independent, q: &Independent) -> Result<Tensor> {
    sum_last(kl_divergence(&p.base, &q.base)?, p.dims)
}

fn transformeds(p: &Transformed, q: &Transformed) -> Result<Tensor> {
    ensure!(p.whole.is_like(&q.whole)?, Unsupported, "it has a formula only if both have the same transforms");
    kl_divergence(&p.base, &q.base)
}

/// The ends of the support of a normal, uniform, beta or gamma distribution.
fn ends(distribution: &Distribution) -> Option<[Operand<'_>; 2]> {
    if let Some(Uniform { low, high }) = distribution.of_kind() {
        return Some([low.into(), high.into()]);
    }
    let ends = match distribution.name() {
        "Normal" => [f64::NEG_INFINITY, f64::INFINITY],
        "Gamma" => [0.0, f64::INFINITY],
        "Beta" => [0.0, 1.0],
        _ => return None,
    };
    Some(ends.map(Operand::from))
}

/// The cross-entropy less the entropy, or infinity where `p` reaches beyond `q`.
fn across_kinds(p: &Distribution, q: &Distribution) -> Option<Result<Tensor>> {
    let ([low, high], [floor, ceiling]) = (ends(p)?, ends(q)?);
    let divergence = || {
        let entropy = p.entropy()?;
        let zero = entropy.new_zeros(p.batch_shape().broadcast(q.batch_shape())?)?;
        let beyond = (zero.add(&low)?.lt(&floor)? | zero.add(&high)?.gt(&ceiling))?;
        cross_entropy(p, q)?.unwrap_or(zero).sub(entropy)?.masked_fill(&beyond, f64::INFINITY)
    };
    Some(divergence())
}

/// The expected `-q.log_prob(x)` if `p` stays within the support of `q`, and `None` if it cannot.
fn cross_entropy(p: &Distribution, q: &Distribution) -> Result<Option<Tensor>> {
    if let Some(q) = q.of_kind::<Normal>() {
        let mean_square = (p.variance()? + p.mean()?.sub(&q.loc)?.square())?;
        return (mean_square.div(q.variance()?)?.add(TAU.ln())?.div(2)? + q.scale.log()).map(Some);
    }
    if let Some(q) = q.of_kind::<Uniform>() {
        return q.entropy().map(Some);
    }
    let Some(mean_logs) = mean_logs(p)? else { return Ok(None) };
    if let Some(q) = q.of_kind::<Gamma>() {
        let normalizer = (q.concentration.lgamma()? - &q.concentration * q.rate.log())?;
        return ((normalizer - q.concentration.sub(1)? * &mean_logs[0])? + &q.rate * p.mean()).map(Some);
    }
    let against_beta = |Beta { shares, .. }: &Beta| {
        shares.log_beta()? - (shares.0.sub(1)? * crate::ops::stack(&mean_logs, -1))?.sum_dim(-1, false)
    };
    q.of_kind().map(against_beta).transpose()
}

/// The expected `log(x)` and `log(1 - x)` of a beta or uniform distribution, as far as it lies where those exist.
fn mean_logs(p: &Distribution) -> Result<Option<Vec<Tensor>>> {
    if let Some(p) = p.of_kind::<Beta>() {
        return p.shares.mean_log()?.unbind(-1).map(Some);
    }
    let of_uniform = |p: &Uniform| {
        let integral = |x: Tensor| x.clamp_min(0).and_then(|x| x.xlogy(&x));
        let mean = |low: Tensor, high: Tensor| ((integral(high)? - integral(low))? / p.width())?.sub(1);
        Ok(vec![mean(p.low.clone(), p.high.clone())?, mean((1 - &p.high)?, (1 - &p.low)?)?])
    };
    p.of_kind().map(of_uniform).transpose()
}

family! {
    /// The expected `p.log_prob(x) - q.log_prob(x)` for `x` drawn from `p`. Both must be of one kind, or each a
    /// normal, uniform, beta or gamma distribution.
    /// >>> const D = torch.distributions; D.kl_divergence(D.Normal(1, 2), D.Normal(0, 1))
    ["torch.distributions", "torch.distributions.kl"] fn kl_divergence(p: Distribution, q: Distribution)
        => kl_divergence(&p, &q);
}
