//! Batches of sequences of different lengths: padded, or packed so that recurrent layers skip the padding.

use std::borrow::Borrow;

use crate::base::{DType, Device, DeviceType, Result, Scalar, Shape, bail, ensure, named};
use crate::dispatch::ToOptions;
use crate::ops::{cat, target_of};
use crate::signature::{FromValue, family, setting};
use crate::tensor::Tensor;
use crate::value::{Named, Value};

/// Sequences without padding: the first step of each, then the second step of those that have one, and so on.
///
/// [`RNN`](crate::nn::RNN), [`LSTM`](crate::nn::LSTM) and [`GRU`](crate::nn::GRU) take and give it as a [`Value`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackedSequence {
    /// The steps, along the first dimension. Within one step, longer sequences come first.
    pub data: Tensor,
    /// How many sequences reach each step. It is int64, on the CPU.
    pub batch_sizes: Tensor,
    /// The position in the batch of each sequence from the longest on, unless they were given in that order.
    pub sorted_indices: Option<Tensor>,
    /// The inverse of that permutation.
    pub unsorted_indices: Option<Tensor>,
}

const TYPE_NAME: &str = "PackedSequence";

fn positions(positions: impl IntoIterator<Item = usize>, device: Device) -> Result<Tensor> {
    let positions: Vec<i64> = positions.into_iter().map(|position| position as i64).collect();
    Tensor::from_slice(&positions, positions.len())?.to_device(device)
}

fn counts(tensor: &Tensor, name: &str) -> Result<Vec<usize>> {
    ensure!(tensor.dim() == 1, Shape, "`{name}` must be a vector, not {}", tensor.shape());
    let counts: Option<_> = tensor.to_vec::<i64>()?.into_iter().map(|count| usize::try_from(count).ok()).collect();
    counts.map_or_else(|| bail!(Argument, "`{name}` cannot be negative"), Ok)
}

/// For each `n` from 0, how many of the falling `counts` exceed it. It turns lengths into batch sizes, and back.
fn conjugate(counts: &[usize]) -> Vec<usize> {
    (0..counts.first().copied().unwrap_or(0)).map(|n| counts.partition_point(|&count| count > n)).collect()
}

/// The rows of a padded batch of `steps` and `batch`, with its first two dimensions as one.
#[derive(Clone, Copy)]
struct Grid {
    steps: usize,
    batch: usize,
    batch_first: bool,
}

impl Grid {
    fn of(padded: &Tensor, batch_first: bool) -> Result<Self> {
        ensure!(padded.dim() >= 2, Shape, "a padded batch has steps and sequences, and {} has not", padded.shape());
        Ok(Self { steps: padded.size(batch_first.into())?, batch: padded.size((!batch_first).into())?, batch_first })
    }

    fn row(self, step: usize, sequence: usize) -> usize {
        if self.batch_first { sequence * self.steps + step } else { step * self.batch + sequence }
    }

    /// The row of each element of a packed sequence.
    fn packed_rows(self, batch_sizes: &[usize], order: &[usize]) -> impl Iterator<Item = usize> {
        let of_step = move |(step, &size): (usize, &usize)| order[..size].iter().map(move |&at| self.row(step, at));
        batch_sizes.iter().enumerate().flat_map(of_step)
    }

    /// A padded batch that has the elements of `data` in these `rows`.
    fn spread(self, data: &Tensor, rows: &mut dyn Iterator<Item = usize>, padding: Scalar) -> Result<Tensor> {
        let leading = if self.batch_first { [self.batch, self.steps] } else { [self.steps, self.batch] };
        let shape: Shape = leading.into_iter().chain(data.shape().iter().skip(1).copied()).collect();
        let blank = data.new_full(&shape, padding)?.flatten(0, 1)?;
        blank.index_copy(0, &positions(rows, data.device())?, data)?.reshape(shape)
    }
}

impl PackedSequence {
    /// The batch sizes, checked against the data. There is at least one.
    pub(crate) fn step_sizes(&self) -> Result<Vec<usize>> {
        let (sizes, rows) = (counts(&self.batch_sizes, "batch_sizes")?, self.data.size(0)?);
        let falls = sizes.last().is_some_and(|&last| last > 0) && sizes.is_sorted_by(|left, right| left >= right);
        let total = sizes.iter().try_fold(0_usize, |total, &size| total.checked_add(size));
        ensure!(falls && total == Some(rows), Shape, "`batch_sizes` must be above 0, never rise and add up to {rows}");
        for order in [&self.sorted_indices, &self.unsorted_indices].into_iter().flatten() {
            ensure!(order.shape() == [sizes[0]], Shape, "there must be one index for each of {} sequences", sizes[0]);
        }
        Ok(sizes)
    }

    /// The same sequences with the data converted or moved.
    pub fn to(&self, options: impl Into<ToOptions>) -> Result<Self> {
        let data = self.data.to(options)?;
        let moved = |order: &Option<Tensor>| order.as_ref().map(|order| order.to(data.device())).transpose();
        let (sorted_indices, unsorted_indices) = (moved(&self.sorted_indices)?, moved(&self.unsorted_indices)?);
        Ok(Self { data, batch_sizes: self.batch_sizes.clone(), sorted_indices, unsorted_indices })
    }
}

/// Stacks sequences of shapes `[length, ...]`, after filling each up to the longest with `padding`.
pub fn pad_sequence(
    sequences: &[impl Borrow<Tensor>],
    batch_first: bool,
    padding: impl Into<Scalar>,
) -> Result<Tensor> {
    let sequences: Vec<Tensor> = sequences.iter().map(|sequence| sequence.borrow().clone()).collect();
    named("pad_sequence", || padded(&sequences, batch_first, padding.into(), false))
}

fn lengths_of(sequences: &[Tensor]) -> Result<Vec<usize>> {
    sequences.iter().map(|sequence| sequence.size(0)).collect()
}

fn padded(sequences: &[Tensor], batch_first: bool, padding: Scalar, on_the_left: bool) -> Result<Tensor> {
    let lengths = lengths_of(sequences)?;
    let Some(&steps) = lengths.iter().max() else { bail!(Argument, "there are no sequences") };
    let grid = Grid { steps, batch: lengths.len(), batch_first };
    let mut rows = lengths.iter().enumerate().flat_map(|(sequence, &length)| {
        let start = if on_the_left { steps - length } else { 0 };
        (start..start + length).map(move |step| grid.row(step, sequence))
    });
    let alike = sequences.iter().map(|sequence| sequence.to_dtype(sequences[0].dtype()));
    grid.spread(&cat(&alike.collect::<Result<Vec<_>>>()?, 0)?, &mut rows, padding)
}

/// Packs the first `lengths` steps of each sequence of a padded batch. With `enforce_sorted`, lengths must not rise.
///
/// ```
/// use mindtorch::nn::utils::rnn::{pack_padded_sequence, pad_packed_sequence};
///
/// let packed = pack_padded_sequence(&mindtorch::tensor([[1, 0], [2, 3]])?, &[1, 2], true, false)?;
/// assert_eq!(packed.data.to_vec::<i32>()?, [2, 1, 3]);
/// assert_eq!(pad_packed_sequence(&packed, true, -1, None)?.0.to_vec::<i32>()?, [1, -1, 2, 3]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn pack_padded_sequence(
    input: &Tensor,
    lengths: &[usize],
    batch_first: bool,
    enforce_sorted: bool,
) -> Result<PackedSequence> {
    named("pack_padded_sequence", || {
        let (grid @ Grid { steps, batch, .. }, device) = (Grid::of(input, batch_first)?, input.device());
        ensure!(
            batch > 0 && lengths.len() == batch,
            Shape,
            "there are {} lengths for {batch} sequences",
            lengths.len()
        );
        ensure!(
            lengths.iter().all(|length| (1..=steps).contains(length)),
            Argument,
            "lengths must be from 1 to {steps}"
        );
        let mut order: Vec<usize> = (0..batch).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(lengths[at]));
        ensure!(
            !enforce_sorted || order.is_sorted(),
            Argument,
            "the lengths must not rise; or pass enforce_sorted=False"
        );
        let batch_sizes = conjugate(&order.iter().map(|&at| lengths[at]).collect::<Vec<_>>());
        let mut ranks = vec![0; batch];
        order.iter().enumerate().for_each(|(rank, &at)| ranks[at] = rank);
        let kept = |order: Vec<usize>| (!enforce_sorted).then(|| positions(order, device)).transpose();
        let data = input.flatten(0, 1)?.index_select(0, &positions(grid.packed_rows(&batch_sizes, &order), device)?)?;
        let batch_sizes = positions(batch_sizes, Device::CPU)?;
        Ok(PackedSequence { data, batch_sizes, sorted_indices: kept(order)?, unsorted_indices: kept(ranks)? })
    })
}

/// Packs sequences of shapes `[length, ...]`. With `enforce_sorted`, their lengths must not rise.
pub fn pack_sequence(sequences: &[impl Borrow<Tensor>], enforce_sorted: bool) -> Result<PackedSequence> {
    let sequences: Vec<Tensor> = sequences.iter().map(|sequence| sequence.borrow().clone()).collect();
    pack_padded_sequence(&pad_sequence(&sequences, false, 0)?, &lengths_of(&sequences)?, false, enforce_sorted)
}

/// The padded batch in its first order, with `total_length` steps or else as many as needed, and the lengths.
pub fn pad_packed_sequence(
    sequence: &PackedSequence,
    batch_first: bool,
    padding: impl Into<Scalar>,
    total_length: Option<usize>,
) -> Result<(Tensor, Tensor)> {
    named("pad_packed_sequence", || unpacked(sequence, batch_first, padding.into(), total_length))
}

fn unpacked(
    packed: &PackedSequence,
    batch_first: bool,
    padding: Scalar,
    steps: Option<usize>,
) -> Result<(Tensor, Tensor)> {
    let batch_sizes = packed.step_sizes()?;
    let (longest, batch) = (batch_sizes.len(), batch_sizes[0]);
    let grid = Grid { steps: steps.unwrap_or(longest), batch, batch_first };
    ensure!(grid.steps >= longest, Argument, "total_length {} is below the longest length, {longest}", grid.steps);
    let in_turn: Vec<usize> = (0..batch).collect();
    let padded = grid.spread(&packed.data, &mut grid.packed_rows(&batch_sizes, &in_turn), padding)?;
    let lengths = positions(conjugate(&batch_sizes), Device::CPU)?;
    let Some(ranks) = &packed.unsorted_indices else { return Ok((padded, lengths)) };
    // On meta the order is unknown.
    let lengths = if ranks.device().device_type() == DeviceType::Meta { lengths.to(Device::META)? } else { lengths };
    Ok((padded.index_select((!batch_first).into(), ranks)?, lengths.index_select(0, &ranks.to(lengths.device())?)?))
}

fn unpadded(padded: &Tensor, lengths: &[usize], batch_first: bool) -> Result<Vec<Tensor>> {
    let Grid { steps, batch, .. } = Grid::of(padded, batch_first)?;
    ensure!(lengths.len() == batch, Shape, "there are {} lengths for {batch} sequences", lengths.len());
    let sequences = padded.unbind((!batch_first).into())?.into_iter().zip(lengths);
    sequences.map(|(sequence, &length)| sequence.narrow(0, 0, length.min(steps))?.copy()).collect()
}

impl From<PackedSequence> for Value {
    fn from(PackedSequence { data, batch_sizes, sorted_indices, unsorted_indices }: PackedSequence) -> Self {
        let fields = vec![
            ("data", data.into()),
            ("batch_sizes", batch_sizes.into()),
            ("sorted_indices", sorted_indices.into()),
            ("unsorted_indices", unsorted_indices.into()),
        ];
        Named { type_name: TYPE_NAME, fields }.into()
    }
}

impl FromValue for PackedSequence {
    fn expected() -> String {
        "a PackedSequence".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        let Value::Named(Named { type_name: TYPE_NAME, fields }) = value else { return Ok(None) };
        let field = |position: usize| fields.get(position).map(|field| field.1.clone());
        Ok(Some(Self {
            data: setting("data", field(0))?,
            batch_sizes: setting("batch_sizes", field(1))?,
            sorted_indices: setting("sorted_indices", field(2))?,
            unsorted_indices: setting("unsorted_indices", field(3))?,
        }))
    }
}

impl TryFrom<Value> for PackedSequence {
    type Error = crate::Error;

    fn try_from(value: Value) -> Result<Self> {
        setting("the value", Some(value))
    }
}

pub(super) mod rows {
    use super::*;

    /// A list of ints, or a vector.
    fn lengths_in(lengths: Value) -> Result<Vec<usize>> {
        if let Value::Tensor(vector) = &lengths { counts(vector, "lengths") } else { setting("lengths", Some(lengths)) }
    }

    /// A list of tensors, or the rows of one.
    fn sequences_in(sequences: Value) -> Result<Vec<Tensor>> {
        if let Value::Tensor(all) = &sequences { all.unbind(0) } else { setting("sequences", Some(sequences)) }
    }

    fn is_left(side: &str) -> Result<bool> {
        ensure!(matches!(side, "left" | "right"), Argument, "padding_side is \"left\" or \"right\", not {side:?}");
        Ok(side == "left")
    }

    family! {
        /// Stacks sequences of different lengths, after filling each up to the longest.
        /// >>> nn.utils.rnn.pad_sequence([torch.ones(3), torch.ones(1)], batch_first=True)
        ["torch.nn.utils.rnn"] fn pad_sequence(
            sequences: Value, batch_first: bool = false, padding_value: Scalar = 0.0, padding_side: String = "right",
        ) => padded(&sequences_in(sequences)?, batch_first, padding_value, is_left(&padding_side)?);
        /// The sequences of a padded batch, each cut to its length.
        /// >>> nn.utils.rnn.unpad_sequence(torch.ones(3, 2), torch.tensor([3, 1]))
        ["torch.nn.utils.rnn"] fn unpad_sequence(padded_sequences: Tensor, lengths: Value, batch_first: bool = false)
            => unpadded(&padded_sequences, &lengths_in(lengths)?, batch_first);
        /// Packs a padded batch, so that `RNN`, `LSTM` and `GRU` stop at the end of each sequence.
        /// >>> nn.utils.rnn.pack_padded_sequence(torch.ones(3, 2), [1, 3], enforce_sorted=False)
        ["torch.nn.utils.rnn"] fn pack_padded_sequence(
            input: Tensor, lengths: Value, batch_first: bool = false, enforce_sorted: bool = true,
        ) => pack_padded_sequence(&input, &lengths_in(lengths)?, batch_first, enforce_sorted);
        /// The padded batch in its first order, and the lengths.
        /// >>> nn.utils.rnn.pad_packed_sequence(nn.utils.rnn.pack_sequence([torch.ones(3), torch.ones(1)]))
        ["torch.nn.utils.rnn"] fn pad_packed_sequence(
            sequence: PackedSequence, batch_first: bool = false, padding_value: Scalar = 0.0,
            total_length: Option<usize> = None,
        ) => unpacked(&sequence, batch_first, padding_value, total_length);
        /// Packs a list of sequences.
        /// >>> nn.utils.rnn.pack_sequence([torch.ones(3), torch.ones(1)]).batch_sizes
        ["torch.nn.utils.rnn"] fn pack_sequence(sequences: Value, enforce_sorted: bool = true)
            => pack_sequence(&sequences_in(sequences)?, enforce_sorted);
        /// The list of the sequences that were packed.
        /// >>> nn.utils.rnn.unpack_sequence(nn.utils.rnn.pack_sequence([torch.ones(3), torch.ones(1)]))
        ["torch.nn.utils.rnn"] fn unpack_sequence(packed_sequences: PackedSequence) => {
            let (padded, lengths) = unpacked(&packed_sequences, true, 0.into(), None)?;
            unpadded(&padded, &counts(&lengths, "lengths")?, true)
        };
        /// Packed sequences from their parts, such as other data in the layout of an earlier one.
        /// >>> nn.utils.rnn.PackedSequence(torch.ones(3, 4), torch.tensor([2, 1]))
        ["torch.nn.utils.rnn"] fn PackedSequence(
            data: Tensor, batch_sizes: Tensor, sorted_indices: Option<Tensor> = None,
            unsorted_indices: Option<Tensor> = None,
        ) => {
            let inverse = || sorted_indices.as_ref().map(|order| order.argsort(0, false));
            let unsorted_indices = unsorted_indices.map(Ok).or_else(inverse).transpose()?;
            PackedSequence { data, batch_sizes, sorted_indices, unsorted_indices }
        };
        /// The same sequences with the data on a device or in a dtype.
        /// >>> nn.utils.rnn.pack_sequence([torch.ones(3)]).to(torch.float64)
        [PackedSequence] fn to(
            sequence: PackedSequence, device: Value = None, dtype: Option<DType> = None, non_blocking: bool = false,
        ) => sequence.to(target_of(&device, dtype, non_blocking)?);
    }
}
