//! The gamma distribution, and the beta and Dirichlet distributions, whose draws are shares of its draws.

use super::Distribution;
use super::constraint::Constraint;
use super::gamma_draws::Drawn;
use super::law::{Change, Draws, Law, Parameter, broadcast_pair, split_last};
use crate::base::{Result, Shape, ensure};
use crate::ops::{FloatInfo, Operand, choose, stack};
use crate::signature::family;
use crate::tensor::Tensor;

pub(super) struct Gamma {
    pub(super) concentration: Tensor,
    pub(super) rate: Tensor,
}

impl Gamma {
    fn new(concentration: Operand<'_>, rate: Operand<'_>) -> Result<Self> {
        broadcast_pair(concentration, rate).map(|[concentration, rate]| Self { concentration, rate })
    }
}

impl Law for Gamma {
    fn name(&self) -> &'static str {
        "Gamma"
    }

    fn shapes(&self) -> (Shape, Shape) {
        (self.rate.shape(), Shape::default())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        vec![("concentration", &self.concentration, Constraint::Positive), ("rate", &self.rate, Constraint::Positive)]
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        let concentration = change.tensor(&self.concentration, 0)?;
        Ok(Box::new(Self { concentration, rate: change.tensor(&self.rate, 0)? }))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::NotNegative)
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        let drawn = Drawn::Gamma.with(&self.concentration.expand(&shapes.whole)?)?.div(&self.rate)?;
        // A draw that underflows would have no density. Its gradient stays.
        drawn.detach().clamp_min_(FloatInfo::of(drawn.dtype())?.tiny)?;
        Ok(drawn)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        let (shape, value) = (&self.concentration, value.to_device(self.rate.device())?.to_dtype(self.rate.dtype())?);
        (shape.xlogy(&self.rate)? + shape.sub(1)?.xlogy(&value))?.sub(self.rate.mul(&value)?)? - shape.lgamma()
    }

    fn entropy(&self) -> Result<Tensor> {
        let shape = &self.concentration;
        shape.sub(self.rate.log()?)?.add(shape.lgamma()?)? + (1 - shape)? * shape.digamma()
    }

    fn mean(&self) -> Result<Tensor> {
        &self.concentration / &self.rate
    }

    fn mode(&self) -> Result<Tensor> {
        self.concentration.sub(1)?.div(&self.rate)?.clamp_min(0)
    }

    fn variance(&self) -> Result<Tensor> {
        &self.concentration / self.rate.square()
    }
}

pub(super) struct Dirichlet(pub(super) Tensor);

impl Dirichlet {
    fn new(concentration: Tensor) -> Result<Self> {
        ensure!(concentration.dim() > 0, Shape, "it needs a last dimension, with an element for each share");
        Ok(Self(concentration))
    }

    /// The logarithm of the multivariate beta function, which normalizes the density.
    pub(super) fn log_beta(&self) -> Result<Tensor> {
        self.0.lgamma()?.sum_dim(-1, false)? - self.0.sum_dim(-1, false)?.lgamma()
    }

    /// The expected logarithm of each share.
    pub(super) fn mean_log(&self) -> Result<Tensor> {
        self.0.digamma()? - self.0.sum_dim(-1, true)?.digamma()
    }
}

impl Law for Dirichlet {
    fn name(&self) -> &'static str {
        "Dirichlet"
    }

    fn shapes(&self) -> (Shape, Shape) {
        split_last(&self.0.shape(), 1)
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        vec![("concentration", &self.0, Constraint::Positive)]
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self(change.tensor(&self.0, 1)?)))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::Simplex)
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        Drawn::Dirichlet.with(&self.0.expand(&shapes.whole)?)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        self.0.sub(1)?.xlogy(value)?.sum_dim(-1, false)? - self.log_beta()
    }

    fn entropy(&self) -> Result<Tensor> {
        self.log_beta()? - (self.0.sub(1)? * self.mean_log())?.sum_dim(-1, false)
    }

    fn mean(&self) -> Result<Tensor> {
        &self.0 / self.0.sum_dim(-1, true)
    }

    fn mode(&self) -> Result<Tensor> {
        let excess = self.0.sub(1)?.clamp_min(0)?;
        // With every concentration below 1 the density peaks in all corners, and PyTorch names the first.
        let (has_corners, corner) = (self.0.lt(1)?.all_dim(-1, true)?, self.0.new_zeros(self.shapes().1)?);
        corner.narrow(0, 0, 1)?.fill_(1)?;
        choose(&has_corners, corner, excess.div(excess.sum_dim(-1, true)?)?)
    }

    fn variance(&self) -> Result<Tensor> {
        let total = self.0.sum_dim(-1, true)?;
        self.0.mul(total.sub(&self.0)?)? / (total.square()? * total.add(1))
    }
}

/// The first of a Dirichlet's two shares.
pub(super) struct Beta {
    ones: Tensor,
    zeros: Tensor,
    pub(super) shares: Dirichlet,
}

impl Beta {
    fn new(ones: Operand<'_>, zeros: Operand<'_>) -> Result<Self> {
        let [ones, zeros] = broadcast_pair(ones, zeros)?;
        Ok(Self { shares: Dirichlet(stack(&[&ones, &zeros], -1)?), ones, zeros })
    }
}

impl Law for Beta {
    fn name(&self) -> &'static str {
        "Beta"
    }

    fn shapes(&self) -> (Shape, Shape) {
        (self.ones.shape(), Shape::default())
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        vec![
            ("concentration1", &self.ones, Constraint::Positive),
            ("concentration0", &self.zeros, Constraint::Positive),
        ]
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self::new(change.tensor(&self.ones, 0)?.into(), change.tensor(&self.zeros, 0)?.into())?))
    }

    fn support(&self) -> Option<Constraint> {
        Some(Constraint::between(0.0, 1.0))
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        let pairs: Shape = shapes.whole.iter().copied().chain([2]).collect();
        Drawn::Dirichlet.with(&self.shares.0.expand(pairs)?)?.select(-1, 0)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        self.shares.log_prob(&stack(&[value, &(1.0 - value)?], -1)?)
    }

    fn entropy(&self) -> Result<Tensor> {
        self.shares.entropy()
    }

    fn mean(&self) -> Result<Tensor> {
        self.shares.mean()?.select(-1, 0)
    }

    fn mode(&self) -> Result<Tensor> {
        self.shares.mode()?.select(-1, 0)
    }

    fn variance(&self) -> Result<Tensor> {
        self.shares.variance()?.select(-1, 0)
    }
}

impl Distribution {
    /// Gamma distributions with mean `concentration / rate`, which broadcast.
    pub fn gamma<'a, 'b>(concentration: impl Into<Operand<'a>>, rate: impl Into<Operand<'b>>) -> Result<Self> {
        Self::new(Gamma::new(concentration.into(), rate.into())?, None)
    }

    /// Beta distributions with mean `concentration1 / (concentration1 + concentration0)`, which broadcast.
    pub fn beta<'a, 'b>(
        concentration1: impl Into<Operand<'a>>,
        concentration0: impl Into<Operand<'b>>,
    ) -> Result<Self> {
        Self::new(Beta::new(concentration1.into(), concentration0.into())?, None)
    }

    /// Distributions over shares that add up to 1 along the last dimension.
    pub fn dirichlet(concentration: &Tensor) -> Result<Self> {
        Self::new(Dirichlet::new(concentration.clone())?, None)
    }
}

family! {
    /// Gamma distributions with mean `concentration / rate`. Draws and their gradients are computed on the host.
    /// >>> torch.distributions.Gamma(2.0, 0.5).sample([3])
    ["torch.distributions", "torch.distributions.gamma"] fn Gamma(
        concentration: Operand, rate: Operand, validate_args: Option<bool> = None,
    ) => Distribution::new(Gamma::new(concentration, rate)?, validate_args);
    /// Beta distributions between 0 and 1. Draws and their gradients are computed on the host.
    /// >>> torch.distributions.Beta(0.4, 0.4).sample().item()
    ["torch.distributions", "torch.distributions.beta"] fn Beta(
        concentration1: Operand, concentration0: Operand, validate_args: Option<bool> = None,
    ) => Distribution::new(Beta::new(concentration1, concentration0)?, validate_args);
    /// Distributions over shares that add up to 1. Draws and their gradients are computed on the host.
    /// >>> torch.distributions.Dirichlet(torch.ones(3)).sample()
    ["torch.distributions", "torch.distributions.dirichlet"] fn Dirichlet(
        concentration: Tensor, validate_args: Option<bool> = None,
    ) => Distribution::new(Dirichlet::new(concentration)?, validate_args);
}
