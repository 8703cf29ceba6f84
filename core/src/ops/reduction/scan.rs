//! Running totals along a dimension, and products.

use super::extreme::values_and_indices;
use super::parts::Lanes;
use super::reduce::Axes;
use crate::base::{DType, Result, named, wrap_dim};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors};
use crate::dispatch::{call, decomposed, first_grad, overwrite_with};
use crate::ops::operand::Domain;
use crate::ops::pointwise::select::choose;
use crate::ops::{arange, cat};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// How a [`Scan`] joins the next element to its total. A NaN stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanFold {
    /// Adds it.
    Sum,
    /// Multiplies by it.
    Product,
    /// Keeps the larger.
    Max,
    /// Keeps the smaller.
    Min,
}

/// For each element, the fold of it and those before it. The input has at least one dimension.
#[derive(Clone)]
pub struct Scan {
    /// What is computed.
    pub fold: ScanFold,
    /// The dimension that it runs along.
    pub dim: usize,
    /// Whether it starts from the last element.
    pub reverse: bool,
}

/// 1, 2, 4 and so on, below `length`.
fn doublings(length: usize) -> impl Iterator<Item = usize> {
    (0..usize::BITS).map(|bit| 1 << bit).take_while(move |&distance| distance < length)
}

impl Scan {
    fn reversed(&self) -> Self {
        Self { reverse: !self.reverse, ..*self }
    }

    /// All but `count` elements: those that the scan meets first if `early`, or else last.
    fn all_but(&self, x: &Tensor, count: usize, early: bool) -> Result<Tensor> {
        let start = if early == self.reverse { count } else { 0 };
        x.narrow(self.dim as i64, start as i64, x.shape()[self.dim] - count)
    }

    /// `early`, then `late`, in the order of the scan.
    fn join(&self, early: Tensor, late: Tensor) -> Result<Tensor> {
        cat(&if self.reverse { [late, early] } else { [early, late] }, self.dim as i64)
    }

    /// Moves every element `distance` further along the scan, and fills the gap.
    fn delayed(&self, x: &Tensor, distance: usize, fill: i64) -> Result<Tensor> {
        let gap = x.narrow(self.dim as i64, 0, distance)?.full_like(fill)?;
        self.join(gap, self.all_but(x, distance, true)?)
    }

    /// The product of the elements before each.
    fn product_before(&self, x: &Tensor) -> Result<Tensor> {
        call(self, &[&self.delayed(x, 1, 1)?])
    }

    /// Solves `r[i] = grad[i] + x[i + 1] * r[i + 1]` without dividing, so zeros need no care at any order.
    fn product_gradient(&self, grad: &Tensor, x: &Tensor) -> Result<Tensor> {
        let back = self.reversed();
        let (mut total, mut factor) = (grad.clone(), back.delayed(x, 1, 0)?);
        for distance in doublings(x.shape()[self.dim]) {
            total = total.addcmul(&factor, &back.delayed(&total, distance, 0)?, 1)?;
            factor = factor.mul(back.delayed(&factor, distance, 1)?)?;
        }
        total * self.product_before(x)
    }
}

impl Op for Scan {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[0].shape().clone(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        match self.fold {
            ScanFold::Sum => Derivative::Formula(Saves::NOTHING),
            ScanFold::Product => Derivative::Formula(Saves::INPUTS),
            ScanFold::Max | ScanFold::Min => Derivative::Decomposition,
        }
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let grad = step.grad()?;
        if self.fold == ScanFold::Sum || grad.numel() == 0 {
            return first_grad(call(&self.reversed(), &[grad])?);
        }
        let x = step.input(0)?;
        first_grad(grad.in_wide_dtype(|grad| self.product_gradient(grad, &x.to_dtype(grad.dtype())?))?)
    }

    /// Each round doubles the number of elements that a total covers.
    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let length = inputs[0].shape()[self.dim];
        let round = |total: Tensor, distance| {
            let (early, late) = (self.all_but(&total, distance, true)?, self.all_but(&total, distance, false)?);
            let joined = match self.fold {
                ScanFold::Sum => early.add(late),
                ScanFold::Product => early.mul(late),
                ScanFold::Max => early.maximum(late),
                ScanFold::Min => early.minimum(late),
            };
            self.join(self.all_but(&total, length - distance, true)?, joined?)
        };
        decomposed(inputs[0].in_wide_dtype(|x| doublings(length).try_fold(x.copy()?, round))?.contiguous()?)
    }

    fn node_name(&self) -> String {
        if self.fold == ScanFold::Sum { "CumsumBackward0" } else { "CumprodBackward0" }.into()
    }
}

/// The product over at most one dimension, in the input's dtype.
#[derive(Clone)]
pub struct Prod(pub Axes);

impl Prod {
    /// The scan that ends in the product, unless there is nothing to multiply.
    fn scan(&self, x: &Tensor) -> Option<Scan> {
        let dim = *self.0.dims.first().filter(|_| x.numel() > 0)?;
        Some(Scan { fold: ScanFold::Product, dim, reverse: false })
    }
}

impl Op for Prod {
    const AUTOCAST: Autocast = Autocast::Float32;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(self.0.reduced(inputs[0].shape()), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let x = step.input(0)?;
        let grad = self.0.restore(step.grad()?, &x.shape())?;
        let Some(scan) = self.scan(&x) else { return first_grad(grad.expand(x.shape())?) };
        first_grad(x.in_wide_dtype(|x| (scan.product_before(x)? * scan.reversed().product_before(x))? * grad)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (x, shape) = (inputs[0], self.0.reduced(&inputs[0].shape()));
        decomposed(match self.scan(x) {
            Some(scan) => call(&scan, &[x])?.select(scan.dim as i64, -1)?.reshape(shape)?.copy()?,
            None if x.dim() == 0 => x.copy()?,
            None => x.new_ones(shape)?,
        })
    }
}

impl Tensor {
    fn scan(&self, fold: ScanFold, dim: i64) -> Result<Self> {
        let op = Scan { fold, dim: wrap_dim(dim, self.dim())?, reverse: false };
        if self.dim() == 0 { self.copy() } else { call(&op, &[self]) }
    }

    fn running_total(&self, fold: ScanFold, dim: i64, dtype: Option<DType>) -> Result<Self> {
        named(if fold == ScanFold::Sum { "cumsum" } else { "cumprod" }, || {
            self.to_dtype(self.total_dtype(dtype))?.scan(fold, dim)
        })
    }

    fn running_total_(&self, fold: ScanFold, dim: i64) -> Result<Self> {
        let dtype = Domain::Numbers.resolve(self.dtype())?;
        overwrite_with(&[self], |inputs| inputs[0].running_total(fold, dim, Some(dtype)))
    }

    fn running_extreme(&self, fold: ScanFold, dim: i64) -> Result<(Self, Self)> {
        let x = self.detach();
        let leads = (x.eq(x.scan(fold, dim)?)? | x.isnan())?;
        if self.dim() == 0 {
            return Ok((self.copy()?, leads.long()?.zeros_like()?));
        }
        let positions = arange(0, self.size(dim)?, 1, self.options().dtype(DType::Int64))?;
        let indices = choose(&leads.transpose(dim, -1)?, positions, 0)?.transpose(dim, -1)?.scan(ScanFold::Max, dim)?;
        Ok((self.gather(dim, &indices)?, indices))
    }

    /// The running sums along `dim`. Integers and bools give int64.
    pub fn cumsum(&self, dim: i64) -> Result<Self> {
        self.running_total(ScanFold::Sum, dim, None)
    }

    /// [`Tensor::cumsum`] in place.
    pub fn cumsum_(&self, dim: i64) -> Result<Self> {
        self.running_total_(ScanFold::Sum, dim)
    }

    /// The running products along `dim`. Integers and bools give int64.
    pub fn cumprod(&self, dim: i64) -> Result<Self> {
        self.running_total(ScanFold::Product, dim, None)
    }

    /// [`Tensor::cumprod`] in place.
    pub fn cumprod_(&self, dim: i64) -> Result<Self> {
        self.running_total_(ScanFold::Product, dim)
    }

    /// The largest element so far along `dim`, and where it last occurred.
    pub fn cummax(&self, dim: i64) -> Result<(Self, Self)> {
        named("cummax", || self.running_extreme(ScanFold::Max, dim))
    }

    /// The smallest element so far along `dim`, and where it last occurred.
    pub fn cummin(&self, dim: i64) -> Result<(Self, Self)> {
        named("cummin", || self.running_extreme(ScanFold::Min, dim))
    }

    /// The product of all elements. Integers and bools give int64.
    pub fn prod(&self) -> Result<Self> {
        self.prod_as(None, false, None)
    }

    /// The products along `dim`.
    pub fn prod_dim(&self, dim: i64, keepdim: bool) -> Result<Self> {
        self.prod_as(Some(dim), keepdim, None)
    }

    fn prod_as(&self, dim: Option<i64>, keepdim: bool, dtype: Option<DType>) -> Result<Self> {
        let Some(dim) = dim else { return self.ravel()?.prod_as(Some(0), false, dtype) };
        named("prod", || {
            let product = Prod(Axes::new(&[dim], keepdim, self.dim())?);
            product.0.reduce_as(self, self.total_dtype(dtype), Lanes::CanBeCut, &|x| call(&product, &[x]))
        })
    }
}

family! {
    ops: [Scan = "scan", Prod = "prod"];

    /// The running sums along `dim`.
    /// >>> torch.arange(5).cumsum(0)
    [torch, Tensor] fn cumsum(input: Tensor, dim: i64; dtype: Option<DType> = None)
        => input.running_total(ScanFold::Sum, dim, dtype);
    /// `cumsum` in place.
    /// >>> torch.arange(5).cumsum_(0)
    [Tensor] fn cumsum_(input: Tensor, dim: i64) => input.cumsum_(dim);
    /// The running products along `dim`.
    /// >>> torch.arange(1, 5).cumprod(0)
    [torch, Tensor] fn cumprod(input: Tensor, dim: i64; dtype: Option<DType> = None)
        => input.running_total(ScanFold::Product, dim, dtype);
    /// `cumprod` in place.
    /// >>> torch.arange(1, 5).cumprod_(0)
    [Tensor] fn cumprod_(input: Tensor, dim: i64) => input.cumprod_(dim);
    /// The largest element so far along `dim` as `values`, and where it last occurred as `indices`.
    /// >>> torch.tensor([1, 3, 2]).cummax(0).values
    [torch, Tensor] fn cummax(input: Tensor, dim: i64)
        => values_and_indices("torch.return_types.cummax", input.cummax(dim)?);
    /// The smallest element so far along `dim` as `values`, and where it last occurred as `indices`.
    /// >>> torch.tensor([2, 3, 1]).cummin(0).values
    [torch, Tensor] fn cummin(input: Tensor, dim: i64)
        => values_and_indices("torch.return_types.cummin", input.cummin(dim)?);
    /// The product of all elements.
    /// >>> torch.arange(1, 5).prod()
    [torch, Tensor] fn prod(input: Tensor; dtype: Option<DType> = None) => input.prod_as(None, false, dtype);
    /// The products along `dim`.
    /// >>> torch.arange(6).view(2, 3).prod(1)
    [torch, Tensor] fn prod(input: Tensor, dim: i64, keepdim: bool = false; dtype: Option<DType> = None)
        => input.prod_as(Some(dim), keepdim, dtype);
}
