//! The distribution of a function of another's draws.

use super::constraint::Constraint;
use super::law::{Change, Draws, Law, Parameter, joined, split_last};
use super::normal::Normal;
use super::{Distribution, Transform};
use crate::base::{Result, Shape, ensure};
use crate::ops::Operand;
use crate::signature::{OneOrMany, family};
use crate::tensor::Tensor;
use crate::value::Value;

/// The base has the same shapes.
pub(super) struct Transformed {
    pub(super) base: Distribution,
    parts: Vec<Transform>,
    pub(super) whole: Transform,
    is_log_normal: bool,
}

impl Transformed {
    fn new(mut base: Distribution, parts: Vec<Transform>) -> Result<Self> {
        let (whole, event) = (Transform::compose(&parts), base.event_shape().clone());
        let (given, event_dim) = (joined(&[base.batch_shape(), &event]), whole.event_dim());
        ensure!(event_dim <= given.len(), Shape, "draws of shape {given} have no {event_dim} dimensions for an event");
        let (batch, last) = split_last(&whole.result_shape(given)?, event.len());
        ensure!(last == event, Shape, "the transforms would turn events of shape {event} into {last}");
        if batch != *base.batch_shape() {
            base = base.expand(batch)?;
        }
        if event_dim > event.len() {
            base = base.independent(event_dim - event.len())?;
        }
        Ok(Self { base, parts, whole, is_log_normal: false })
    }

    /// The normal distribution of a log-normal's logarithm.
    fn logarithm(&self) -> Option<&Normal> {
        self.base.of_kind().filter(|_| self.is_log_normal)
    }

    fn of_log_normal(&self, what: &str, formula: fn(&Normal) -> Result<Tensor>) -> Result<Tensor> {
        self.logarithm().map_or_else(|| self.lacks(&format!("formula for its {what}")), formula)
    }
}

impl Law for Transformed {
    fn name(&self) -> &'static str {
        if self.is_log_normal { "LogNormal" } else { "TransformedDistribution" }
    }

    fn shapes(&self) -> (Shape, Shape) {
        self.base.law().shapes()
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        Vec::new()
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok(match name {
            "transforms" => Some(self.parts.clone().into()),
            _ => self.logarithm().and_then(|_| self.base.attribute(name).ok()),
        })
    }

    fn base(&self) -> Option<&Distribution> {
        Some(&self.base)
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        let parts = match change {
            Change::Expand(_) => self.parts.clone(),
            Change::Copy(copier) => self.parts.iter().map(|part| part.copied(copier)).collect::<Result<_>>()?,
        };
        Ok(Box::new(Self { base: change.base(&self.base, 0)?, whole: Transform::compose(&parts), parts, ..*self }))
    }

    fn support(&self) -> Option<Constraint> {
        self.whole.range()
    }

    fn has_rsample(&self) -> bool {
        self.base.has_rsample()
    }

    fn sample(&self, shapes: &Draws) -> Result<Tensor> {
        self.whole.apply(&self.base.sample(&shapes.samples)?)
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        self.whole.apply(&self.base.rsample(&shapes.samples)?)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        let (source, stretch) = self.whole.pull_back(value, self.base.event_shape().len())?;
        let density = self.base.log_prob(&source)?;
        stretch.map_or(Ok(density.clone()), |stretch| density.sub(stretch))
    }

    fn cdf(&self, value: &Tensor) -> Result<Tensor> {
        self.whole.turn_quantile(self.base.cdf(&self.whole.inv().apply(value)?)?)
    }

    fn icdf(&self, value: &Tensor) -> Result<Tensor> {
        self.whole.apply(&self.base.icdf(&self.whole.turn_quantile(value.clone())?)?)
    }

    fn entropy(&self) -> Result<Tensor> {
        self.of_log_normal("entropy", |normal| normal.entropy()? + &normal.loc)
    }

    fn mean(&self) -> Result<Tensor> {
        self.of_log_normal("mean", |normal| normal.variance()?.div(2)?.add(&normal.loc)?.exp())
    }

    fn mode(&self) -> Result<Tensor> {
        self.of_log_normal("mode", |normal| (&normal.loc - normal.variance())?.exp())
    }

    fn variance(&self) -> Result<Tensor> {
        self.of_log_normal("variance", |normal| {
            let variance = normal.variance()?;
            variance.expm1()? * variance.add_scaled(&normal.loc, 2)?.exp()
        })
    }
}

fn log_normal(loc: Operand<'_>, scale: Operand<'_>, validate_args: Option<bool>) -> Result<Distribution> {
    let law = Transformed::new(Distribution::new(Normal::new(loc, scale)?, validate_args)?, vec![Transform::exp()])?;
    Distribution::new(Transformed { is_log_normal: true, ..law }, validate_args)
}

impl Distribution {
    /// The distribution of this one's draws after each of `transforms`.
    pub fn transformed(&self, transforms: &[Transform]) -> Result<Self> {
        Self::new(Transformed::new(self.clone(), transforms.to_vec())?, None)
    }

    /// Distributions whose logarithm is [`Distribution::normal`].
    pub fn log_normal<'a, 'b>(loc: impl Into<Operand<'a>>, scale: impl Into<Operand<'b>>) -> Result<Self> {
        log_normal(loc.into(), scale.into(), None)
    }
}

family! {
    /// The distribution of another's draws after a transform, or a list of them.
    /// >>> const D = torch.distributions; D.TransformedDistribution(D.Normal(0, 1), D.TanhTransform()).sample([3])
    ["torch.distributions", "torch.distributions.transformed_distribution"] fn TransformedDistribution(
        base_distribution: Distribution, transforms: OneOrMany<Transform>, validate_args: Option<bool> = None,
    ) => Distribution::new(Transformed::new(base_distribution, transforms.0)?, validate_args);
    /// Distributions whose logarithm is normal, with mean `loc` and standard deviation `scale`.
    /// >>> torch.distributions.LogNormal(0, 0.5).mean
    ["torch.distributions", "torch.distributions.log_normal"] fn LogNormal(
        loc: Operand, scale: Operand, validate_args: Option<bool> = None,
    ) => log_normal(loc, scale, validate_args);
}
