//! Distances within and between tensors, and scaling by the size of a slice or of its neighbours.

use super::distance::{CdistOptions, cdist, widened};
use crate::base::{Ints, Result, ensure, named, wrap_dim};
use crate::ops::indexing::coordinates::pairs_among;
use crate::ops::operand::require_float;
use crate::ops::{AvgPoolOptions, PadMode, avg_pool2d, choose, pad};
use crate::signature::family;
use crate::tensor::Tensor;

fn pdist(points: &Tensor, p: f64) -> Result<Tensor> {
    ensure!(points.dim() == 2, Shape, "the input must be a matrix, not of shape {}", points.shape());
    let (count, all) = (points.size(0)?, cdist(points, points, CdistOptions { p, use_matmul: Some(false) })?);
    let pairs = pairs_among(count, points.device())?;
    all.ravel()?.index_select(0, &pairs.select(0, 1)?.add_scaled(pairs.select(0, 0)?, count)?)
}

fn renorm(input: &Tensor, p: f64, dim: i64, maxnorm: f64) -> Result<Tensor> {
    ensure!(input.dim() >= 2, Shape, "the input needs at least two dimensions, not shape {}", input.shape());
    ensure!(p > 0.0 && maxnorm >= 0.0, Argument, "p must be positive, and maxnorm cannot be negative");
    require_float(input.dtype())?;
    let kept = wrap_dim(dim, input.dim())?;
    input.in_wide_dtype(|x| {
        let norms = x.vector_norm(p, (0..x.dim()).filter(|&dim| dim != kept).collect::<Ints>(), true)?;
        x * choose(&norms.gt(maxnorm)?, (maxnorm / norms.add(1e-7)?)?, 1)
    })
}

pub(crate) fn local_response_norm(input: &Tensor, size: usize, [alpha, beta, k]: [f64; 3]) -> Result<Tensor> {
    named("local_response_norm", || {
        ensure!(input.dim() >= 3, Shape, "the input needs at least three dimensions, not shape {}", input.shape());
        ensure!(size > 0, Argument, "size must be at least 1");
        if input.numel() == 0 {
            return Ok(input.clone());
        }
        let x = input.to_wide()?;
        let squares = x.mul(&x)?.flatten(2, -1)?.unsqueeze(1)?;
        let squares = pad(&squares, [0, 0, size / 2, (size - 1) / 2], PadMode::Constant(0.into()))?;
        let means = avg_pool2d(&squares, [size, 1], AvgPoolOptions::default().stride(1))?.reshape(x.shape())?;
        x.div(means.mul(alpha)?.add(k)?.pow(beta)?)?.to_dtype(input.dtype().or_float())
    })
}

family! {
    /// The `p`-norm of the difference.
    /// >>> torch.tensor([3.0, 4.0]).dist(torch.zeros(2))
    [torch, Tensor] fn dist(input: Tensor, other: Tensor, p: f64 = 2)
        => named("dist", || widened(&input, &other, |a, b| a.sub(b)?.vector_norm(p, (), false)));
    /// The distance between each two rows, in the order of `triu_indices`.
    /// >>> F.pdist(torch.tensor([[0.0, 0.0], [3.0, 4.0], [0.0, 1.0]]))
    [torch, F] fn pdist(input: Tensor, p: f64 = 2) => named("pdist", || pdist(&input, p));
    /// Scales down each slice along `dim` whose `p`-norm is above `maxnorm`.
    /// >>> torch.tensor([[3.0, 4.0], [0.1, 0.2]]).renorm(2, 0, 1)
    [torch, Tensor] fn renorm(input: Tensor, p: f64, dim: i64, maxnorm: f64)
        => named("renorm", || renorm(&input, p, dim, maxnorm));
    /// Divides by `(k + alpha * m) ** beta`, with `m` the mean square of `size` neighbouring channels.
    /// >>> F.local_response_norm(torch.ones(1, 3, 2), 2, alpha=1.0)
    [F] fn local_response_norm(input: Tensor, size: usize, alpha: f64 = 1e-4, beta: f64 = 0.75, k: f64 = 1.0)
        => local_response_norm(&input, size, [alpha, beta, k]);
}
