//! Scatters that reduce the values that meet at one position.

use smallvec::smallvec;

use super::gather::Combine;
use super::index::as_positions;
use crate::base::{DType, Result, bail, ensure, named, wrap_dim};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, overwrite_with};
use crate::ops::choose;
use crate::ops::operand::Domain;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Input 0 with the product or an extreme of the values of input 1 that input 2, of their shape, sends to each position.
#[derive(Clone, Copy)]
pub struct ScatterReduce {
    dim: i64,
    combine: Combine,
    include_self: bool,
}

impl ScatterReduce {
    /// Each factor's gradient is the product of the others, which takes no division by a zero.
    fn of_product(&self, grad: &Tensor, [input, source, index]: &[Tensor; 3]) -> Result<[Tensor; 2]> {
        let (dim, is_zero) = (self.dim, source.eq(0)?);
        let (factors, zeros) = (choose(&is_zero, 1, source)?, is_zero.to_dtype(source.dtype())?);
        let sum_of_others =
            |terms: &Tensor| input.zeros_like()?.scatter_add_(dim, index, terms)?.gather(dim, index)?.sub(terms);
        let other_zeros = sum_of_others(&zeros)?;
        // A single zero stays a factor, for the second derivative by it.
        let zero = choose(&other_zeros.eq(1)?, sum_of_others(&choose(&is_zero, source, 0)?)?, 0)?;
        let others = call(self, &[input, &factors, index])?.mul(grad)?.gather(dim, index)?.div(factors)?;
        let of_input = call(self, &[&input.ones_like()?, source, index])?.mul(grad)?;
        Ok([of_input, choose(&other_zeros.eq(0)?, &others, others.mul(zero)?)?])
    }

    /// Ties share the gradient. As in PyTorch, the input's element takes a share even if it is left out.
    fn of_extreme(&self, grad: &Tensor, result: &Tensor, [input, source, index]: &[Tensor; 3]) -> Result<[Tensor; 2]> {
        let input_wins = input.eq(result)?.to_dtype(grad.dtype())?;
        let source_wins = source.eq(result.gather(self.dim, index)?)?.to_dtype(grad.dtype())?;
        let share = grad.div(input_wins.scatter_add(self.dim, index, &source_wins)?)?;
        Ok([share.mul(input_wins)?, share.gather(self.dim, index)?.mul(source_wins)?])
    }
}

impl Op for ScatterReduce {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS.output(0))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, inputs) = (step.grad()?, [step.input(0)?, step.input(1)?, step.input(2)?]);
        let [of_input, of_source] = match self.combine {
            Combine::Multiply => self.of_product(grad, &inputs)?,
            _ => self.of_extreme(grad, &step.output(0)?, &inputs)?,
        };
        let of_input = if self.include_self { of_input } else { of_input.scatter(self.dim, &inputs[2], 0)? };
        Ok(smallvec![Some(of_input), Some(of_source), None])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (result, source, index) = (inputs[0].copy()?, inputs[1], inputs[2]);
        if !self.include_self {
            // Any one of the values is a neutral start for their extreme.
            let start = if self.combine == Combine::Multiply { 1.into() } else { source.into() };
            result.scatter_with(self.dim, index, start, Combine::Replace)?;
        }
        decomposed(result.scatter_with(self.dim, index, source.into(), self.combine)?)
    }
}

fn reduce_into(
    input: &Tensor,
    dim: i64,
    index: &Tensor,
    source: &Tensor,
    reduce: &str,
    include_self: bool,
) -> Result<Tensor> {
    let sum = || match include_self {
        true => input.scatter_add(dim, index, source),
        false => input.scatter(dim, index, 0)?.scatter_add(dim, index, source),
    };
    let combine = match reduce {
        "sum" => return sum(),
        "mean" => {
            let is_float = Domain::Numbers.resolve(input.dtype())?.is_floating_point();
            let counts = input.detach().to_dtype(if is_float { input.dtype() } else { DType::Int64 })?;
            let counts = counts.full_like(i64::from(include_self))?;
            let counts = counts.scatter_with(dim, index, 1.into(), Combine::Add)?.clamp_min(1)?;
            return if is_float { sum()?.div(counts) } else { sum()?.floor_divide(counts)?.to_dtype(input.dtype()) };
        }
        "prod" => Combine::Multiply,
        "amax" => Combine::Maximum,
        "amin" => Combine::Minimum,
        _ => bail!(Argument, "reduce is \"sum\", \"prod\", \"mean\", \"amax\" or \"amin\", not {reduce:?}"),
    };
    if index.numel() == 0 {
        return sum();
    }
    let (index, mut source, destination) =
        (as_positions(index)?.atleast_1d()?, source.atleast_1d()?, input.atleast_1d()?);
    let (shape, own, free) = (index.shape(), source.shape(), wrap_dim(dim, input.dim())?);
    super::gather::check_within(&shape, &destination.shape(), Some(free))?;
    super::gather::check_within(&shape, &own, None)?;
    for dim in (0..shape.len()).filter(|&dim| shape[dim] < own[dim]) {
        source = source.narrow(dim as i64, 0, shape[dim])?;
    }
    let result = call(&ScatterReduce { dim, combine, include_self }, &[&destination, &source, &index])?;
    if input.dim() == 0 { result.squeeze() } else { Ok(result) }
}

pub(super) fn scatter_reduce(
    input: &Tensor,
    dim: i64,
    index: &Tensor,
    source: &Tensor,
    reduce: &str,
    include_self: bool,
) -> Result<Tensor> {
    let (dtype, given) = (input.dtype(), source.dtype());
    ensure!(given == dtype, DType, "{given} values cannot go into a {dtype} tensor; convert with to()");
    input.in_wide_dtype(|input| reduce_into(input, dim, index, &source.to_dtype(input.dtype())?, reduce, include_self))
}

fn index_reduce(
    input: &Tensor,
    dim: i64,
    index: &Tensor,
    source: &Tensor,
    reduce: &str,
    include_self: bool,
) -> Result<Tensor> {
    ensure!(reduce != "sum", Argument, "reduce is \"prod\", \"mean\", \"amax\" or \"amin\"; index_add gives sums");
    ensure!(index.dim() <= 1, Shape, "the index must be a vector, not of shape {}", index.shape());
    let (at, mut shape, source) = (wrap_dim(dim, input.dim())?, input.atleast_1d()?.shape(), source.atleast_1d()?);
    shape[at] = index.numel();
    ensure!(source.shape() == shape, Shape, "the source must have shape {shape}, not {}", source.shape());
    let line: Vec<_> = (0..shape.len()).map(|dim| if dim == at { shape[at] } else { 1 }).collect();
    scatter_reduce(input, dim, &index.reshape(line)?.expand(shape)?, &source, reduce, include_self)
}

family! {
    ops: [ScatterReduce = "scatter_reduce"];

    /// A copy with the "sum", "prod", "mean", "amax" or "amin" of the values that `scatter` would write to each
    /// position, and with `include_self` of the element that was there.
    /// >>> torch.zeros(2).scatter_reduce(0, torch.tensor([1, 1]), torch.tensor([5.0, 6.0]), "amax")
    [torch, Tensor] fn scatter_reduce(
        input: Tensor, dim: i64, index: Tensor, src: Tensor, reduce: String; include_self: bool = true
    ) => named("scatter_reduce", || scatter_reduce(&input, dim, &index, &src, &reduce, include_self));
    /// `scatter_reduce` in place.
    /// >>> torch.zeros(2).scatter_reduce_(0, torch.tensor([1, 1]), torch.tensor([5.0, 6.0]), "mean")
    [Tensor] fn scatter_reduce_(
        input: Tensor, dim: i64, index: Tensor, src: Tensor, reduce: String; include_self: bool = true
    ) => named("scatter_reduce", || {
        overwrite_with(&[&input, &index, &src], |all| scatter_reduce(all[0], dim, all[1], all[2], &reduce, include_self))
    });
    /// A copy with the "prod", "mean", "amax" or "amin" of the slices that `index_add` would add to each position,
    /// and with `include_self` of the slice that was there.
    /// >>> torch.ones(2).index_reduce(0, torch.tensor([1, 1]), torch.tensor([5.0, 6.0]), "prod")
    [torch, Tensor] fn index_reduce(
        input: Tensor, dim: i64, index: Tensor, source: Tensor, reduce: String; include_self: bool = true
    ) => named("index_reduce", || index_reduce(&input, dim, &index, &source, &reduce, include_self));
    /// `index_reduce` in place.
    /// >>> torch.ones(2).index_reduce_(0, torch.tensor([1, 1]), torch.tensor([5.0, 6.0]), "amin")
    [Tensor] fn index_reduce_(
        input: Tensor, dim: i64, index: Tensor, source: Tensor, reduce: String; include_self: bool = true
    ) => named("index_reduce", || {
        overwrite_with(&[&input, &index, &source], |all| index_reduce(all[0], dim, all[1], all[2], &reduce, include_self))
    });
}
