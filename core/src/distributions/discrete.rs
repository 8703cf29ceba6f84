//! Distributions over a few outcomes, given by probabilities or by logits.

use std::sync::OnceLock;

use super::Distribution;
use super::constraint::Constraint;
use super::law::{Change, Draws, Law, Parameter, as_tensor, expanded, split_last};
use crate::base::{DType, Result, Shape, bail, ensure};
use crate::ops::{FloatInfo, LogitLossOptions, Operand, Reduction, arange, binary_cross_entropy_with_logits};
use crate::signature::family;
use crate::tensor::{Tensor, enable_grad};
use crate::value::Value;

/// Probabilities and logits, of which one is given and the other is computed when it is first needed.
pub(super) struct Chances {
    given: Tensor,
    is_logits: bool,
    is_binary: bool,
    other: OnceLock<Tensor>,
}

/// The one of them that is there, and whether that is the logits.
fn either<T>(probs: Option<T>, logits: Option<T>) -> Result<(T, bool)> {
    match (probs, logits) {
        (Some(probs), None) => Ok((probs, false)),
        (None, Some(logits)) => Ok((logits, true)),
        _ => bail!(Argument, "give either `probs` or `logits`"),
    }
}

impl Chances {
    pub(super) fn probs(&self) -> Result<&Tensor> {
        if self.is_logits { self.other() } else { Ok(&self.given) }
    }

    pub(super) fn logits(&self) -> Result<&Tensor> {
        if self.is_logits { Ok(&self.given) } else { self.other() }
    }

    fn other(&self) -> Result<&Tensor> {
        if let Some(known) = self.other.get() {
            return Ok(known);
        }
        // Sampling may be the first to ask, and a later entropy needs the gradient.
        let _tracked = enable_grad();
        let other = match (self.is_logits, self.is_binary) {
            (true, true) => self.given.sigmoid()?,
            (true, false) => self.given.softmax(-1)?,
            (false, _) => {
                let eps = FloatInfo::of(self.given.dtype())?.eps;
                let probs = self.given.clamp(eps, 1.0 - eps)?;
                if self.is_binary { probs.log()?.sub(probs.neg()?.log1p()?)? } else { probs.log()? }
            }
        };
        Ok(self.other.get_or_init(|| other))
    }

    fn parameters(&self, of_probs: Constraint) -> Vec<Parameter<'_>> {
        vec![if self.is_logits { ("logits", &self.given, Constraint::Real) } else { ("probs", &self.given, of_probs) }]
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "probs" => Some(self.probs()?.into()),
            "logits" => Some(self.logits()?.into()),
            "param_shape" => Some(self.given.shape().into()),
            _ => None,
        })
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Self> {
        Ok(Self { given: change.tensor(&self.given, usize::from(!self.is_binary))?, other: OnceLock::new(), ..*self })
    }
}

pub(super) struct Bernoulli(pub(super) Chances);

impl Bernoulli {
    fn new((given, is_logits): (Operand<'_>, bool)) -> Result<Self> {
        Ok(Self(Chances { given: as_tensor(&given, None)?, is_logits, is_binary: true, other: OnceLock::new() }))
    }

    fn cross_entropy(&self, target: &Tensor) -> Result<Tensor> {
        let shape = self.0.given.shape().broadcast(&target.shape())?;
        let (logits, target) = (expanded(self.0.logits()?.clone(), &shape)?, expanded(target.clone(), &shape)?);
        binary_cross_entropy_with_logits(&logits, &target, LogitLossOptions::default().reduction(Reduction::None))
    }
}

impl Law for Bernoulli {
    fn name(&self) -> &'static str {
        "Bernoulli"
    }

    fn shapes(&self) -> (Shape, Shape) {
        (self.0.given.shape(), Shape::default())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        self.0.parameters(Constraint::between(0.0, 1.0))
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        self.0.attribute(name)
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self(self.0.rebuilt(change)?)))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Choice(2))
    }

    fn has_rsample(&self) -> bool {
        false
    }

    fn sample(&self, shapes: &Draws) -> Result<Tensor> {
        self.0.probs()?.expand(&shapes.whole)?.bernoulli()
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        self.cross_entropy(value)?.neg()
    }

    fn entropy(&self) -> Result<Tensor> {
        self.cross_entropy(self.0.probs()?)
    }

    fn mean(&self) -> Result<Tensor> {
        self.0.probs().cloned()
    }

    fn mode(&self) -> Result<Tensor> {
        let probs = self.0.probs()?;
        probs.gt(0.5)?.to_dtype(probs.dtype())?.masked_fill(&probs.eq(0.5)?, f64::NAN)
    }

    fn variance(&self) -> Result<Tensor> {
        self.0.probs()? * (1 - self.0.probs()?)
    }

    fn outcomes(&self) -> Result<Tensor> {
        arange(0, 2, 1, self.0.given.options())
    }
}

pub(super) struct Categorical(pub(super) Chances);

impl Categorical {
    fn new((weights, is_logits): (Tensor, bool)) -> Result<Self> {
        ensure!(weights.dim() > 0, Shape, "it needs a last dimension, with an element for each outcome");
        let given =
            if is_logits { &weights - weights.logsumexp(-1, true) } else { &weights / weights.sum_dim(-1, true) }?;
        Ok(Self(Chances { given, is_logits, is_binary: false, other: OnceLock::new() }))
    }

    fn count(&self) -> usize {
        self.0.given.shape().last().copied().unwrap_or(0)
    }
}

impl Law for Categorical {
    fn name(&self) -> &'static str {
        "Categorical"
    }

    fn shapes(&self) -> (Shape, Shape) {
        (split_last(&self.0.given.shape(), 1).0, Shape::default())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        self.0.parameters(Constraint::Simplex)
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        self.0.attribute(name)
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self(self.0.rebuilt(change)?)))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Choice(self.count()))
    }

    fn has_rsample(&self) -> bool {
        false
    }

    fn sample(&self, shapes: &Draws) -> Result<Tensor> {
        let rows = self.0.probs()?.reshape([self.shapes().0.numel(), self.count()])?;
        rows.multinomial(shapes.samples.numel(), true)?.t()?.reshape(&shapes.whole)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        let (logits, positions) = (self.0.logits()?, value.long()?.unsqueeze(-1)?);
        let mut shape = logits.shape().broadcast(&positions.shape())?;
        let logits = expanded(logits.clone(), &shape)?;
        shape.last_mut().into_iter().for_each(|last| *last = 1);
        logits.gather(-1, &expanded(positions, &shape)?)?.squeeze_dim(-1)
    }

    fn entropy(&self) -> Result<Tensor> {
        // An outcome that is masked with minus infinity adds 0, not NaN.
        let logits = self.0.logits()?;
        logits.clamp_min(FloatInfo::of(logits.dtype())?.min)?.mul(self.0.probs()?)?.sum_dim(-1, false)?.neg()
    }

    fn mean(&self) -> Result<Tensor> {
        self.0.given.new_full(self.shapes().0, f64::NAN)
    }

    fn mode(&self) -> Result<Tensor> {
        self.0.probs()?.argmax(-1, false)
    }

    fn variance(&self) -> Result<Tensor> {
        self.mean()
    }

    fn outcomes(&self) -> Result<Tensor> {
        arange(0, self.count(), 1, self.0.given.options().dtype(DType::Int64))
    }
}

impl Distribution {
    /// Distributions that give 1 with probability `probs`, and else 0.
    pub fn bernoulli<'a>(probs: impl Into<Operand<'a>>) -> Result<Self> {
        Self::new(Bernoulli::new((probs.into(), false))?, None)
    }

    /// [`Distribution::bernoulli`] of the sigmoid of `logits`.
    pub fn bernoulli_from_logits<'a>(logits: impl Into<Operand<'a>>) -> Result<Self> {
        Self::new(Bernoulli::new((logits.into(), true))?, None)
    }

    /// Distributions over the positions along the last dimension of `probs`, in proportion to its elements.
    pub fn categorical(probs: &Tensor) -> Result<Self> {
        Self::new(Categorical::new((probs.clone(), false))?, None)
    }

    /// [`Distribution::categorical`] of the softmax of `logits`.
    pub fn categorical_from_logits(logits: &Tensor) -> Result<Self> {
        Self::new(Categorical::new((logits.clone(), true))?, None)
    }
}

family! {
    /// Distributions that give 1 with probability `probs`, or the sigmoid of `logits`, and else 0.
    /// >>> torch.distributions.Bernoulli(0.25).sample([8])
    ["torch.distributions", "torch.distributions.bernoulli"] fn Bernoulli(
        probs: Option<Operand> = None, logits: Option<Operand> = None, validate_args: Option<bool> = None,
    ) => Distribution::new(Bernoulli::new(either(probs, logits)?)?, validate_args);
    /// Distributions over the positions along the last dimension of `probs` or `logits`, which it normalizes.
    /// >>> torch.distributions.Categorical(logits=torch.randn(2, 5)).sample()
    ["torch.distributions", "torch.distributions.categorical"] fn Categorical(
        probs: Option<Tensor> = None, logits: Option<Tensor> = None, validate_args: Option<bool> = None,
    ) => Distribution::new(Categorical::new(either(probs, logits)?)?, validate_args);
}
