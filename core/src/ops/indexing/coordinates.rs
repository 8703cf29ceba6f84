//! Lists of coordinates: those of a triangle, of flat positions, and of the ways to choose elements.

use crate::base::{DType, Device, Ints, Result, ensure, named};
use crate::ops::operand::Domain;
use crate::ops::{GridIndexing, arange, cat, meshgrid, stack, zeros};
use crate::signature::{Many, family};
use crate::tensor::Tensor;

/// Keeps the sums of lengths within int64.
const LONGEST: usize = i32::MAX as usize;

/// Every number of the ranges from `starts` to `stops`, which are on the CPU, after the position of its range.
fn numbers_in(starts: &Tensor, stops: &Tensor) -> Result<[Tensor; 2]> {
    let lengths = stops.sub(starts)?;
    let (ends, all) = (lengths.cumsum(0)?, arange(0, lengths.sum()?.item::<i64>()?, 1, ())?);
    let ranges = ends.searchsorted(&all, true)?;
    let numbers = all.add(stops.sub(ends)?.index_select(0, &ranges)?)?;
    Ok([ranges, numbers])
}

fn triangle(
    upper: bool,
    [rows, columns]: [usize; 2],
    offset: i64,
    dtype: DType,
    device: Option<Device>,
) -> Result<Tensor> {
    ensure!(rows.max(columns) <= LONGEST, Argument, "a matrix of {rows} rows and {columns} columns is too large");
    let offset = offset.clamp(-(rows as i64), columns as i64) + i64::from(!upper);
    let edge = arange(0, rows, 1, ())?.add(offset)?.clamp(0, columns)?;
    let pairs =
        if upper { numbers_in(&edge, &edge.full_like(columns)?) } else { numbers_in(&edge.zeros_like()?, &edge) };
    stack(&pairs?, 0)?.to_dtype(dtype)?.to_device(device.unwrap_or_default())
}

/// The row and the column of each element above the diagonal of a square matrix.
pub(crate) fn pairs_among(count: usize, device: Device) -> Result<Tensor> {
    triangle(true, [count; 2], 1, DType::Int64, Some(device))
}

fn combinations(input: &Tensor, count: usize, with_replacement: bool) -> Result<Tensor> {
    ensure!(input.dim() == 1, Shape, "the input must be a vector, not of shape {}", input.shape());
    let (length, gap) = (input.numel(), usize::from(!with_replacement));
    if count == 0 {
        return input.new_zeros(0);
    }
    let mut chosen = zeros([0, count], DType::Int64)?;
    if length > gap * (count - 1) {
        ensure!(count.max(length) <= LONGEST, Argument, "there are too many ways to choose {count} of {length}");
        let mut starts = zeros(1, DType::Int64)?;
        chosen = zeros([1, 0], DType::Int64)?;
        for left in (0..count).rev() {
            let [earlier, next] = numbers_in(&starts, &starts.full_like(length - gap * left)?)?;
            chosen = cat(&[chosen.index_select(0, &earlier)?, next.unsqueeze(1)?], 1)?;
            starts = next.add(gap)?;
        }
    }
    input.index_select(0, &chosen.ravel()?.to_device(input.device())?)?.reshape(chosen.shape())
}

fn cartesian_prod(vectors: &[Tensor]) -> Result<Tensor> {
    ensure!(vectors.iter().all(|vector| vector.dim() == 1), Shape, "each tensor must be a vector");
    match vectors {
        [only] => Ok(only.clone()),
        _ => stack(&meshgrid(vectors, GridIndexing::Ij)?, -1)?.flatten(0, -2),
    }
}

fn unravel_index(indices: &Tensor, shape: &Ints) -> Result<Vec<Tensor>> {
    Domain::Bits.resolve(Domain::Numbers.resolve(indices.dtype())?)?;
    ensure!(shape.iter().all(|&size| size >= 0), Argument, "the shape {:?} has a negative size", &shape[..]);
    let (mut rest, mut coordinates) = (indices.long()?, Vec::new());
    for &size in shape.iter().rev() {
        ensure!(size > 0 || rest.numel() == 0, Index, "an empty shape has no positions");
        coordinates.insert(0, rest.remainder(size.max(1))?);
        rest = rest.floor_divide(size.max(1))?;
    }
    Ok(coordinates)
}

family! {
    /// The rows and the columns of the elements that `tril` keeps of a matrix of this size.
    /// >>> torch.tril_indices(3, 3, -1)
    [torch] fn tril_indices(
        row: usize, col: usize, offset: i64 = 0; dtype: DType = DType::Int64, device: Option<Device> = None
    ) => named("tril_indices", || triangle(false, [row, col], offset, dtype, device));
    /// The rows and the columns of the elements that `triu` keeps of a matrix of this size.
    /// >>> torch.triu_indices(3, 3, 1)
    [torch] fn triu_indices(
        row: usize, col: usize, offset: i64 = 0; dtype: DType = DType::Int64, device: Option<Device> = None
    ) => named("triu_indices", || triangle(true, [row, col], offset, dtype, device));
    /// Each way to choose `r` elements of a vector, one in each row.
    /// >>> torch.combinations(torch.tensor([1, 2, 3]))
    [torch] fn combinations(input: Tensor, r: usize = 2, with_replacement: bool = false)
        => named("combinations", || combinations(&input, r, with_replacement));
    /// Each way to take one element from every vector, one in each row.
    /// >>> torch.cartesian_prod(torch.tensor([1, 2]), torch.tensor([3, 4]))
    [torch] fn cartesian_prod(tensors: Many<Vec<Tensor>>) => named("cartesian_prod", || cartesian_prod(&tensors.0));
    /// The coordinates of flat positions in a tensor of `shape`, one tensor per dimension.
    /// >>> torch.unravel_index(torch.tensor([4]), (2, 3))
    [torch] fn unravel_index(indices: Tensor, shape: Ints) => named("unravel_index", || unravel_index(&indices, &shape));
    /// The coordinates of the elements that are not zero, one row each.
    /// >>> torch.tensor([[0, 3], [4, 0]]).argwhere()
    [torch, Tensor] fn argwhere(input: Tensor) => named("argwhere", || input.nonzero());
}
