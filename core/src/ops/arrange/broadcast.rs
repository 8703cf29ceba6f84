//! Views that add dimensions and repeat elements along them.

use std::borrow::Borrow;

use super::join::each;
use crate::base::{Ints, Result, Shape, bail, ensure, named};
use crate::signature::{Many, family};
use crate::tensor::Tensor;
use crate::value::Value;

/// Views of the tensors, each expanded to the shape that they all broadcast to.
pub fn broadcast_tensors(tensors: &[impl Borrow<Tensor>]) -> Result<Vec<Tensor>> {
    named("broadcast_tensors", || {
        let shape = tensors.iter().try_fold(Shape::default(), |shape, next| shape.broadcast(&next.borrow().shape()))?;
        each(tensors, |tensor| tensor.expand(&shape))
    })
}

/// Which dimension of a [`meshgrid`] each vector runs along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GridIndexing {
    /// The dimension of its own position, as the indices of a matrix do.
    #[default]
    Ij,
    /// The first two are swapped, as the coordinates of an image are.
    Xy,
}

/// One view per vector, with its values at each point of the grid that the vectors span.
pub fn meshgrid(vectors: &[impl Borrow<Tensor>], indexing: GridIndexing) -> Result<Vec<Tensor>> {
    named("meshgrid", || {
        let Some(first) = vectors.first().map(Borrow::<Tensor>::borrow) else {
            bail!(Argument, "it needs at least one tensor");
        };
        let swaps = indexing == GridIndexing::Xy && vectors.len() > 1;
        let dim_of = |position: usize| if swaps && position < 2 { 1 - position } else { position };
        let grid: Shape = (0..vectors.len()).map(|dim| vectors[dim_of(dim)].borrow().numel()).collect();
        let spread = |(position, vector): (usize, &Tensor)| {
            ensure!(vector.dim() <= 1, Shape, "it takes vectors, not shape {}", vector.shape());
            let (dtype, device) = (first.dtype(), first.device());
            ensure!(vector.dtype() == dtype, DType, "the dtypes must be equal, not {dtype} and {}", vector.dtype());
            ensure!(vector.device().mixes_with(device), Device, "vectors are on {device} and {}", vector.device());
            let line: Ints = (0..grid.len()).map(|dim| if dim == dim_of(position) { grid[dim] } else { 1 }).collect();
            vector.view(line)?.expand(&grid)
        };
        vectors.iter().map(Borrow::borrow).enumerate().map(spread).collect()
    })
}

fn grid_indexing(name: Option<&str>) -> Result<GridIndexing> {
    match name {
        None | Some("ij") => Ok(GridIndexing::Ij),
        Some("xy") => Ok(GridIndexing::Xy),
        Some(other) => bail!(Argument, "indexing is \"ij\" or \"xy\", not {other:?}"),
    }
}

impl Tensor {
    /// This tensor, or a vector of its one element if it has no dimension.
    pub fn atleast_1d(&self) -> Result<Self> {
        if self.dim() == 0 { self.unsqueeze(0) } else { Ok(self.clone()) }
    }

    /// This tensor, or a matrix of one row if it has fewer than two dimensions.
    pub fn atleast_2d(&self) -> Result<Self> {
        if self.dim() < 2 { self.atleast_1d()?.unsqueeze(0) } else { Ok(self.clone()) }
    }

    /// This tensor, or [`Tensor::atleast_2d`] with a last dimension of size 1 if it has fewer than three.
    pub fn atleast_3d(&self) -> Result<Self> {
        if self.dim() < 3 { self.atleast_2d()?.unsqueeze(2) } else { Ok(self.clone()) }
    }
}

/// One result for one tensor, and a tuple for any other number.
fn one_or_each(tensors: &[Tensor], change: fn(&Tensor) -> Result<Tensor>) -> Result<Value> {
    if let [only] = tensors { change(only).map(Value::from) } else { each(tensors, change).map(Value::tuple) }
}

family! {
    /// `expand`, with the size as one list.
    /// >>> torch.broadcast_to(torch.arange(3), (2, 3))
    [torch, Tensor] fn broadcast_to(input: Tensor, size: Many<Ints>) => input.expand(size.0);
    /// Views of the tensors, each expanded to the shape that they all broadcast to.
    /// >>> torch.broadcast_tensors(torch.ones(2, 1), torch.arange(3))
    [torch] fn broadcast_tensors(tensors: Many<Vec<Tensor>>) => broadcast_tensors(&tensors.0).map(Value::tuple);
    /// One tensor per vector, with its values at each point of their grid. `indexing` is "ij" or "xy".
    /// >>> torch.meshgrid(torch.arange(2), torch.arange(3), indexing="ij")
    [torch] fn meshgrid(tensors: Many<Vec<Tensor>>; indexing: Option<String> = None)
        => meshgrid(&tensors.0, grid_indexing(indexing.as_deref())?).map(Value::tuple);
    /// Each tensor with at least one dimension.
    /// >>> torch.atleast_1d(torch.tensor(1.0))
    [torch] fn atleast_1d(tensors: Many<Vec<Tensor>>) => one_or_each(&tensors.0, Tensor::atleast_1d);
    /// Each tensor with at least two dimensions. A vector becomes a row.
    /// >>> torch.atleast_2d(torch.ones(3))
    [torch] fn atleast_2d(tensors: Many<Vec<Tensor>>) => one_or_each(&tensors.0, Tensor::atleast_2d);
    /// Each tensor with at least three dimensions. A matrix gets a last one.
    /// >>> torch.atleast_3d(torch.ones(2, 3)).shape
    [torch] fn atleast_3d(tensors: Many<Vec<Tensor>>) => one_or_each(&tensors.0, Tensor::atleast_3d);
}
