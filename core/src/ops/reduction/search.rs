//! Looking elements up among others.

use super::counting::require_vector;
use crate::base::{DType, Result, bail, ensure, named};
use crate::dispatch::{Inferred, Op, Output, Tensors, call, decomposed};
use crate::ops::operand::Operand;
use crate::ops::pointwise::select::choose;
use crate::ops::zeros;
use crate::signature::family;
use crate::tensor::{Tensor, TensorData};

/// Where each element of input 1 would go in input 0, which has its dtype and is sorted along the last dimension.
///
/// Input 0 is one vector for all, or has a row for each row of input 1.
#[derive(Clone)]
pub struct SearchSorted {
    /// Whether an element goes after its equals.
    pub right: bool,
}

impl Op for SearchSorted {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (sorted, values) = (inputs[0].shape(), inputs[1].shape());
        let fits = match sorted.split_last() {
            Some((_, rows)) => rows.is_empty() || values.split_last().is_some_and(|(_, own)| own == rows),
            None => false,
        };
        ensure!(fits, Shape, "the sequence must be a vector or have the rows of shape {values}, not be {sorted}");
        Ok(Output::new(values.clone(), DType::Int64).into())
    }

    /// A binary search on every element at once.
    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (sorted, length) = (inputs[0], inputs[0].size(-1)?);
        let values = if sorted.dim() == 1 { inputs[1].ravel()? } else { inputs[1].clone() };
        let mut low = zeros(values.shape(), values.options().dtype(DType::Int64))?;
        let mut high = low.full_like(length)?;
        for _ in 0..usize::BITS - length.leading_zeros() {
            let middle = low.add(&high)?.floor_divide(2)?;
            let probe = sorted.gather(-1, &middle.clamp_max(length - 1)?)?;
            let goes_before = (if self.right { probe.gt(&values) } else { probe.ge(&values) }? | low.eq(&high))?;
            low = choose(&goes_before, &low, middle.add(1)?)?;
            high = choose(&goes_before, middle, high)?;
        }
        decomposed(low.reshape(inputs[1].shape())?)
    }
}

/// Both as tensors of their common dtype, without history.
fn promoted(left: &Operand<'_>, right: &Operand<'_>) -> Result<[Tensor; 2]> {
    Ok(crate::ops::composite::promoted(left, right)?.map(|operand| operand.detach()))
}

fn is_in(elements: &Operand<'_>, candidates: &Operand<'_>) -> Result<Tensor> {
    named("isin", || {
        let [elements, candidates] = promoted(elements, candidates)?;
        let Some(last) = candidates.numel().checked_sub(1) else { return elements.bool()?.zeros_like() };
        // A NaN equals nothing and would mislead the search, so it gives way to a copy of the smallest candidate.
        let (sorted, _) = candidates.ravel()?.sort(0, false)?;
        let (sorted, _) = choose(&sorted.isnan()?, sorted.select(0, 0)?, &sorted)?.sort(0, false)?;
        let nearest = sorted.searchsorted(&elements, false)?.clamp_max(last)?;
        sorted.take(&nearest)?.eq(elements)
    })
}

impl Tensor {
    /// Where each of `values` would go in this tensor, which is sorted along its last dimension.
    ///
    /// With `right`, a value goes after its equals. This is one vector, or has a row for each row of `values`.
    pub fn searchsorted<'a>(&self, values: impl Into<Operand<'a>>, right: bool) -> Result<Self> {
        named("searchsorted", || call(&SearchSorted { right }, &promoted(&self.into(), &values.into())?.each_ref()))
    }

    /// Whether each element is among `candidates`.
    pub fn isin<'a>(&self, candidates: impl Into<Operand<'a>>) -> Result<Self> {
        is_in(&self.into(), &candidates.into())
    }
}

fn goes_right(right: bool, side: Option<&str>) -> Result<bool> {
    match side {
        None => Ok(right),
        Some("right") => Ok(true),
        Some("left") if right => bail!(Argument, "side=\"left\" contradicts right=True"),
        Some("left") => Ok(false),
        Some(other) => bail!(Argument, "side is \"left\" or \"right\", not {other:?}"),
    }
}

fn sorted_by(sequence: Tensor, sorter: Option<Tensor>) -> Result<Tensor> {
    let Some(sorter) = sorter else { return Ok(sequence) };
    let (shape, own) = (sequence.shape(), sorter.shape());
    ensure!(own == shape, Shape, "the sorter must have the sequence's shape {shape}, not {own}");
    sequence.gather(-1, &sorter)
}

fn narrowed(positions: Tensor, out_int32: bool) -> Result<Tensor> {
    if out_int32 { positions.int() } else { Ok(positions) }
}

family! {
    ops: [SearchSorted = "searchsorted"];

    /// Where each of `input` would go in a sequence that is sorted, or that the positions in `sorter` sort.
    /// >>> torch.searchsorted(torch.tensor([1, 3, 5]), torch.tensor([3, 4]), side="right")
    [torch] fn searchsorted(
        sorted_sequence: Tensor, input: Operand;
        out_int32: bool = false, right: bool = false, side: Option<String> = None, sorter: Option<Tensor> = None
    ) => {
        let right = goes_right(right, side.as_deref())?;
        narrowed(sorted_by(sorted_sequence, sorter)?.searchsorted(input, right)?, out_int32)
    };
    /// The bucket of each element, given a sorted vector of the boundaries between buckets.
    /// >>> torch.bucketize(torch.tensor([0.2, 0.9]), torch.tensor([0.5]))
    [torch] fn bucketize(input: Operand, boundaries: Tensor; out_int32: bool = false, right: bool = false)
        => narrowed(require_vector(&boundaries, "the boundaries")?.searchsorted(input, right)?, out_int32);
    /// Whether each of `elements` is among `test_elements`, or with `invert` is not.
    /// >>> torch.isin(torch.arange(4), torch.tensor([1, 3]))
    [torch] fn isin(elements: Operand, test_elements: Operand; assume_unique: bool = false, invert: bool = false) => {
        let _ = assume_unique;
        is_in(&elements, &test_elements)?.ne(invert)
    };
}
