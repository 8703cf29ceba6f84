//! Scaling vectors to unit length, and comparing them.

use smallvec::smallvec;

use crate::base::{Ints, Result, Shape, bail, ensure, named, options};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed};
use crate::ops::cat;
use crate::ops::linalg::dots::{as_vectors, dots};
use crate::ops::operand::{common_dtype, require_float};
use crate::ops::reduction::norm::VectorNorm;
use crate::ops::reduction::reduce::Axes;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Runs `compute` on the operands in their common dtype, or in float32 if that is a half dtype, and rounds once.
pub(crate) fn widened(
    x1: &Tensor,
    x2: &Tensor,
    compute: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let dtype = common_dtype(&[&x1.into(), &x2.into()]);
    require_float(dtype)?;
    compute(&x1.to_dtype(dtype.widened())?, &x2.to_dtype(dtype.widened())?)?.to_dtype(dtype)
}

/// Divides the vectors along `dims` by their `p`-norm, or by `eps` if that is greater.
pub fn normalize(input: &Tensor, p: f64, dims: impl Into<Ints>, eps: f64) -> Result<Tensor> {
    let dims = dims.into();
    named("normalize", || {
        require_float(input.dtype())?;
        // The usual `eps` is 0 in float16.
        let wide = input.to_wide()?;
        wide.div(wide.vector_norm(p, dims, true)?.clamp_min(eps)?)?.to_dtype(input.dtype())
    })
}

/// The cosine of the angle between the vectors along `dim` of two tensors that broadcast.
///
/// A length below `eps` counts as `eps`.
pub fn cosine_similarity(x1: &Tensor, x2: &Tensor, dim: i64, eps: f64) -> Result<Tensor> {
    let unit = |vectors: &Tensor| {
        let length = vectors.vector_norm(2.0, dim, true)?;
        // As in PyTorch, the gradient passes through a length that is raised.
        vectors.div(length.add(length.detach().neg()?.add(eps)?.clamp_min(0)?)?)
    };
    named("cosine_similarity", || {
        ensure!(eps >= 0.0, Argument, "eps cannot be negative, as {eps} is");
        widened(x1, x2, |x1, x2| {
            let [x1, x2] = as_vectors(x1, x2, dim)?;
            dots(&unit(&x1)?, &unit(&x2)?, dim)
        })
    })
}

options! {
    /// The options of [`pairwise_distance`].
    pub struct PairwiseDistanceOptions {
        /// The power of the norm.
        p: f64 = 2.0,
        /// Is added to each difference.
        eps: f64 = 1e-6,
        /// Whether the last dimension stays, with size 1.
        keepdim: bool = false,
    }
}

/// The distance between the vectors along the last dimension of two tensors that broadcast.
pub fn pairwise_distance(x1: &Tensor, x2: &Tensor, options: PairwiseDistanceOptions) -> Result<Tensor> {
    named("pairwise_distance", || x1.sub(x2)?.add(options.eps)?.vector_norm(options.p, -1, options.keepdim))
}

options! {
    /// The options of [`cdist`].
    pub struct CdistOptions {
        /// The power of the norm, from 0 to infinity.
        p: f64 = 2.0,
        /// Whether Euclidean distances come from a matrix product, which is quicker, but loses the digits of points
        /// that are close together and far from the origin. By default they do for more than 25 points.
        use_matmul: Option<bool> = None,
    }
}

/// [`cdist`] from the differences. A block of rows has them at a time, and the gradient makes them again.
#[derive(Clone)]
pub struct Distances {
    p: f64,
}

/// How many rows of `x1` go into a block.
fn block_rows(x1: &Tensor, x2: &Tensor) -> Result<usize> {
    const BLOCK_ELEMENTS: usize = 1 << 20;
    let rows = x1.size(-2)?.max(1);
    let per_row = x2.numel().max((x1.numel() / rows).saturating_mul(x2.size(-2)?));
    Ok(if per_row == 0 || x1.numel() == 0 { rows } else { (BLOCK_ELEMENTS / per_row).max(1) })
}

fn differences(rows: &Tensor, x2: &Tensor) -> Result<Tensor> {
    rows.unsqueeze(-2)?.sub(x2.unsqueeze(-3)?)
}

impl Op for Distances {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let [(left, rows), (right, others)] =
            [0, 1].map(|input| inputs[input].shape().split_at(inputs[input].shape().len() - 2));
        let mut shape = Shape::from(left).broadcast(&Shape::from(right))?;
        shape.0.extend([rows[0], others[0]]);
        Ok(Output::new(shape, inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        // Not the output, which programs change in place, as with `fill_diagonal_`.
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (x1, x2, grad) = (step.input(0)?, step.input(1)?, step.grad()?);
        let (block, norm) =
            (block_rows(&x1, &x2)?, VectorNorm { axes: Axes::new(&[-1], false, grad.dim() + 1)?, ord: self.p });
        let (mut of_rows, mut of_others) = (Vec::new(), x2.zeros_like()?);
        for (rows, grad) in x1.split(block, -2)?.iter().zip(grad.split(block, -2)?) {
            let differences = differences(rows, &x2)?;
            let slopes = norm.input_grad(&differences, &differences.vector_norm(self.p, -1, false)?, &grad)?;
            of_rows.extend(step.if_needed(0, || slopes.sum_dim(-2, false))?);
            if let Some(part) = step.if_needed(1, || slopes.sum_dim(-3, false))? {
                of_others = of_others.sub(part)?;
            }
        }
        Ok(smallvec![step.if_needed(0, || cat(&of_rows, -2))?, step.if_needed(1, || Ok(of_others))?])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (x1, x2) = (inputs[0], inputs[1]);
        let distances = |rows: &Tensor| differences(rows, x2)?.vector_norm(self.p, -1, false);
        decomposed(cat(&x1.split(block_rows(x1, x2)?, -2)?.iter().map(distances).collect::<Result<Vec<_>>>()?, -2)?)
    }
}

fn euclidean_by_product(x1: &Tensor, x2: &Tensor) -> Result<Tensor> {
    let _exact = crate::dispatch::autocast::suspend();
    let (squares1, squares2) = (x1.square()?.sum_dim(-1, true)?, x2.square()?.sum_dim(-1, true)?);
    let left = cat(&[x1.mul(-2)?, squares1.ones_like()?, squares1], -1)?;
    let right = cat(&[x2, &squares2, &squares2.ones_like()?], -1)?;
    let squares = left.matmul(&right.transpose(-2, -1)?)?;
    // The root has no finite slope at 0, so coinciding points are kept from it.
    let coincide = squares.le(0)?;
    squares.masked_fill(&coincide, 1)?.sqrt()?.masked_fill(&coincide, 0)
}

/// The distance from each row of `[..., P, M]` to each row of `[..., R, M]`, as `[..., P, R]`. The batches broadcast.
pub fn cdist(x1: &Tensor, x2: &Tensor, options: CdistOptions) -> Result<Tensor> {
    let CdistOptions { p, use_matmul } = options;
    named("cdist", || {
        let (a, b) = (x1.shape(), x2.shape());
        let fits = a.len() >= 2 && b.len() >= 2 && a.last() == b.last();
        ensure!(fits, Shape, "it takes matrices with equally long rows, not shapes {a} and {b}");
        ensure!(p >= 0.0, Argument, "p cannot be negative, as {p} is");
        require_float(x1.dtype()).and(require_float(x2.dtype()))?;
        let (rows, others) = (x1.size(-2)?, x2.size(-2)?);
        widened(&x1.autocast_float32()?, &x2.autocast_float32()?, |x1, x2| {
            if p == 2.0 && use_matmul.unwrap_or(rows.max(others) > 25) {
                return euclidean_by_product(x1, x2);
            }
            // Points without coordinates coincide under any norm, and a sum is defined for them.
            let p = if x1.size(-1)? == 0 { 1.0 } else { p };
            call(&Distances { p }, &[x1, x2])
        })
    })
}

fn use_matmul(compute_mode: &str) -> Result<Option<bool>> {
    let modes = ["use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"];
    match modes.iter().position(|&mode| mode == compute_mode) {
        Some(position) => Ok([None, Some(true), Some(false)][position]),
        None => bail!(Argument, "compute_mode is one of {modes:?}, not {compute_mode:?}"),
    }
}

family! {
    ops: [Distances = "cdist"];

    /// Divides the vectors along `dim` by their `p`-norm, or by `eps` if that is greater.
    /// >>> F.normalize(torch.tensor([[3.0, 4.0]]))
    [F] fn normalize(input: Tensor, p: f64 = 2.0, dim: Ints = 1, eps: f64 = 1e-12) => normalize(&input, p, dim, eps);
    /// The cosine of the angle between the vectors along `dim`.
    /// >>> F.cosine_similarity(torch.tensor([[3.0, 4.0]]), torch.tensor([[1.0, 0.0]]))
    [torch, F] fn cosine_similarity(x1: Tensor, x2: Tensor, dim: i64 = 1, eps: f64 = 1e-8)
        => cosine_similarity(&x1, &x2, dim, eps);
    /// The distance between the vectors along the last dimension.
    /// >>> F.pairwise_distance(torch.tensor([[3.0, 4.0]]), torch.zeros(1, 2))
    [torch, F] fn pairwise_distance(x1: Tensor, x2: Tensor, p: f64 = 2.0, eps: f64 = 1e-6, keepdim: bool = false)
        => pairwise_distance(&x1, &x2, PairwiseDistanceOptions { p, eps, keepdim });
    /// The distance from each row of `x1` to each row of `x2`.
    /// >>> torch.cdist(torch.tensor([[3.0, 4.0]]), torch.tensor([[0.0, 0.0], [3.0, 3.0]]))
    [torch] fn cdist(x1: Tensor, x2: Tensor, p: f64 = 2.0, compute_mode: String = "use_mm_for_euclid_dist_if_necessary")
        => cdist(&x1, &x2, CdistOptions { p, use_matmul: use_matmul(&compute_mode)? });
}
