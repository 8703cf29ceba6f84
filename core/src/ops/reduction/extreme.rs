//! The largest and smallest elements, and where they are.

use super::reduce::Axes;
use crate::base::{DType, Ints, Result, Shape, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, call, call_many, first_grad};
use crate::ops::creation::create::arange;
use crate::ops::pointwise::select::choose;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};
use crate::value::{Named, Value};

/// The largest (if `MAX`) or smallest element over some dimensions; NaN if there is one.
#[derive(Clone)]
pub struct Extreme<const MAX: bool>(pub Axes);

/// As [`Extreme`] over at most one dimension, with the int64 position of the first such element as a second output.
#[derive(Clone)]
pub struct IndexedExtreme<const MAX: bool>(pub Axes);

fn reduced_shape(axes: &Axes, input: &TensorData) -> Result<Shape> {
    let shape = input.shape();
    ensure!(axes.count(shape) > 0, Shape, "there is no element to choose along an empty dimension of shape {shape}");
    Ok(axes.reduced(shape))
}

const fn word(max: bool) -> &'static str {
    if max { "Max" } else { "Min" }
}

impl<const MAX: bool> Op for Extreme<MAX>
where
    Self: crate::dispatch::Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(reduced_shape(&self.0, &inputs[0])?, inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS.output(0))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (axes, input, shape) = (&self.0, step.input(0)?, &step.inputs()[0].shape);
        // Ties share the gradient equally.
        let winners = input.eq(axes.restore(&step.output(0)?, shape)?)?.bitwise_or(input.ne(&input)?)?;
        let ties = winners.to_dtype(input.dtype().widened())?.sum_dim(&axes.dims[..], true)?;
        first_grad(choose(&winners, axes.restore(step.grad()?, shape)?.div(ties)?, 0)?)
    }

    fn node_name(&self) -> String {
        let word = word(MAX);
        if self.0.implicit { format!("{word}Backward1") } else { format!("A{}Backward0", word.to_lowercase()) }
    }
}

impl<const MAX: bool> Op for IndexedExtreme<MAX>
where
    Self: crate::dispatch::Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shape = reduced_shape(&self.0, &inputs[0])?;
        Ok([Output::new(shape.clone(), inputs[0].dtype), Output::new(shape, DType::Int64)].into_iter().collect())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING.output(1))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (axes, grad, shape) = (&self.0, step.grad()?, &step.inputs()[0].shape);
        let Some(&dim) = axes.dims.first() else { return first_grad(grad.clone()) };
        let indices = axes.restore(&step.output(1)?, shape)?;
        let along_dim: Ints = (dim..shape.len()).map(|other| if other == dim { -1 } else { 1 }).collect();
        let positions = arange(0, shape[dim], 1, indices.options())?.view(along_dim)?;
        first_grad(choose(&positions.eq(&indices)?, axes.restore(grad, shape)?, 0)?)
    }

    fn node_name(&self) -> String {
        format!("{}Backward0", word(MAX))
    }
}

/// The `values` and `indices` of an op such as `max(dim)`, as a script gets them.
pub(crate) fn values_and_indices(type_name: &'static str, (values, indices): (Tensor, Tensor)) -> Value {
    Value::Named(Named { type_name, fields: vec![("values", values.into()), ("indices", indices.into())] })
}

type Find = fn(&Tensor, i64, bool) -> Result<(Tensor, Tensor)>;

fn position_of(find: Find, input: &Tensor, dim: Option<i64>, keepdim: bool) -> Result<Tensor> {
    ensure!(input.dtype() != DType::Bool, DType, "it is not defined for bool tensors; convert with long()");
    let Some(dim) = dim else {
        let position = find(&input.detach().reshape(-1)?, 0, false)?.1;
        return if keepdim { position.reshape(vec![1; input.dim()]) } else { Ok(position) };
    };
    Ok(find(&input.detach(), dim, keepdim)?.1)
}

impl Tensor {
    /// The largest element, or NaN if there is one.
    pub fn max(&self) -> Result<Self> {
        self.amax((), false)
    }

    /// The largest elements over `dims`, or over all if there are none.
    pub fn amax(&self, dims: impl Into<Ints>, keepdim: bool) -> Result<Self> {
        named("amax", || call(&Extreme::<true>(Axes::new(&dims.into(), keepdim, self.dim())?), &[self]))
    }

    /// The largest elements along `dim`, and the position of the first of each.
    pub fn max_dim(&self, dim: i64, keepdim: bool) -> Result<(Self, Self)> {
        let axes = named("max", || Axes::new(&[dim], keepdim, self.dim()))?;
        call_many(&IndexedExtreme::<true>(axes), &[self]).map(Into::into)
    }

    /// The position of the first largest element along `dim`, or among all with `None`.
    pub fn argmax(&self, dim: impl Into<Option<i64>>, keepdim: bool) -> Result<Self> {
        named("argmax", || position_of(Self::max_dim, self, dim.into(), keepdim))
    }

    /// The smallest element, or NaN if there is one.
    pub fn min(&self) -> Result<Self> {
        self.amin((), false)
    }

    /// The smallest elements over `dims`, or over all if there are none.
    pub fn amin(&self, dims: impl Into<Ints>, keepdim: bool) -> Result<Self> {
        named("amin", || call(&Extreme::<false>(Axes::new(&dims.into(), keepdim, self.dim())?), &[self]))
    }

    /// The smallest elements along `dim`, and the position of the first of each.
    pub fn min_dim(&self, dim: i64, keepdim: bool) -> Result<(Self, Self)> {
        let axes = named("min", || Axes::new(&[dim], keepdim, self.dim()))?;
        call_many(&IndexedExtreme::<false>(axes), &[self]).map(Into::into)
    }

    /// The position of the first smallest element along `dim`, or among all with `None`.
    pub fn argmin(&self, dim: impl Into<Option<i64>>, keepdim: bool) -> Result<Self> {
        named("argmin", || position_of(Self::min_dim, self, dim.into(), keepdim))
    }
}

family! {
    ops: [Extreme<true> = "amax", Extreme<false> = "amin", IndexedExtreme<true> = "max", IndexedExtreme<false> = "min"];

    /// The largest element.
    /// >>> torch.tensor([1, 5, 2]).max()
    [torch, Tensor] fn max(input: Tensor) => input.max();
    /// The largest elements along `dim` as `values`, and their positions as `indices`.
    /// >>> torch.tensor([[1, 5], [7, 2]]).max(1).indices
    [torch, Tensor] fn max(input: Tensor, dim: i64, keepdim: bool = false)
        => values_and_indices("torch.return_types.max", input.max_dim(dim, keepdim)?);
    /// The smallest element.
    /// >>> torch.tensor([1, 5, 2]).min()
    [torch, Tensor] fn min(input: Tensor) => input.min();
    /// The smallest elements along `dim` as `values`, and their positions as `indices`.
    /// >>> torch.tensor([[1, 5], [7, 2]]).min(1).values
    [torch, Tensor] fn min(input: Tensor, dim: i64, keepdim: bool = false)
        => values_and_indices("torch.return_types.min", input.min_dim(dim, keepdim)?);
    /// The largest elements over `dim`. Ties share the gradient.
    /// >>> torch.arange(8).view(2, 2, 2).amax((0, 2))
    [torch, Tensor] fn amax(input: Tensor, dim: Option<Ints> = None, keepdim: bool = false)
        => input.amax(dim.unwrap_or_default(), keepdim);
    /// The smallest elements over `dim`. Ties share the gradient.
    /// >>> torch.arange(8).view(2, 2, 2).amin((0, 2))
    [torch, Tensor] fn amin(input: Tensor, dim: Option<Ints> = None, keepdim: bool = false)
        => input.amin(dim.unwrap_or_default(), keepdim);
    /// The position of the first largest element, along `dim` or among all.
    /// >>> torch.tensor([[1, 5], [7, 2]]).argmax(dim=1)
    [torch, Tensor] fn argmax(input: Tensor, dim: Option<i64> = None, keepdim: bool = false)
        => input.argmax(dim, keepdim);
    /// The position of the first smallest element, along `dim` or among all.
    /// >>> torch.tensor([[1, 5], [7, 2]]).argmin(dim=1)
    [torch, Tensor] fn argmin(input: Tensor, dim: Option<i64> = None, keepdim: bool = false)
        => input.argmin(dim, keepdim);
    /// The smallest and the largest element along `dim`, or of all, as `min` and `max`.
    /// >>> torch.tensor([3, 1, 2]).aminmax().max
    [torch, Tensor] fn aminmax(input: Tensor; dim: Option<i64> = None, keepdim: bool = false) => named("aminmax", || {
        let dims = || dim.into_iter().collect::<Ints>();
        let fields = vec![("min", input.amin(dims(), keepdim)?.into()), ("max", input.amax(dims(), keepdim)?.into())];
        Ok(Value::Named(Named { type_name: "torch.return_types.aminmax", fields }))
    });
}
