//! Sums, means and maxima of groups of a table's rows.

use super::embedding::{LookupOptions, embedding, padding_row, refuse_sparse};
use super::gather::Combine;
use super::index::as_positions;
use crate::base::{Result, bail, ensure, named};
use crate::ops::composite::has_values;
use crate::ops::operand::require_float;
use crate::ops::{arange, choose};
use crate::signature::family;
use crate::tensor::Tensor;

/// The least number of rows that are looked up at once.
const CHUNK: usize = 4096;

/// How rows are looked up and combined.
pub(crate) struct Bagging {
    pub(crate) lookup: LookupOptions,
    pub(crate) mode: String,
    pub(crate) include_last_offset: bool,
}

impl Bagging {
    pub(crate) fn check(&self) -> Result<()> {
        let mode = self.mode.as_str();
        ensure!(["sum", "mean", "max"].contains(&mode), Argument, "mode is \"sum\", \"mean\" or \"max\", not {mode:?}");
        ensure!(mode != "max" || !self.lookup.scale_grad_by_freq, Argument, "mode \"max\" has no scale_grad_by_freq");
        Ok(())
    }

    /// The number of bags, and each entry's bag, which is that number for an entry that is in none.
    fn bags(&self, input: &Tensor, offsets: Option<Tensor>) -> Result<(usize, Tensor)> {
        let entries = arange(0, input.numel(), 1, input.options())?;
        match (&input.shape()[..], offsets) {
            (&[count, length], None) => Ok((count, entries.floor_divide(length.max(1))?)),
            (&[length], Some(offsets)) if offsets.dim() == 1 => {
                let offsets = as_positions(&offsets)?;
                let starts: Vec<i64> = if has_values(&offsets) { offsets.to_vec()? } else { Vec::new() };
                let ordered = starts.first().is_none_or(|&first| first == 0) && starts.is_sorted();
                let within = starts.last().is_none_or(|&last| last <= length as i64);
                ensure!(ordered && within, Argument, "the offsets must start at 0, and rise to at most {length}");
                let Some(count) = offsets.numel().checked_sub(usize::from(self.include_last_offset)) else {
                    bail!(Argument, "include_last_offset needs at least one offset");
                };
                Ok((count, offsets.searchsorted(entries, true)?.sub(1)?.clamp_min(0)?))
            }
            _ => bail!(Shape, "it needs a matrix and no offsets, or a vector and a vector of offsets"),
        }
    }

    fn reduce(
        &self,
        input: &Tensor,
        table: &Tensor,
        offsets: Option<Tensor>,
        weights: Option<Tensor>,
    ) -> Result<Tensor> {
        self.check()?;
        ensure!(table.dim() == 2, Shape, "the weight must be a matrix, not of shape {}", table.shape());
        require_float(table.dtype())?;
        if let Some(weights) = &weights {
            ensure!(self.mode == "sum", Argument, "per_sample_weights need the mode \"sum\"");
            ensure!(weights.shape() == input.shape(), Shape, "per_sample_weights must have the input's shape");
            ensure!(weights.dtype() == table.dtype(), DType, "per_sample_weights must be {}", table.dtype());
        }
        let (input, [height, width]) = (as_positions(input)?, [table.size(0)?, table.size(1)?]);
        let ((count, mut bags), entries) = (self.bags(&input, offsets)?, input.ravel()?);
        if let Some(row) = self.lookup.padding_idx {
            bags = bags.masked_fill(&entries.eq(padding_row(row, height)?)?, count)?;
        }
        let sizes = bags.new_zeros(count + 1)?.index_add_(0, &bags, &bags.ones_like()?)?.unsqueeze(1)?;
        let (length, wide) = (entries.numel(), table.dtype().widened());
        // The rows of one chunk are never more than the table or the result has. Frequencies need all at once.
        let step = CHUNK.max(height).max(if self.lookup.scale_grad_by_freq { length } else { count });
        let chunks = || (0..length.max(1)).step_by(step).map(|start| (start as i64, step.min(length - start)));
        let part = |all: &Tensor, (start, size): (i64, usize)| all.narrow(0, start, size);
        let rows =
            |table: &Tensor, chunk| embedding(&part(&entries, chunk)?, table, self.lookup.clone())?.to_dtype(wide);
        let mut result = table.new_zeros([count + 1, width])?.to_dtype(wide)?;
        if self.mode == "max" && length > 0 {
            // The first row that holds a maximum gets its gradient. A NaN is the maximum of its bag.
            let (fixed, peaks) = (table.detach(), result.full_like(f64::NEG_INFINITY)?);
            let first = bags.new_full(peaks.shape(), length - 1)?;
            let spread = |all: &Tensor, chunk: (i64, usize)| part(all, chunk)?.unsqueeze(1)?.expand([chunk.1, width]);
            for chunk in chunks() {
                peaks.scatter_with(0, &spread(&bags, chunk)?, rows(&fixed, chunk)?.into(), Combine::Maximum)?;
            }
            let order = arange(0, length, 1, bags.options())?;
            for chunk in chunks() {
                let (rows, bags) = (rows(&fixed, chunk)?, spread(&bags, chunk)?);
                let wins = (rows.eq(peaks.gather(0, &bags)?)? | rows.isnan())?;
                first.scatter_with(
                    0,
                    &bags,
                    choose(&wins, spread(&order, chunk)?, length)?.into(),
                    Combine::Minimum,
                )?;
            }
            result = choose(&sizes.gt(0)?, table.gather(0, &entries.take(&first)?)?, 0)?;
        } else {
            for chunk in chunks() {
                let mut rows = rows(table, chunk)?;
                if let Some(weights) = &weights {
                    rows = rows.mul(part(&weights.ravel()?, chunk)?.unsqueeze(1)?)?;
                }
                result = result.index_add_(0, &part(&bags, chunk)?, &rows)?;
            }
        }
        if self.mode == "mean" {
            result = result.div(sizes.clamp_min(1)?)?;
        }
        result.narrow(0, 0, count)?.to_dtype(table.dtype())?.copy()
    }

    pub(crate) fn apply(
        &self,
        input: &Tensor,
        table: &Tensor,
        offsets: Option<Tensor>,
        weights: Option<Tensor>,
    ) -> Result<Tensor> {
        // PyTorch still takes the two in the order of its first versions.
        let is_swapped = input.dtype().is_floating_point() && !table.dtype().is_floating_point();
        let (input, table) = if is_swapped { (table, input) } else { (input, table) };
        named("embedding_bag", || self.reduce(input, table, offsets, weights))
    }
}

family! {
    /// The "sum", "mean" or "max" of the rows of `weight` in each bag: a row of `input`, or the part of a vector
    /// that starts at one of `offsets`. An empty bag gives zeros.
    /// >>> F.embedding_bag(torch.tensor([0, 2, 1]), torch.eye(3), torch.tensor([0, 2]))
    [F] fn embedding_bag(
        input: Tensor, weight: Tensor, offsets: Option<Tensor> = None, max_norm: Option<f64> = None,
        norm_type: f64 = 2.0, scale_grad_by_freq: bool = false, mode: String = "mean", sparse: bool = false,
        per_sample_weights: Option<Tensor> = None, include_last_offset: bool = false, padding_idx: Option<i64> = None,
    ) => {
        refuse_sparse(sparse)?;
        let lookup = LookupOptions { padding_idx, max_norm, norm_type, scale_grad_by_freq };
        Bagging { lookup, mode, include_last_offset }.apply(&input, &weight, offsets, per_sample_weights)
    };
}
