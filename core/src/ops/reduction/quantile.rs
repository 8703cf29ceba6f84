//! Quantiles, and the reductions that leave NaN out.

use super::extreme::values_and_indices;
use crate::base::{DType, Device, Ints, Result, bail, ensure, named, wrap_dim};
use crate::ops::choose;
use crate::ops::composite::{autocast_float32_on_cpu, has_values, holds_anywhere};
use crate::ops::operand::{Domain, Operand, require_float};
use crate::signature::family;
use crate::tensor::Tensor;

fn nansum(x: &Tensor, dims: Ints, keepdim: bool, dtype: Option<DType>) -> Result<Tensor> {
    let total = x.masked_fill(&x.isnan()?, 0)?.sum_as(&dims, keepdim, dtype)?;
    total.to_optional_dtype(dtype)
}

fn nanmean(input: &Tensor, dims: Ints, keepdim: bool) -> Result<Tensor> {
    require_float(input.dtype())?;
    let count = input.eq(input)?.sum_dim(dims.clone(), keepdim)?;
    input.in_wide_dtype(|x| nansum(x, dims, keepdim, None)?.div(count))?.to_dtype(input.dtype())
}

/// The rank of the largest number along `dim`, or 0 if there is none.
fn last_rank(x: &Tensor, dim: i64) -> Result<Tensor> {
    x.eq(x)?.sum_dim(dim, true)?.sub(1)?.clamp_min(0)
}

fn nanmedian_dim(x: &Tensor, dim: i64, keepdim: bool) -> Result<(Tensor, Tensor)> {
    Domain::Numbers.resolve(x.dtype())?;
    ensure!(x.shape().size_or_one(wrap_dim(dim, x.dim())?) > 0, Argument, "dimension {dim} has no element to choose");
    x.pick(dim, &x.argsort(dim, false)?.gather(dim, &last_rank(x, dim)?.floor_divide(2)?)?, keepdim)
}

fn nanmedian(x: &Tensor) -> Result<Tensor> {
    if x.numel() == 0 || !x.dtype().is_floating_point() {
        return x.median();
    }
    // Ties share the gradient. The other elements give way to an infinity that does not tie with the median.
    let (median, _) = nanmedian_dim(&x.detach().ravel()?, 0, false)?;
    let ties = (x.eq(&median)? | median.isnan())?;
    choose(&median.lt(0)?, choose(&ties, x, f64::INFINITY)?.min()?, choose(&ties, x, f64::NEG_INFINITY)?.max()?)
}

struct Quantile {
    dim: Option<i64>,
    keepdim: bool,
    interpolation: String,
    skips_nan: bool,
}

impl Quantile {
    /// The values at fractional `ranks`, which are on the host, of lanes that are sorted along their last dimension.
    fn at(&self, sorted: &Tensor, ranks: &Tensor) -> Result<Tensor> {
        // Unless NaNs are skipped, a lane that has one gives its last element.
        let is_spoilt = (sorted.narrow(-1, -1, 1)?.isnan()? & !self.skips_nan)?;
        let pick = |ranks: Tensor| {
            sorted.gather(-1, &choose(&is_spoilt, sorted.size(-1)? - 1, ranks.long()?.to(sorted.device())?)?)
        };
        let between = |weight: Operand<'_>| pick(ranks.floor()?)?.lerp(&pick(ranks.ceil()?)?, weight);
        match self.interpolation.as_str() {
            "lower" => pick(ranks.floor()?),
            "higher" => pick(ranks.ceil()?),
            "nearest" => pick(ranks.round()?),
            "midpoint" => between(0.5.into()),
            "linear" => {
                between(choose(&is_spoilt, 0, ranks.frac()?.to_dtype(sorted.dtype())?.to(sorted.device())?)?.into())
            }
            other => bail!(
                Argument,
                "interpolation is \"linear\", \"lower\", \"higher\", \"nearest\" or \"midpoint\", not {other:?}"
            ),
        }
    }

    fn of(&self, input: &Tensor, q: &Operand<'_>) -> Result<Tensor> {
        let input = &autocast_float32_on_cpu(input)?;
        require_float(input.dtype())?;
        ensure!(input.numel() > 0, Shape, "an empty tensor has no quantiles");
        let (dtype, mut shape) = (input.dtype(), input.shape().to_vec());
        let fits = q.tensor().is_none_or(|q| q.dim() <= 1 && q.dtype() == dtype);
        ensure!(fits, Argument, "q must be a number, or a {dtype} tensor of at most one dimension");
        let lanes = match self.dim.map(|dim| wrap_dim(dim, shape.len())).transpose()? {
            Some(dim) if !shape.is_empty() => {
                shape.splice(dim..=dim, self.keepdim.then_some(1)).for_each(drop);
                input.movedim(dim, -1)?
            }
            _ => {
                shape = vec![1; if self.keepdim { shape.len() } else { 0 }];
                input.ravel()?
            }
        };
        let outside = match q.tensor() {
            Some(q) => holds_anywhere(&q.clamp(0, 1)?.ne(q)?)?,
            None => !q.number().is_some_and(|q| (0.0..=1.0).contains(&q.to_f64())),
        };
        ensure!(!outside, Argument, "q must be from 0 to 1");
        // float32 rounds the fraction of a rank, and cannot tell ranks above 2^24 apart, so ranks are computed on the
        // host in float64. As in PyTorch, a number is first rounded to the input's precision.
        let host = if has_values(input) { Device::CPU } else { Device::META };
        let q = q.to_tensor(dtype.widened(), host)?.to(host)?.double()?;
        let ranks = match self.skips_nan {
            true => last_rank(&lanes, -1)?.to(host)?.double()?.mul(&q)?,
            false => q.mul(lanes.size(-1)? - 1)?,
        };
        let (sorted, _) = lanes.to_dtype(dtype.widened())?.sort(-1, false)?;
        self.at(&sorted, &ranks)?.movedim(-1, 0)?.reshape([&q.shape()[..], &shape[..]].concat())?.to_dtype(dtype)
    }
}

family! {
    /// The sum over `dim`, or of all elements, without those that are NaN.
    /// >>> torch.tensor([1.0, torch.nan, 2.0]).nansum()
    [torch, Tensor] fn nansum(
        input: Tensor, dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None
    ) => named("nansum", || nansum(&input, dim.unwrap_or_default(), keepdim, dtype));
    /// The mean over `dim`, or of all elements, without those that are NaN.
    /// >>> torch.tensor([1.0, torch.nan, 2.0]).nanmean()
    [torch, Tensor] fn nanmean(
        input: Tensor, dim: Option<Ints> = None, keepdim: bool = false; dtype: Option<DType> = None
    ) => named("nanmean", || nanmean(&input.to_optional_dtype(dtype)?, dim.unwrap_or_default(), keepdim));
    /// The middle of all elements that are not NaN, or the lower of two.
    /// >>> torch.tensor([1.0, torch.nan, 2.0]).nanmedian()
    [torch, Tensor] fn nanmedian(input: Tensor) => named("nanmedian", || nanmedian(&input));
    /// The middle of the elements along `dim` that are not NaN as `values`, and where it is as `indices`.
    /// >>> torch.tensor([[1.0, torch.nan, 2.0]]).nanmedian(1).values
    [torch, Tensor] fn nanmedian(input: Tensor, dim: i64, keepdim: bool = false) => values_and_indices(
        "torch.return_types.nanmedian", named("nanmedian", || nanmedian_dim(&input, dim, keepdim))?,
    );
    /// The value below which the share `q` of the elements lies. A vector `q` gives the result a first dimension.
    /// `interpolation` is "linear", "lower", "higher", "nearest" or "midpoint".
    /// >>> torch.arange(5.0).quantile(torch.tensor([0.1, 0.5]))
    [torch, Tensor] fn quantile(
        input: Tensor, q: Operand, dim: Option<i64> = None, keepdim: bool = false; interpolation: String = "linear"
    ) => named("quantile", || Quantile { dim, keepdim, interpolation, skips_nan: false }.of(&input, &q));
    /// `quantile` of the elements that are not NaN.
    /// >>> torch.tensor([1.0, torch.nan, 2.0]).nanquantile(0.5)
    [torch, Tensor] fn nanquantile(
        input: Tensor, q: Operand, dim: Option<i64> = None, keepdim: bool = false; interpolation: String = "linear"
    ) => named("nanquantile", || Quantile { dim, keepdim, interpolation, skips_nan: true }.of(&input, &q));
}
