//! The handle that every distribution has, and its checks.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::law::{Change, Draws, Law, joined};
use crate::base::{Ints, Result, Shape, bail, ensure, error};
use crate::signature::{FromValue, family};
use crate::tensor::{Tensor, no_grad};
use crate::value::{Copier, Object, ObjectType, Value};

thread_local! {
    static VALIDATES: std::cell::Cell<bool> = const { std::cell::Cell::new(true) };
}

/// Sets whether the distributions that this thread makes from now on check their parameters and values.
///
/// They do at first. On a card, each check waits for the queued work.
pub fn set_default_validate_args(validates: bool) {
    VALIDATES.set(validates);
}

/// A batch of distributions of one kind. It is a handle, and its constructors have PyTorch's names in lower case.
#[derive(Clone)]
pub struct Distribution(Arc<Cell>);

struct Cell {
    law: Box<dyn Law>,
    batch_shape: Shape,
    event_shape: Shape,
    validates: bool,
    /// How many distributions it is derived from, each of which takes stack.
    depth: usize,
}

const MAX_DEPTH: usize = 64;

/// Checks the parameters, unless `validate_args` or the default says not to.
pub(super) fn validate(law: &dyn Law, validate_args: Option<bool>) -> Result<bool> {
    let validates = validate_args.unwrap_or_else(|| VALIDATES.get());
    for (name, values, constraint) in law.parameters().into_iter().filter(|_| validates) {
        constraint
            .require(values, format_args!("every element of `{name}`"))
            .map_err(|error| error.in_op(law.name()))?;
    }
    Ok(validates)
}

impl Distribution {
    pub(super) fn new(law: impl Law, validate_args: Option<bool>) -> Result<Self> {
        let validates = validate(&law, validate_args)?;
        Self::unchecked(Box::new(law), validates)
    }

    pub(super) fn unchecked(law: Box<dyn Law>, validates: bool) -> Result<Self> {
        let ((batch_shape, event_shape), depth) = (law.shapes(), law.base().map_or(0, |base| base.0.depth + 1));
        ensure!(depth <= MAX_DEPTH, Argument, "distributions are nested more than {MAX_DEPTH} deep");
        Ok(Self(Arc::new(Cell { law, batch_shape, event_shape, validates, depth })))
    }

    pub(super) fn changed(&self, change: &mut Change<'_>) -> Result<Self> {
        Self::unchecked(self.0.law.rebuilt(change)?, self.0.validates)
    }

    pub(super) fn law(&self) -> &dyn Law {
        &*self.0.law
    }

    pub(super) fn of_kind<T: Law>(&self) -> Option<&T> {
        (self.law() as &dyn Any).downcast_ref()
    }

    /// The name of its class in PyTorch.
    pub fn name(&self) -> &'static str {
        self.law().name()
    }

    /// The shape of the batch of distributions.
    pub fn batch_shape(&self) -> &Shape {
        &self.0.batch_shape
    }

    /// The shape of one draw from one of them.
    pub fn event_shape(&self) -> &Shape {
        &self.0.event_shape
    }

    /// A parameter or part by PyTorch's name, such as `loc`, `probs` or `base_dist`.
    pub fn attribute(&self, name: &str) -> Result<Value> {
        if let Some((_, tensor, _)) = self.law().parameters().into_iter().find(|parameter| parameter.0 == name) {
            return Ok(tensor.into());
        }
        let found = if name == "base_dist" {
            self.law().base().cloned().map(Value::from)
        } else {
            self.law().attribute(name)?
        };
        found.ok_or_else(|| error!(Argument, "{} has no attribute `{name}`", self.name()))
    }

    /// The same distributions, repeated as [`Tensor::expand`] repeats elements.
    pub fn expand(&self, batch_shape: impl Into<Ints>) -> Result<Self> {
        self.changed(&mut Change::Expand(&batch_shape.into().to_shape()?))
    }

    fn draws(&self, samples: Ints) -> Result<Draws> {
        let samples = samples.to_shape()?;
        let whole = joined(&[&samples, self.batch_shape(), self.event_shape()]);
        whole.check().map(|()| Draws { samples, whole })
    }

    /// Draws without a gradient. The result's shape is `sample_shape`, then the batch's, then the event's.
    pub fn sample(&self, sample_shape: impl Into<Ints>) -> Result<Tensor> {
        let _untracked = no_grad();
        self.law().sample(&self.draws(sample_shape.into())?)
    }

    /// As [`Distribution::sample`], but gradients reach the parameters.
    pub fn rsample(&self, sample_shape: impl Into<Ints>) -> Result<Tensor> {
        self.law().rsample(&self.draws(sample_shape.into())?)
    }

    /// Whether [`Distribution::rsample`] works.
    pub fn has_rsample(&self) -> bool {
        self.law().has_rsample()
    }

    fn check_value(&self, value: &Tensor) -> Result<()> {
        let Some(support) = self.law().support().filter(|_| self.0.validates) else { return Ok(()) };
        let (shape, event, name) = (value.shape(), self.event_shape(), self.name());
        ensure!(shape.ends_with(event), Shape, "the value's shape {shape} must end in the event's shape {event}");
        shape.broadcast(&joined(&[self.batch_shape(), event]))?;
        support.require(value, format_args!("for this {name}, every element of the value"))
    }

    /// The logarithm of the density or probability of each event in `value`.
    pub fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        self.check_value(value)?;
        self.law().log_prob(value)
    }

    /// The probability of a draw up to `value`.
    pub fn cdf(&self, value: &Tensor) -> Result<Tensor> {
        if self.law().base().is_none() {
            self.check_value(value)?;
        }
        self.law().cdf(value)
    }

    /// The inverse of [`Distribution::cdf`].
    pub fn icdf(&self, value: &Tensor) -> Result<Tensor> {
        self.law().icdf(value)
    }

    /// The entropy of each distribution, in nats.
    pub fn entropy(&self) -> Result<Tensor> {
        self.law().entropy()
    }

    /// The expected value.
    pub fn mean(&self) -> Result<Tensor> {
        self.law().mean()
    }

    /// The most likely value.
    pub fn mode(&self) -> Result<Tensor> {
        self.law().mode()
    }

    /// The variance of each element.
    pub fn variance(&self) -> Result<Tensor> {
        self.law().variance()
    }

    /// The standard deviation of each element.
    pub fn stddev(&self) -> Result<Tensor> {
        self.law().stddev()
    }

    /// Every outcome along the first dimension. The batch's dimensions follow, of size 1 unless `expand`.
    pub fn enumerate_support(&self, expand: bool) -> Result<Tensor> {
        let outcomes = self.law().outcomes()?;
        let (count, ones) = (outcomes.shape(), self.batch_shape().iter().map(|_| 1).collect());
        let column = outcomes.reshape(joined(&[&count, &ones]))?;
        if expand { column.expand(joined(&[&count, self.batch_shape()])) } else { Ok(column) }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(base), Ok(Some(count))) = (self.law.base(), self.law.attribute("reinterpreted_batch_ndims")) {
            return write!(f, "{}({base}, {count})", self.law.name());
        }
        let shown = |(name, tensor, _): (&str, &Tensor, _)| match tensor.to_scalar() {
            Ok(number) if tensor.dim() == 0 => format!("{name}: {}", Value::from(number)),
            Ok(_) => format!("{name}: {}", Value::from(tensor)),
            Err(_) => format!("{name}: {}", Value::from(tensor.shape())),
        };
        write!(
            f,
            "{}({})",
            self.law.name(),
            self.law.parameters().into_iter().map(shown).collect::<Vec<_>>().join(", ")
        )
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl ObjectType for Cell {
    fn type_name(&self) -> &'static str {
        "Distribution"
    }

    fn class_name(&self) -> &str {
        self.law.name()
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }

    fn deep_copy(&self, _: &Object, copier: &mut Copier) -> Result<Value> {
        Distribution::unchecked(self.law.rebuilt(&mut Change::Copy(copier))?, self.validates).map(Value::from)
    }
}

impl From<Distribution> for Value {
    fn from(distribution: Distribution) -> Self {
        Self::Object(distribution.0.into())
    }
}

impl FromValue for Distribution {
    fn expected() -> String {
        "a distribution".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Arc::<Cell>::from_value(value)?.map(Self))
    }
}

fn refuse_bare() -> Result<()> {
    bail!(Unsupported, "it is only the type of all distributions; make one such as Normal")
}

family! {
    /// The type of all distributions, for `isinstance`.
    /// >>> isinstance(torch.distributions.Normal(0, 1), torch.distributions.Distribution)
    ["torch.distributions", "torch.distributions.distribution"] fn Distribution() => refuse_bare();
    /// Sets whether distributions made from now on check their parameters and values, which waits for a card.
    /// >>> torch.distributions.Distribution.set_default_validate_args(True)
    [Distribution] fn set_default_validate_args(value: bool) => set_default_validate_args(value);
    /// A parameter or part, such as `loc`, `probs`, `logits` or `base_dist`.
    /// >>> torch.distributions.Bernoulli(0.25).logits
    [Distribution] fn __getattr__(distribution: Distribution, name: String) => distribution.attribute(&name);
    /// The shape of the batch of distributions.
    /// >>> torch.distributions.Dirichlet(torch.ones(2, 3)).batch_shape
    [Distribution] get batch_shape(distribution: Distribution) => distribution.batch_shape().clone();
    /// The shape of one draw from one distribution.
    /// >>> torch.distributions.Dirichlet(torch.ones(2, 3)).event_shape
    [Distribution] get event_shape(distribution: Distribution) => distribution.event_shape().clone();
    /// The same distributions, repeated to fill a larger batch.
    /// >>> torch.distributions.Normal(0, 1).expand([2, 3])
    [Distribution] fn expand(distribution: Distribution, batch_shape: Vec<i64>) => distribution.expand(batch_shape);
    /// Draws without a gradient. The shape is `sample_shape`, then the batch's, then the event's.
    /// >>> torch.distributions.Normal(0, 1).sample([3])
    [Distribution] fn sample(distribution: Distribution, sample_shape: Vec<i64> = [])
        => distribution.sample(sample_shape);
    /// As `sample`, but gradients reach the parameters.
    /// >>> torch.distributions.Normal(torch.zeros(2, requires_grad=True), 1).rsample()
    [Distribution] fn rsample(distribution: Distribution, sample_shape: Vec<i64> = [])
        => distribution.rsample(sample_shape);
    /// Whether `rsample` works.
    /// >>> torch.distributions.Bernoulli(0.5).has_rsample
    [Distribution] get has_rsample(distribution: Distribution) => distribution.has_rsample();
    /// The logarithm of the density or probability of each event.
    /// >>> torch.distributions.Normal(0, 1).log_prob(torch.tensor([0.0, 1.0]))
    [Distribution] fn log_prob(distribution: Distribution, value: Tensor) => distribution.log_prob(&value);
    /// The probability of a draw up to `value`, for normal and uniform distributions and those made from them.
    /// >>> torch.distributions.Normal(0, 1).cdf(torch.tensor(1.96))
    [Distribution] fn cdf(distribution: Distribution, value: Tensor) => distribution.cdf(&value);
    /// The inverse of `cdf`.
    /// >>> torch.distributions.Normal(0, 1).icdf(torch.tensor(0.975))
    [Distribution] fn icdf(distribution: Distribution, value: Tensor) => distribution.icdf(&value);
    /// The entropy of each distribution, in nats.
    /// >>> torch.distributions.Bernoulli(0.5).entropy()
    [Distribution] fn entropy(distribution: Distribution) => distribution.entropy();
    /// The exponential of the entropy.
    /// >>> torch.distributions.Categorical(torch.ones(4)).perplexity()
    [Distribution] fn perplexity(distribution: Distribution) => distribution.entropy()?.exp();
    /// The expected value.
    /// >>> torch.distributions.Beta(1, 3).mean
    [Distribution] get mean(distribution: Distribution) => distribution.mean();
    /// The most likely value.
    /// >>> torch.distributions.Beta(2, 3).mode
    [Distribution] get mode(distribution: Distribution) => distribution.mode();
    /// The variance of each element.
    /// >>> torch.distributions.Gamma(2, 3).variance
    [Distribution] get variance(distribution: Distribution) => distribution.variance();
    /// The standard deviation of each element.
    /// >>> torch.distributions.Uniform(0, 1).stddev
    [Distribution] get stddev(distribution: Distribution) => distribution.stddev();
    /// Every outcome of a discrete distribution, along the first dimension.
    /// >>> torch.distributions.Categorical(torch.ones(3)).enumerate_support()
    [Distribution] fn enumerate_support(distribution: Distribution, expand: bool = true)
        => distribution.enumerate_support(expand);
}
