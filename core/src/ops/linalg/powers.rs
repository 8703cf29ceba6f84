//! Chains of products: powers and exponentials of matrices, and the cheapest order to multiply several.

use std::borrow::Borrow;

use super::dots::{as_vectors, dots};
use super::matrices::{precisely, square};
use super::systems::inv;
use crate::base::{Result, ensure, named};
use crate::ops::choose;
use crate::ops::composite::has_values;
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::Tensor;

/// The product of `n` copies of each matrix, or of its inverse if `n` is negative.
pub fn matrix_power(a: &Tensor, n: i64) -> Result<Tensor> {
    named("matrix_power", || {
        square(&a.shape())?;
        if n == 0 {
            // It stays in the graph, with a gradient of zero.
            return a.copy()?.copy_(&a.identities()?);
        }
        let (base, count) = (if n < 0 { inv(a)? } else { a.copy()? }, n.unsigned_abs());
        (0..count.ilog2()).rev().try_fold(base.clone(), |power, bit| {
            let squared = power.matmul(&power)?;
            if count >> bit & 1 == 1 { squared.matmul(&base) } else { Ok(squared) }
        })
    })
}

/// The first 20 terms of the exponential's series, which is all that float64 can tell at a norm up to 1.
fn exponential_series(a: &Tensor) -> Result<Tensor> {
    let second = a.matmul(a)?;
    let (fourth, powers) = (second.matmul(&second)?, [a.identities()?, a.clone(), second.clone(), second.matmul(a)?]);
    let mut sum = a.zeros_like()?;
    for term in (0..20).rev() {
        sum = sum.add_scaled(&powers[term % 4], (1..=term).map(|factor| factor as f64).product::<f64>().recip())?;
        if term % 4 == 0 && term > 0 {
            sum = sum.matmul(&fourth)?;
        }
    }
    Ok(sum)
}

/// The exponential of each matrix. It reads their norms, and so waits for a card.
pub fn matrix_exp(a: &Tensor) -> Result<Tensor> {
    precisely("matrix_exp", &[a], &|a| {
        let a = &a[0];
        if square(&a.shape())?.1 < 2 || a.numel() == 0 {
            return a.exp();
        }
        // Each matrix is halved until its norm is at most 1, and its result is squared as often.
        let norms = a.detach().matrix_norm(1.0, [-2, -1], true)?;
        let halvings = choose(&norms.isfinite()?, norms.log2()?.ceil()?.clamp_min(0)?, 0)?;
        let scale = choose(&norms.isfinite()?, halvings.neg()?.exp2()?, f64::NAN)?;
        let most = if has_values(a) { halvings.max()?.item::<f64>()? as usize } else { 0 };
        (0..most).try_fold(exponential_series(&a.mul(scale)?)?, |power, done| {
            choose(&halvings.gt(done)?, power.matmul(&power)?, &power)
        })
    })
}

/// For each run of matrices, the last of its left half in the order that takes the fewest multiplications.
fn cheapest_splits(sides: &[usize]) -> Vec<Vec<usize>> {
    let count = sides.len() - 1;
    let (mut costs, mut splits) = (vec![vec![0.0; count]; count], vec![vec![0; count]; count]);
    for (first, last) in (1..count).flat_map(|more| (0..count - more).map(move |first| (first, first + more))) {
        costs[first][last] = f64::INFINITY;
        for split in first..last {
            let own = sides[first] as f64 * sides[split + 1] as f64 * sides[last + 1] as f64;
            let cost = costs[first][split] + costs[split + 1][last] + own;
            if cost < costs[first][last] {
                (costs[first][last], splits[first][last]) = (cost, split);
            }
        }
    }
    splits
}

fn product_of_run(matrices: &[Tensor], splits: &[Vec<usize>], first: usize, last: usize) -> Result<Tensor> {
    if first == last {
        return Ok(matrices[first].clone());
    }
    let split = splits[first][last];
    product_of_run(matrices, splits, first, split)?.mm(&product_of_run(matrices, splits, split + 1, last)?)
}

/// The product of two or more matrices, in the cheapest order. The first and the last may be vectors.
pub fn multi_dot(tensors: &[impl Borrow<Tensor>]) -> Result<Tensor> {
    let mut matrices: Vec<Tensor> = tensors.iter().map(|tensor| tensor.borrow().clone()).collect();
    named("multi_dot", || {
        ensure!(matrices.len() >= 2, Argument, "it needs at least two tensors, not {}", matrices.len());
        let (last, mut added) = (matrices.len() - 1, Vec::new());
        for (position, dim) in [(0, 0), (last, 1)] {
            if matrices[position].dim() == 1 {
                matrices[position] = matrices[position].unsqueeze(dim)?;
                added.push(dim);
            }
        }
        let mut sides = vec![matrices[0].shape().first().copied().unwrap_or(0)];
        for (position, shape) in matrices.iter().map(Tensor::shape).enumerate() {
            let rows = sides[position];
            ensure!(
                shape.len() == 2 && shape[0] == rows,
                Shape,
                "tensor {position} is {shape}, not a matrix of {rows} rows"
            );
            sides.push(shape[1]);
        }
        let product = product_of_run(&matrices, &cheapest_splits(&sides), 0, last)?;
        added.iter().rev().try_fold(product, |product, &dim| product.squeeze_dim(dim))
    })
}

fn vecdot(x: &Tensor, y: &Tensor, dim: i64) -> Result<Tensor> {
    let (x, y) = (x.autocast_lower()?, y.autocast_lower()?);
    require_float(x.dtype())?;
    ensure!(x.dtype() == y.dtype(), DType, "the operands are {} and {}; convert one with to()", x.dtype(), y.dtype());
    let [left, right] = as_vectors(&x.to_wide()?, &y.to_wide()?, dim)?;
    dots(&left, &right, dim)?.to_dtype(x.dtype())
}

family! {
    /// The product of `n` copies of each matrix, or of its inverse if `n` is negative.
    /// >>> torch.linalg.matrix_power(torch.tensor([[1, 1], [1, 0]]), 10)
    [linalg, torch, Tensor] fn matrix_power(input: Tensor, n: i64) => matrix_power(&input, n);
    /// The exponential of each matrix.
    /// >>> torch.linalg.matrix_exp(torch.tensor([[0.0, 1.0], [0.0, 0.0]]))
    [linalg, torch, Tensor] fn matrix_exp(input: Tensor) => matrix_exp(&input);
    /// The product of a list of matrices, in the cheapest order. The first and the last may be vectors.
    /// >>> torch.linalg.multi_dot([torch.ones(2), torch.ones(2, 3), torch.ones(3, 4)])
    [linalg] fn multi_dot(tensors: Vec<Tensor>) => multi_dot(&tensors);
    /// The sums of products along `dim`.
    /// >>> torch.linalg.vecdot(torch.ones(2, 3), torch.ones(3))
    [linalg] fn vecdot(x: Tensor, y: Tensor; dim: i64 = -1) => named("vecdot", || vecdot(&x, &y, dim));
    /// `torch.matmul`.
    /// >>> torch.linalg.matmul(torch.ones(2, 3), torch.ones(3))
    [linalg] fn matmul(input: Tensor, other: Tensor) => input.matmul(&other);
    /// A view of a diagonal, by default of the last two dimensions.
    /// >>> torch.linalg.diagonal(torch.arange(8).view(2, 2, 2))
    [linalg] fn diagonal(A: Tensor; offset: i64 = 0, dim1: i64 = -2, dim2: i64 = -1)
        => A.diagonal(offset, dim1, dim2);
}
