//! Batches of matrices as faer takes them.
//!
//! Every dtype is computed in float64, so faer is compiled once. Threads share out the batch and never a matrix, so
//! their number changes no result.

use faer::dyn_stack::{MemBuffer, StackReq};
use faer::{MatMut, MatRef};

use crate::base::{Result, error};
use crate::cpu::iterate::{Compute, Scratch, fill_output};
use crate::cpu::pool;
use crate::dispatch::{Call, View};

/// A column-major matrix.
pub(super) struct Dense {
    pub(super) elements: Scratch<f64>,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl Dense {
    pub(super) fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let mut elements = Scratch::new(rows.saturating_mul(columns))?;
        elements.fill(0.0);
        Ok(Self { elements, rows, columns })
    }

    pub(super) fn identity(rows: usize, columns: usize) -> Result<Self> {
        let mut matrix = Self::zeros(rows, columns)?;
        matrix.elements.iter_mut().step_by(rows + 1).take(rows.min(columns)).for_each(|element| *element = 1.0);
        Ok(matrix)
    }

    /// The matrix at `position` in a batch.
    pub(super) fn of(batch: View<'_>, mut position: usize) -> Result<Self> {
        let (layout, dims) = (batch.data().layout(), batch.shape().len() - 2);
        let (mut first, mut matrix) = (layout.offset, Self::zeros(layout.shape[dims], layout.shape[dims + 1])?);
        for dim in (0..dims).rev() {
            first += position % layout.shape[dim] * layout.strides[dim];
            position /= layout.shape[dim];
        }
        for (column, elements) in matrix.elements.chunks_mut(matrix.rows.max(1)).enumerate() {
            let first = first + column * layout.strides[dims + 1];
            f64::load(batch.dtype, batch.elements(), first, layout.strides[dims], elements);
        }
        Ok(matrix)
    }

    pub(super) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.elements, self.rows, self.columns)
    }

    pub(super) fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.elements, self.rows, self.columns)
    }

    pub(super) fn is_finite(&self) -> bool {
        self.elements.iter().all(|element| element.is_finite())
    }

    /// Writes zeros where `is_cleared` holds of the row and the column.
    pub(super) fn clear(&mut self, is_cleared: impl Fn(usize, usize) -> bool) {
        for (column, elements) in self.elements.chunks_mut(self.rows.max(1)).enumerate() {
            let cleared = elements.iter_mut().enumerate().filter(|&(row, _)| is_cleared(row, column));
            cleared.for_each(|(_, element)| *element = 0.0);
        }
    }

    /// Writes as many leading rows as `result` holds.
    pub(super) fn write(&self, result: &mut [f64]) {
        for (row, elements) in result.chunks_mut(self.columns.max(1)).enumerate() {
            elements.iter_mut().zip(self.elements[row..].iter().step_by(self.rows)).for_each(|(to, from)| *to = *from);
        }
    }
}

pub(super) fn workspace(needed: StackReq) -> Result<MemBuffer> {
    MemBuffer::try_new(needed).map_err(|_| error!(OutOfMemory, "there is no room for the factorisation's workspace"))
}

type Task<'a, const N: usize> = &'a (dyn Fn(usize, [&mut [f64]; N]) -> Result<()> + Sync);

/// Has `task` write each output's part for each position in the batch of input 0. The first failure is the result.
pub(super) fn for_each_matrix<const N: usize>(call: &mut Call<'_>, task: Task<'_, N>) -> Result<()> {
    let (shape, outputs) = (call.input(0).data().shape(), call.outputs::<N>());
    let count: usize = shape[..shape.len() - 2].iter().product();
    let lengths = outputs.each_ref().map(|output| output.layout().numel() / count);
    let mut results = lengths.iter().map(|length| Scratch::<f64>::new(length * count)).collect::<Result<Vec<_>>>()?;

    let per_task =
        pool::items_per_task(count, lengths.iter().sum::<usize>().saturating_mul(8 + shape[shape.len() - 1]));
    let mut rests: Vec<&mut [f64]> = results.iter_mut().map(|result| &mut result[..]).collect();
    let mut tasks = Vec::new();
    for first in (0..count).step_by(per_task) {
        let positions = first..count.min(first + per_task);
        let parts: [&mut [f64]; N] = std::array::from_fn(|at| split_off(&mut rests[at], positions.len() * lengths[at]));
        tasks.push((positions, parts, Ok(())));
    }
    pool::for_each_chunk(&mut tasks, 1, |_, own| {
        let (positions, parts, outcome) = &mut own[0];
        *outcome = positions
            .try_for_each(|position| task(position, std::array::from_fn(|at| split_off(&mut parts[at], lengths[at]))));
    });
    tasks.into_iter().try_for_each(|(.., outcome)| outcome)?;

    outputs.into_iter().zip(results).filter(|(_, result)| !result.is_empty()).try_for_each(|(output, result)| {
        fill_output(output, |elements: &mut [f64]| {
            elements.copy_from_slice(&result);
            Ok(())
        })
    })
}

fn split_off<'a>(rest: &mut &'a mut [f64], length: usize) -> &'a mut [f64] {
    let (first, others) = std::mem::take(rest).split_at_mut(length);
    *rest = others;
    first
}
