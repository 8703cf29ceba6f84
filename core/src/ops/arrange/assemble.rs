//! Tensors that are put together from others: blocks on a diagonal, and copies with one part replaced.

use super::join::cat;
use super::pad::{PadMode, pad};
use crate::base::{Result, ensure, named};
use crate::ops::zeros;
use crate::signature::{Many, family};
use crate::tensor::Tensor;
use crate::value::Slice;

fn block_diag(blocks: &[Tensor]) -> Result<Tensor> {
    if blocks.is_empty() {
        return zeros([1, 0], ());
    }
    ensure!(blocks.iter().all(|block| block.dim() <= 2), Shape, "a block can have at most two dimensions");
    let blocks = blocks.iter().map(Tensor::atleast_2d).collect::<Result<Vec<_>>>()?;
    let total = blocks.iter().fold(0_usize, |total, block| total.saturating_add(block.shape()[1]));
    let (mut bands, mut before) = (Vec::new(), 0_usize);
    for block in &blocks {
        let end = before.saturating_add(block.size(1)?);
        bands.push(pad(block, [before, total - end], PadMode::Constant(0.into()))?);
        before = end;
    }
    cat(&bands, 0)
}

/// A copy of `input` with `source` in the view that `part` makes.
fn with_part(input: &Tensor, source: &Tensor, part: &dyn Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let result = input.copy()?;
    let part = part(&result)?;
    ensure!(part.shape() == source.shape(), Shape, "src must have shape {}, not {}", part.shape(), source.shape());
    part.copy_(source).map(|_| result)
}

family! {
    /// A matrix with the given ones along its diagonal, and zeros elsewhere. A vector counts as one row.
    /// >>> torch.block_diag(torch.ones(2, 2), torch.tensor([5.0]))
    [torch] fn block_diag(tensors: Many<Vec<Tensor>>) => named("block_diag", || block_diag(&tensors.0));
    /// A square matrix with all the elements on one diagonal.
    /// >>> torch.tensor([[1, 2]]).diagflat(1)
    [torch, Tensor] fn diagflat(input: Tensor, offset: i64 = 0) => named("diagflat", || input.ravel()?.diag(offset));
    /// A copy with `src` where `diagonal` would read.
    /// >>> torch.zeros(2, 2).diagonal_scatter(torch.ones(2))
    [torch, Tensor] fn diagonal_scatter(input: Tensor, src: Tensor, offset: i64 = 0, dim1: i64 = 0, dim2: i64 = 1)
        => named("diagonal_scatter", || with_part(&input, &src, &|all| all.diagonal(offset, dim1, dim2)));
    /// A copy with `src` where `select` would read.
    /// >>> torch.zeros(2, 2).select_scatter(torch.ones(2), 0, 1)
    [torch, Tensor] fn select_scatter(input: Tensor, src: Tensor, dim: i64, index: i64)
        => named("select_scatter", || with_part(&input, &src, &|all| all.select(dim, index)));
    /// A copy with `src` at the positions `start:end:step` along `dim`.
    /// >>> torch.zeros(4).slice_scatter(torch.ones(2), step=2)
    [torch, Tensor] fn slice_scatter(
        input: Tensor, src: Tensor, dim: i64 = 0, start: Option<i64> = None, end: Option<i64> = None, step: i64 = 1,
    ) => named("slice_scatter", || {
        with_part(&input, &src, &|all| all.slice(dim, Slice { start, stop: end, step: Some(step) }))
    });
}
