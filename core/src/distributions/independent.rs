//! A batch of distributions as one distribution over all their draws.

use super::Distribution;
use super::constraint::Constraint;
use super::law::{Change, Draws, Law, Parameter, joined, split_last, sum_last};
use crate::base::{Result, Shape, ensure};
use crate::signature::family;
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) struct Independent {
    pub(super) base: Distribution,
    /// How many of the base's last batch dimensions belong to the event.
    pub(super) dims: usize,
}

impl Independent {
    fn new(base: Distribution, dims: usize) -> Result<Self> {
        let batch = base.batch_shape();
        ensure!(dims <= batch.len(), Shape, "a batch of shape {batch} has no {dims} dimensions to reinterpret");
        Ok(Self { base, dims })
    }
}

impl Law for Independent {
    fn name(&self) -> &'static str {
        "Independent"
    }

    fn shapes(&self) -> (Shape, Shape) {
        let (batch, moved) = split_last(self.base.batch_shape(), self.dims);
        (batch, joined(&[&moved, self.base.event_shape()]))
    }

    fn parameters(&self) -> Vec<Parameter<'_>> {
        Vec::new()
    }

    fn attribute(&self, name: &str) -> Result<Option<Value>> {
        Ok((name == "reinterpreted_batch_ndims").then(|| self.dims.into()))
    }

    fn base(&self) -> Option<&Distribution> {
        Some(&self.base)
    }

    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>> {
        Ok(Box::new(Self { base: change.base(&self.base, self.dims)?, dims: self.dims }))
    }

    fn support(&self) -> Option<Constraint> {
        None
    }

    fn has_rsample(&self) -> bool {
        self.base.has_rsample()
    }

    fn sample(&self, shapes: &Draws) -> Result<Tensor> {
        self.base.sample(&shapes.samples)
    }

    fn rsample(&self, shapes: &Draws) -> Result<Tensor> {
        self.base.rsample(&shapes.samples)
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor> {
        sum_last(self.base.log_prob(value)?, self.dims)
    }

    fn entropy(&self) -> Result<Tensor> {
        sum_last(self.base.entropy()?, self.dims)
    }

    fn mean(&self) -> Result<Tensor> {
        self.base.mean()
    }

    fn mode(&self) -> Result<Tensor> {
        self.base.mode()
    }

    fn variance(&self) -> Result<Tensor> {
        self.base.variance()
    }

    fn outcomes(&self) -> Result<Tensor> {
        if self.dims == 0 { self.base.law().outcomes() } else { self.lacks("list of outcomes") }
    }
}

impl Distribution {
    /// The same draws, with the last `dims` dimensions of the batch as part of the event, so that scores add up.
    pub fn independent(&self, dims: usize) -> Result<Self> {
        Self::new(Independent::new(self.clone(), dims)?, None)
    }
}

family! {
    /// Makes the last dimensions of a batch part of the event, so that `log_prob` and `entropy` add up over them.
    /// >>> const D = torch.distributions; D.Independent(D.Normal(torch.zeros(2, 3), 1), 1).entropy()
    ["torch.distributions", "torch.distributions.independent"] fn Independent(
        base_distribution: Distribution, reinterpreted_batch_ndims: usize, validate_args: Option<bool> = None,
    ) => Distribution::new(Independent::new(base_distribution, reinterpreted_batch_ndims)?, validate_args);
}
