//! Invertible functions of each element, with their Jacobians.

use std::f64::consts::LN_2;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::constraint::Constraint;
use super::law::{as_tensor, expanded, sum_last};
use crate::base::{Result, Shape, bail, ensure};
use crate::ops::{FloatInfo, Operand};
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::{Arguments, Copier, Object, ObjectType, Value};

#[derive(Clone)]
enum Formula {
    Exp,
    Sigmoid,
    Softplus,
    Tanh,
    Power(Operand<'static>),
    Affine { loc: Operand<'static>, scale: Operand<'static>, event_dim: usize },
}

fn softplus(x: &Tensor) -> Result<Tensor> {
    x.softplus(1.0, 20.0)
}

/// Keeps probabilities where their logit is finite.
fn inside_unit_interval(y: &Tensor) -> Result<Tensor> {
    let limits = FloatInfo::of(y.dtype())?;
    y.clamp(limits.tiny, 1.0 - limits.eps)
}

impl Formula {
    fn name(&self) -> &'static str {
        match self {
            Self::Exp => "ExpTransform",
            Self::Sigmoid => "SigmoidTransform",
            Self::Softplus => "SoftplusTransform",
            Self::Tanh => "TanhTransform",
            Self::Power(_) => "PowerTransform",
            Self::Affine { .. } => "AffineTransform",
        }
    }

    /// The last one decides whether the function rises.
    fn operands(&self) -> Vec<(&'static str, &Operand<'static>)> {
        match self {
            Self::Power(exponent) => vec![("exponent", exponent)],
            Self::Affine { loc, scale, .. } => vec![("loc", loc), ("scale", scale)],
            _ => Vec::new(),
        }
    }

    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Exp => x.exp(),
            Self::Sigmoid => inside_unit_interval(&x.sigmoid()?),
            Self::Softplus => softplus(x),
            Self::Tanh => x.tanh(),
            Self::Power(exponent) => x.pow(exponent),
            Self::Affine { loc, scale, .. } => x.mul(scale)?.add(loc),
        }
    }

    fn inverse(&self, y: &Tensor) -> Result<Tensor> {
        match self {
            Self::Exp => y.log(),
            Self::Sigmoid => inside_unit_interval(y).and_then(|y| y.log()? - y.neg()?.log1p()),
            Self::Softplus => y.neg()?.expm1()?.neg()?.log()? + y,
            Self::Tanh => y.atanh(),
            Self::Power(exponent) => y.pow(as_tensor(exponent, Some(y))?.reciprocal()?),
            Self::Affine { loc, scale, .. } => y.sub(loc)?.div(scale),
        }
    }

    /// The logarithm of the slope's magnitude, where `x` gives `y`.
    fn log_slope(&self, x: &Tensor, y: &Tensor) -> Result<Tensor> {
        match self {
            Self::Exp => Ok(x.clone()),
            Self::Sigmoid => softplus(&x.neg()?)?.neg()? - softplus(x),
            Self::Softplus => softplus(&x.neg()?)?.neg(),
            Self::Tanh => (LN_2 - x)?.sub(softplus(&x.mul(-2)?)?)? * 2,
            Self::Power(exponent) => y.mul(exponent)?.div(x)?.abs()?.log(),
            Self::Affine { scale, .. } => as_tensor(scale, Some(x))?.abs()?.log(),
        }
    }

    fn range(&self, inverted: bool) -> Constraint {
        match (self, inverted) {
            (Self::Power(_), _) | (Self::Exp | Self::Softplus, false) => Constraint::Positive,
            (Self::Sigmoid, false) => Constraint::between(0.0, 1.0),
            (Self::Tanh, false) => Constraint::between(-1.0, 1.0),
            _ => Constraint::Real,
        }
    }

    fn copied(&self, copier: &mut Copier) -> Result<Self> {
        let mut copy = |operand: &Operand<'static>| match operand.tensor() {
            Some(tensor) => copier.tensor(tensor).map(Operand::from),
            None => Ok(operand.clone()),
        };
        Ok(match self {
            Self::Power(exponent) => Self::Power(copy(exponent)?),
            Self::Affine { loc, scale, event_dim } => {
                Self::Affine { loc: copy(loc)?, scale: copy(scale)?, event_dim: *event_dim }
            }
            plain => plain.clone(),
        })
    }
}

/// The latest input and output of a formula, which its inverse shares.
type Cache = Arc<Mutex<Option<[Tensor; 2]>>>;

#[derive(Clone)]
struct Step {
    formula: Formula,
    inverted: bool,
    cache: Option<Cache>,
}

impl Step {
    fn run(&self, given: &Tensor, backwards: bool) -> Result<Tensor> {
        let from = usize::from(self.inverted != backwards);
        let latest = self.cache.as_ref().and_then(|cache| cache.lock().clone());
        if let Some(pair) = latest.filter(|pair| pair[from].is_same(given)) {
            return Ok(pair[1 - from].clone());
        }
        let result = if from == 0 { self.formula.forward(given) } else { self.formula.inverse(given) }?;
        if let Some(cache) = &self.cache {
            let mut pair = [given.clone(), result.clone()];
            pair.rotate_left(from);
            *cache.lock() = Some(pair);
        }
        Ok(result)
    }

    /// The logarithm of the Jacobian's determinant, for events of `event_dim` dimensions.
    fn log_determinant(&self, x: &Tensor, y: &Tensor, event_dim: usize) -> Result<Tensor> {
        let slopes = if self.inverted { self.formula.log_slope(y, x)?.neg() } else { self.formula.log_slope(x, y) }?;
        let shape = slopes.shape().broadcast(&x.shape())?.broadcast(&y.shape())?;
        sum_last(expanded(slopes, &shape)?, event_dim)
    }

    fn is_like(&self, other: &Self) -> Result<bool> {
        let mut is_like = self.inverted == other.inverted && self.formula.name() == other.formula.name();
        for ((_, own), (_, theirs)) in self.formula.operands().into_iter().zip(other.formula.operands()) {
            let model = own.tensor().or(theirs.tensor());
            is_like = is_like && as_tensor(own, model)?.eq(theirs)?.all()?.item()?;
        }
        Ok(is_like)
    }
}

/// An invertible function of each element, or several in a row.
#[derive(Clone)]
pub struct Transform {
    steps: Vec<Step>,
    is_composed: bool,
}

impl Transform {
    fn of(formula: Formula) -> Self {
        Self { steps: vec![Step { formula, inverted: false, cache: None }], is_composed: false }
    }

    /// `exp(x)`
    pub fn exp() -> Self {
        Self::of(Formula::Exp)
    }

    /// `1 / (1 + exp(-x))`
    pub fn sigmoid() -> Self {
        Self::of(Formula::Sigmoid)
    }

    /// `log(1 + exp(x))`
    pub fn softplus() -> Self {
        Self::of(Formula::Softplus)
    }

    /// `tanh(x)`
    pub fn tanh() -> Self {
        Self::of(Formula::Tanh)
    }

    /// A positive `x` to the power of `exponent`.
    pub fn power(exponent: impl Into<Operand<'static>>) -> Self {
        Self::of(Formula::Power(exponent.into()))
    }

    /// `loc + scale * x`
    pub fn affine(loc: impl Into<Operand<'static>>, scale: impl Into<Operand<'static>>) -> Self {
        Self::of(Formula::Affine { loc: loc.into(), scale: scale.into(), event_dim: 0 })
    }

    /// Each of `parts` in turn.
    pub fn compose(parts: &[Self]) -> Self {
        Self { steps: parts.iter().flat_map(|part| part.steps.clone()).collect(), is_composed: true }
    }

    /// The inverse function.
    #[must_use]
    pub fn inv(&self) -> Self {
        let turned = |step: &Step| Step { inverted: !step.inverted, ..step.clone() };
        Self { steps: self.steps.iter().rev().map(turned).collect(), ..*self }
    }

    /// The same function, which remembers its latest result and so inverts that exactly, even where it saturates.
    #[must_use]
    pub fn with_cache(mut self) -> Self {
        self.steps.iter_mut().for_each(|step| _ = step.cache.get_or_insert_default());
        self
    }

    fn with_cache_size(self, size: usize) -> Result<Self> {
        ensure!(size <= 1, Argument, "cache_size is 0 or 1, not {size}");
        Ok(if size == 1 { self.with_cache() } else { self })
    }

    /// The function's value.
    pub fn apply(&self, x: &Tensor) -> Result<Tensor> {
        self.steps.iter().try_fold(x.clone(), |x, step| step.run(&x, false))
    }

    /// The logarithm of the magnitude of the Jacobian's determinant, where `x` gives `y`.
    pub fn log_abs_det_jacobian(&self, x: &Tensor, y: &Tensor) -> Result<Tensor> {
        let (mut input, mut total, event_dim) = (x.clone(), None, self.event_dim());
        for (position, step) in self.steps.iter().enumerate() {
            let output = if position + 1 == self.steps.len() { y.clone() } else { step.run(&input, false)? };
            total = Some(added(total, step.log_determinant(&input, &output, event_dim)?)?);
            input = output;
        }
        total.map_or_else(|| x.zeros_like(), Ok)
    }

    /// What gives `y`, and the logarithm of the determinant there unless this is the identity.
    pub(super) fn pull_back(&self, y: &Tensor, event_dim: usize) -> Result<(Tensor, Option<Tensor>)> {
        self.steps.iter().rev().try_fold((y.clone(), None), |(y, total), step| {
            let x = step.run(&y, true)?;
            let total = added(total, step.log_determinant(&x, &y, event_dim)?)?;
            Ok((x, Some(total)))
        })
    }

    /// How many last dimensions it takes together.
    pub(super) fn event_dim(&self) -> usize {
        let own = |step: &Step| if let Formula::Affine { event_dim, .. } = step.formula { event_dim } else { 0 };
        self.steps.iter().map(own).max().unwrap_or(0)
    }

    pub(super) fn range(&self) -> Option<Constraint> {
        self.steps.last().map(|step| step.formula.range(step.inverted))
    }

    pub(super) fn result_shape(&self, shape: Shape) -> Result<Shape> {
        let operands = self.steps.iter().flat_map(|step| step.formula.operands());
        operands.filter_map(|(_, operand)| operand.tensor()).try_fold(shape, |shape, own| shape.broadcast(&own.shape()))
    }

    /// The share of the results below a point, from that of the inputs, and the other way round.
    pub(super) fn turn_quantile(&self, share: Tensor) -> Result<Tensor> {
        let factors = self.steps.iter().filter_map(|step| step.formula.operands().pop());
        factors.into_iter().try_fold(share, |share, (_, factor)| {
            crate::ops::choose(&as_tensor(factor, Some(&share))?.lt(0)?, (1 - &share)?, &share)
        })
    }

    pub(super) fn is_like(&self, other: &Self) -> Result<bool> {
        let mut pairs = self.steps.iter().zip(&other.steps);
        pairs
            .try_fold(self.steps.len() == other.steps.len(), |so_far, (own, theirs)| Ok(so_far && own.is_like(theirs)?))
    }

    pub(super) fn copied(&self, copier: &mut Copier) -> Result<Self> {
        let copy = |step: &Step| {
            let cache = step.cache.as_ref().map(|_| Cache::default());
            Ok(Step { formula: step.formula.copied(copier)?, inverted: step.inverted, cache })
        };
        Ok(Self { steps: self.steps.iter().map(copy).collect::<Result<_>>()?, ..*self })
    }

    fn attribute(&self, name: &str) -> Result<Value> {
        let operands = self.steps.iter().filter(|step| !self.is_composed && !step.inverted);
        match operands.flat_map(|step| step.formula.operands()).find(|operand| operand.0 == name) {
            Some((_, operand)) => Ok(operand.tensor().map_or_else(|| operand.number().into(), Value::from)),
            None => bail!(Argument, "{} has no attribute `{name}`", self.class_name()),
        }
    }
}

fn added(total: Option<Tensor>, term: Tensor) -> Result<Tensor> {
    total.map_or(Ok(term.clone()), |total| total.add(term))
}

impl fmt::Debug for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |step: &Step| match step.formula.name() {
            name if step.inverted => format!("_InverseTransform({name}())"),
            name => format!("{name}()"),
        };
        let steps = self.steps.iter().map(shown).collect::<Vec<_>>().join(",\n    ");
        if self.is_composed { write!(f, "ComposeTransform(\n    {steps}\n)") } else { f.write_str(&steps) }
    }
}

impl ObjectType for Transform {
    fn type_name(&self) -> &'static str {
        "Transform"
    }

    fn class_name(&self) -> &str {
        match self.steps.first().filter(|_| !self.is_composed) {
            Some(step) if step.inverted => "_InverseTransform",
            Some(step) => step.formula.name(),
            None => "ComposeTransform",
        }
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, _: &Object, arguments: Arguments<'_>) -> Result<Value> {
        let [x] = arguments.tensors(["x"])?;
        self.apply(x).map(Value::from)
    }

    fn deep_copy(&self, _: &Object, copier: &mut Copier) -> Result<Value> {
        self.copied(copier).map(Value::from)
    }
}

impl From<Transform> for Value {
    fn from(transform: Transform) -> Self {
        Object::new(transform).into()
    }
}

impl FromValue for Transform {
    fn expected() -> String {
        "a transform of torch.distributions".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(Arc::<Self>::from_value(value)?.map(Arc::unwrap_or_clone))
    }
}

family! {
    /// `exp(x)`. With `cache_size=1`, any transform remembers its latest result, and inverts that exactly.
    /// >>> torch.distributions.ExpTransform()(torch.zeros(2))
    ["torch.distributions", "torch.distributions.transforms"] fn ExpTransform(cache_size: usize = 0)
        => Transform::exp().with_cache_size(cache_size);
    /// `1 / (1 + exp(-x))`
    /// >>> torch.distributions.SigmoidTransform()(torch.zeros(2))
    ["torch.distributions", "torch.distributions.transforms"] fn SigmoidTransform(cache_size: usize = 0)
        => Transform::sigmoid().with_cache_size(cache_size);
    /// `log(1 + exp(x))`
    /// >>> torch.distributions.SoftplusTransform()(torch.zeros(2))
    ["torch.distributions", "torch.distributions.transforms"] fn SoftplusTransform(cache_size: usize = 0)
        => Transform::softplus().with_cache_size(cache_size);
    /// `tanh(x)`. Give it `cache_size=1`, or a draw that rounds to 1 has no density.
    /// >>> torch.distributions.TanhTransform(cache_size=1)(torch.ones(2))
    ["torch.distributions", "torch.distributions.transforms"] fn TanhTransform(cache_size: usize = 0)
        => Transform::tanh().with_cache_size(cache_size);
    /// A positive `x` to the power of `exponent`.
    /// >>> torch.distributions.PowerTransform(0.5)(torch.tensor(9.0))
    ["torch.distributions", "torch.distributions.transforms"] fn PowerTransform(
        exponent: Operand, cache_size: usize = 0,
    ) => Transform::power(exponent).with_cache_size(cache_size);
    /// `loc + scale * x`, which takes the last `event_dim` dimensions as one event.
    /// >>> torch.distributions.AffineTransform(1.0, 2.0)(torch.ones(2))
    ["torch.distributions", "torch.distributions.transforms"] fn AffineTransform(
        loc: Operand, scale: Operand, event_dim: usize = 0, cache_size: usize = 0,
    ) => Transform::of(Formula::Affine { loc, scale, event_dim }).with_cache_size(cache_size);
    /// Each of the transforms in turn.
    /// >>> const D = torch.distributions; D.ComposeTransform([D.ExpTransform(), D.PowerTransform(2)])(torch.ones(1))
    ["torch.distributions", "torch.distributions.transforms"] fn ComposeTransform(
        parts: Vec<Transform>, cache_size: usize = 0,
    ) => Transform::compose(&parts).with_cache_size(cache_size);
    /// The `loc`, `scale` or `exponent` that it was given.
    /// >>> torch.distributions.AffineTransform(1.0, 2.0).scale
    [Transform] fn __getattr__(transform: Transform, name: String) => transform.attribute(&name);
    /// The inverse function.
    /// >>> torch.distributions.ExpTransform().inv(torch.ones(2))
    [Transform] get inv(transform: Transform) => transform.inv();
    /// The logarithm of the magnitude of the Jacobian's determinant, where `x` gives `y`.
    /// >>> let x = torch.ones(2); torch.distributions.TanhTransform().log_abs_det_jacobian(x, x.tanh())
    [Transform] fn log_abs_det_jacobian(transform: Transform, x: Tensor, y: Tensor)
        => transform.log_abs_det_jacobian(&x, &y);
}
