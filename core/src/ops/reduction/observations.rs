//! Covariances and histograms.

use crate::base::{DType, Result, ensure, named, warn_once};
use crate::dispatch::autocast;
use crate::ops::composite::{has_values, holds_anywhere, in_float};
use crate::ops::operand::{Domain, require_float};
use crate::ops::{choose, zeros};
use crate::signature::family;
use crate::tensor::Tensor;

fn check_weights(name: &str, weights: &Tensor, count: usize, floating: bool) -> Result<()> {
    let (shape, dtype) = (weights.shape(), Domain::Numbers.resolve(weights.dtype())?);
    ensure!(shape.len() <= 1 && shape.numel() == count, Shape, "{name} must have shape [{count}], not {shape}");
    let kind = if floating { "floating point" } else { "integers" };
    ensure!(dtype.is_floating_point() == floating, DType, "{name} must be {kind}, not {dtype}");
    ensure!(!holds_anywhere(&weights.lt(0)?)?, Argument, "{name} cannot be negative");
    Ok(())
}

fn cov(input: &Tensor, correction: i64, fweights: Option<Tensor>, aweights: Option<Tensor>) -> Result<Tensor> {
    ensure!(input.dim() <= 2, Shape, "the input must have at most two dimensions, not shape {}", input.shape());
    Domain::Numbers.resolve(input.dtype())?;
    let (rows, _exact) = (input.atleast_2d()?, autocast::suspend());
    let count = rows.size(1)?;
    fweights.iter().try_for_each(|weights| check_weights("fweights", weights, count, false))?;
    aweights.iter().try_for_each(|weights| check_weights("aweights", weights, count, true))?;
    let is_weighted = fweights.is_some() || aweights.is_some();
    let or_ones = |weights: Option<Tensor>| weights.map_or_else(|| rows.new_ones(count), |given| given.reshape(count));
    in_float([&rows, &or_ones(fweights)?, &or_ones(aweights)?], |[rows, frequencies, reliabilities]| {
        let weights = frequencies.mul(reliabilities)?;
        let total = weights.sum()?;
        ensure!(!(is_weighted && count > 0 && holds_anywhere(&total.eq(0)?)?), Argument, "the weights add up to 0");
        if !is_weighted && count as i64 <= correction {
            warn_once(format!("cov has no degrees of freedom: {count} observations, and a correction of {correction}"));
        }
        let centred = (rows - rows.mul(&weights)?.sum_dim(1, true)? / &total)?;
        let freedom = (&total - weights.mul(reliabilities)?.sum()?.div(&total)? * correction)?;
        centred.mm(&centred.mul(&weights)?.t()?)?.div(freedom.clamp_min(0)?)?.squeeze()
    })
}

fn corrcoef(input: &Tensor) -> Result<Tensor> {
    Domain::Numbers.resolve(input.dtype())?;
    in_float([input], |[x]| {
        let covariance = cov(x, 1, None, None)?;
        if covariance.dim() == 0 {
            return covariance.div(&covariance);
        }
        let spread = covariance.diagonal(0, 0, 1)?.sqrt()?;
        covariance.div(spread.unsqueeze(1)?)?.div(spread)?.clamp(-1, 1)
    })
}

fn histc(input: &Tensor, bins: usize, mut low: f64, mut high: f64) -> Result<Tensor> {
    require_float(input.dtype())?;
    ensure!(bins > 0, Argument, "bins must be at least 1");
    let x = input.detach().ravel()?.to_wide()?;
    if low == high && x.numel() > 0 && has_values(&x) {
        (low, high) = (x.min()?.item()?, x.max()?.item()?);
    }
    ensure!(low.is_finite() && high.is_finite() && low <= high, Argument, "{low} to {high} is not a finite range");
    let inside = (x.ge(low)? & x.le(high))?;
    let position = if low == high {
        // The range is widened evenly around a constant.
        x.full_like(bins as f64 / 2.0)?
    } else {
        // A power of two changes no rounding, and keeps the product in range.
        let scale = if (high - low) * bins as f64 > 1e38 { 2_f64.powi(-64) } else { 1.0 };
        let x = if scale == 1.0 { x.clone() } else { x.mul(scale)? };
        x.sub(low * scale)?.mul(bins)?.div(high * scale - low * scale)?
    };
    let bin = choose(&inside, position, 0)?.long()?.clamp(0, bins - 1)?;
    zeros(bins, x.options().dtype(DType::Int64))?.scatter_add_(0, &bin, &inside.long()?)?.to_dtype(input.dtype())
}

family! {
    /// The covariance of each pair of rows, whose columns are observations with optional frequencies and weights.
    /// >>> torch.tensor([[0.0, 1.0, 2.0], [4.0, 2.0, 0.0]]).cov()
    [torch, Tensor] fn cov(
        input: Tensor; correction: i64 = 1, fweights: Option<Tensor> = None, aweights: Option<Tensor> = None
    ) => named("cov", || cov(&input, correction, fweights, aweights));
    /// Pearson's correlation of each pair of rows.
    /// >>> torch.tensor([[0.0, 1.0, 2.0], [4.0, 2.0, 1.0]]).corrcoef()
    [torch, Tensor] fn corrcoef(input: Tensor) => named("corrcoef", || corrcoef(&input));
    /// How many elements fall in each of `bins` equal parts from `min` to `max`, or of their own range.
    /// >>> torch.tensor([1.0, 2.0, 1.0]).histc(4, 0, 3)
    [torch, Tensor] fn histc(input: Tensor, bins: usize = 100, min: f64 = 0, max: f64 = 0)
        => named("histc", || histc(&input, bins, min, max));
}
