//! What each kind of distribution defines, and what the kinds share.

use std::any::Any;

use super::Distribution;
use super::constraint::Constraint;
use crate::base::{DType, Device, Result, Shape, error};
use crate::ops::Operand;
use crate::tensor::Tensor;
use crate::value::{Copier, Value};

/// A parameter under PyTorch's name.
pub(super) type Parameter<'a> = (&'static str, &'a Tensor, Constraint);

/// The formulas of one kind of distribution. [`Distribution`] checks the arguments.
pub(super) trait Law: Any + Send + Sync {
    fn name(&self) -> &'static str;

    /// Those of the batch and of one event.
    fn shapes(&self) -> (Shape, Shape);

    /// The parameters that it was given.
    fn parameters(&self) -> Vec<Parameter<'_>>;

    /// What else can be read from it.
    fn attribute(&self, _name: &str) -> Result<Option<Value>> {
        Ok(None)
    }

    /// The distribution that it is derived from.
    fn base(&self) -> Option<&Distribution> {
        None
    }

    /// The same kind of distribution, from changed parts.
    fn rebuilt(&self, change: &mut Change<'_>) -> Result<Box<dyn Law>>;

    /// `None` leaves checking values to the base.
    fn support(&self) -> Option<Constraint>;

    fn has_rsample(&self) -> bool {
        true
    }

    /// Runs without recording.
    fn sample(&self, shapes: &Draws) -> Result<Tensor> {
        self.rsample(shapes)
    }

    fn rsample(&self, _shapes: &Draws) -> Result<Tensor> {
        self.lacks("rsample, since no gradient passes through its draws; use sample() and log_prob()")
    }

    fn log_prob(&self, value: &Tensor) -> Result<Tensor>;

    fn entropy(&self) -> Result<Tensor> {
        self.lacks("formula for its entropy")
    }

    fn cdf(&self, _value: &Tensor) -> Result<Tensor> {
        self.lacks("cdf")
    }

    fn icdf(&self, _value: &Tensor) -> Result<Tensor> {
        self.lacks("icdf")
    }

    fn mean(&self) -> Result<Tensor> {
        self.lacks("formula for its mean")
    }

    fn mode(&self) -> Result<Tensor> {
        self.lacks("formula for its mode")
    }

    fn variance(&self) -> Result<Tensor> {
        self.lacks("formula for its variance")
    }

    fn stddev(&self) -> Result<Tensor> {
        self.variance()?.sqrt()
    }

    /// A vector of every value that it can take.
    fn outcomes(&self) -> Result<Tensor> {
        self.lacks("list of outcomes")
    }

    fn lacks(&self, what: &str) -> Result<Tensor> {
        Err(error!(Unsupported, "{} has no {what}", self.name()))
    }
}

/// The shapes of one call of `sample`.
pub(super) struct Draws {
    /// As it was asked for.
    pub(super) samples: Shape,
    /// That, the batch and the event.
    pub(super) whole: Shape,
}

/// How a distribution's parts become those of another.
pub(super) enum Change<'a> {
    /// To this batch shape.
    Expand(&'a Shape),
    Copy(&'a mut Copier),
}

impl Change<'_> {
    /// `tensor` has the batch's dimensions, and `trailing` more.
    pub(super) fn tensor(&mut self, tensor: &Tensor, trailing: usize) -> Result<Tensor> {
        match self {
            Self::Expand(batch) => tensor.expand(joined(&[batch, &split_last(&tensor.shape(), trailing).1])),
            Self::Copy(copier) => copier.tensor(tensor),
        }
    }

    /// The last `trailing` dimensions of the batch of `base` are not the derived distribution's batch.
    pub(super) fn base(&mut self, base: &Distribution, trailing: usize) -> Result<Distribution> {
        match self {
            Self::Expand(batch) => base.expand(joined(&[batch, &split_last(base.batch_shape(), trailing).1])),
            Self::Copy(copier) => base.changed(&mut Change::Copy(copier)),
        }
    }
}

pub(super) fn joined(parts: &[&Shape]) -> Shape {
    parts.iter().flat_map(|part| part.iter().copied()).collect()
}

/// The dimensions before the last `count`, and those.
pub(super) fn split_last(shape: &Shape, count: usize) -> (Shape, Shape) {
    let (leading, last) = shape.split_at(shape.len().saturating_sub(count));
    (leading.into(), last.into())
}

/// Adds up over the last `count` dimensions.
pub(super) fn sum_last(terms: Tensor, count: usize) -> Result<Tensor> {
    if count == 0 { Ok(terms) } else { terms.sum_dim((1..=count as i64).map(|back| -back).collect::<Vec<_>>(), false) }
}

/// A number takes the device and floating-point dtype of `model`, or else the default ones.
pub(super) fn as_tensor(operand: &Operand<'_>, model: Option<&Tensor>) -> Result<Tensor> {
    if let Some(tensor) = operand.tensor() {
        return Ok(tensor.clone());
    }
    let (device, dtype) = model.map_or((Device::default(), DType::default()), |model| (model.device(), model.dtype()));
    operand.to_tensor(dtype.or_float(), device)
}

/// Both as tensors of one shape.
pub(super) fn broadcast_pair(first: Operand<'_>, second: Operand<'_>) -> Result<[Tensor; 2]> {
    let model = first.tensor().or(second.tensor());
    let (first, second) = (as_tensor(&first, model)?, as_tensor(&second, model)?);
    let shape = first.shape().broadcast(&second.shape())?;
    Ok([expanded(first, &shape)?, expanded(second, &shape)?])
}

/// The tensor itself if it has that shape.
pub(super) fn expanded(tensor: Tensor, shape: &Shape) -> Result<Tensor> {
    if tensor.shape() == *shape { Ok(tensor) } else { tensor.expand(shape) }
}
