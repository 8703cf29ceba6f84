//! The uniform distribution.

use super::Distribution;
use super::constraint::Constraint;
use super::law::{Change, Draws, Law, Parameter, broadcast_pair};
use crate::base::{Result, Shape};
use crate::ops::{Operand, rand};
use crate::signature::family;
use crate::tensor::Tensor;

pub(super) struct Uniform {
    pub(super) low: Tensor,
    pub(super) high: Tensor,
}

impl Uniform {
    fn new(low: Operand<'_>, high: Operand<'_>) -> Result<Self> {
        broadcast_pair(low, high).map(|[low, high]| Self { low, high })
    }

    pub(super) fn width(&self) -> Result<Tensor> {
        &self.high - &self.low
    }
}

impl Law for Uniform {
    fn name(&self) -> &'static str {
        "Uniform"
    }

    fn shapes(&self) -> (Shape, Shape) {
        (self.low.shape(), Shape::default())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        vec![("low", &self.low, Constraint::Real), ("high", &self.high, Constraint::Above(self.low.clone()))]
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self { low: change.tensor(&self.low, 0)?, high: change.tensor(&self.high, 0)? }))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Between(self.low.clone().into(), self.high.clone().into()))
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        self.icdf(&rand(&shapes.whole, self.low.options())?)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        (self.low.le(value)? & self.high.gt(value))?.to_dtype(self.low.dtype())?.log()? - self.entropy()
    }

    fn entropy(&self) -> Result<Tensor> {
        self.width()?.log()
    }

    fn cdf(&self, value: &Tensor) -> Result<Tensor> {
        (value.sub(&self.low)? / self.width())?.clamp(0, 1)
    }

    fn icdf(&self, value: &Tensor) -> Result<Tensor> {
        value * self.width() + &self.low
    }

    fn mean(&self) -> Result<Tensor> {
        self.low.add(&self.high)? / 2
    }

    fn mode(&self) -> Result<Tensor> {
        &self.high * f64::NAN
    }

    fn variance(&self) -> Result<Tensor> {
        self.width()?.square()? / 12
    }

    fn stddev(&self) -> Result<Tensor> {
        self.width()? / 12_f64.sqrt()
    }
}

impl Distribution {
    /// Uniform distributions from `low` up to but without `high`, which broadcast.
    pub fn uniform<'a, 'b>(low: impl Into<Operand<'a>>, high: impl Into<Operand<'b>>) -> Result<Self> {
        Self::new(Uniform::new(low.into(), high.into())?, None)
    }
}

family! {
    /// Uniform distributions from `low` up to but without `high`.
    /// >>> torch.distributions.Uniform(-1, 1).sample([3])
    ["torch.distributions", "torch.distributions.uniform"] fn Uniform(
        low: Operand, high: Operand, validate_args: Option<bool> = None,
    ) => Distribution::new(Uniform::new(low, high)?, validate_args);
}
