//! The normal distribution.

use std::f64::consts::{SQRT_2, TAU};

use super::Distribution;
use super::constraint::Constraint;
use super::law::{Change, Draws, Law, Parameter, broadcast_pair};
use crate::base::{Result, Shape};
use crate::ops::{Operand, normal, randn};
use crate::signature::family;
use crate::tensor::Tensor;

pub(super) struct Normal {
    pub(super) loc: Tensor,
    pub(super) scale: Tensor,
}

impl Normal {
    pub(super) fn new(loc: Operand<'_>, scale: Operand<'_>) -> Result<Self> {
        broadcast_pair(loc, scale).map(|[loc, scale]| Self { loc, scale })
    }
}

impl Law for Normal {
    fn name(&self) -> &'static str {
        "Normal"
    }

    fn shapes(&self) -> (Shape, Shape) {
        (self.loc.shape(), Shape::default())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        vec![("loc", &self.loc, Constraint::Real), ("scale", &self.scale, Constraint::Positive)]
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self { loc: change.tensor(&self.loc, 0)?, scale: change.tensor(&self.scale, 0)? }))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Real)
    }

    fn sample(&self, shapes: &Draws) -> Result<Tensor> {
        normal(self.loc.expand(&shapes.whole)?, self.scale.expand(&shapes.whole)?)
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        &self.loc + randn(&shapes.whole, self.loc.options())? * &self.scale
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        let exponent = (value.sub(&self.loc)?.square()? / self.scale.square()?.mul(-2))?;
        exponent.sub(self.scale.log()?)? - TAU.ln() / 2.0
    }

    fn entropy(&self) -> Result<Tensor> {
        self.scale.log()? + (1.0 + TAU.ln()) / 2.0
    }

    fn cdf(&self, value: &Tensor) -> Result<Tensor> {
        value.sub(&self.loc)?.div(&self.scale)?.div(-SQRT_2)?.erfc()? / 2
    }

    fn icdf(&self, value: &Tensor) -> Result<Tensor> {
        &self.loc + value.mul(2)?.sub(1)?.erfinv()?.mul(SQRT_2)? * &self.scale
    }

    fn mean(&self) -> Result<Tensor> {
        Ok(self.loc.clone())
    }

    fn mode(&self) -> Result<Tensor> {
        self.mean()
    }

    fn variance(&self) -> Result<Tensor> {
        self.scale.square()
    }

    fn stddev(&self) -> Result<Tensor> {
        Ok(self.scale.clone())
    }
}

impl Distribution {
    /// Normal distributions with mean `loc` and standard deviation `scale`, which broadcast.
    pub fn normal<'a, 'b>(loc: impl Into<Operand<'a>>, scale: impl Into<Operand<'b>>) -> Result<Self> {
        Self::new(Normal::new(loc.into(), scale.into())?, None)
    }
}

family! {
    /// Normal distributions with mean `loc` and standard deviation `scale`.
    /// >>> torch.distributions.Normal(torch.zeros(3), 2.0).sample()
    ["torch.distributions", "torch.distributions.normal"] fn Normal(
        loc: Operand, scale: Operand, validate_args: Option<bool> = None,
    ) => Distribution::new(Normal::new(loc, scale)?, validate_args);
}
