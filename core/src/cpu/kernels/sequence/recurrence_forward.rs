//! The forward kernel of the recurrent layers.

use fearless_simd::prelude::*;

use super::steps::{Pass, StepWeight, by_task, runs, set};
use super::tile::carve;
use crate::base::Result;
use crate::cpu::gemm::direct::by_columns;
use crate::cpu::iterate::{Compute, Values, fill_output};
use crate::cpu::pool;
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::structs::{Cell, Recurrence};

pub(super) fn run<T: Real + Compute>(op: &Recurrence, call: &mut Call<'_>) -> Result<()> {
    let shape = call.input(0).data().shape();
    if shape.contains(&0) {
        return Ok(());
    }
    let inputs = call.inputs().map(Values::<T>::of).collect::<Result<Vec<_>>>()?;
    let (sizes, width, size) = ([shape[0], shape[1]], shape[2], shape[2] / op.cell.gates());
    let weight = StepWeight::new(by_columns(&inputs[1], size), [size, width], sizes)?;
    let pass = Pass { op: *op, inputs: &inputs, weight: &weight, batch: sizes[1], size, width };
    let [hidden, memory, gates] = call.outputs();
    fill_output(hidden, |hidden| {
        fill_output(memory, |memory| {
            fill_output(gates, |gates| {
                let [hidden, memory, gates] =
                    [hidden, memory, gates].map(|all| by_task(all, sizes, weight.rows_per_task));
                let mut tasks: Vec<_> = hidden.into_iter().zip(memory).zip(gates).collect();
                pool::for_each_chunk(&mut tasks, 1, |task, outputs| {
                    let ((hidden, memory), gates) = &mut outputs[0];
                    with_simd!(simd => pass.all_steps(simd, task * weight.rows_per_task, hidden, memory, gates));
                });
                Ok(())
            })
        })
    })
}

impl<T: Real + Compute> Pass<'_, T> {
    /// Takes the samples from `first` on through the sequence.
    #[inline(always)]
    fn all_steps<S: Simd>(
        &self,
        simd: S,
        first: usize,
        hidden: &mut [&mut [T]],
        memory: &mut [&mut [T]],
        gates: &mut [&mut [T]],
    ) {
        let Self { op, inputs, size, width, .. } = *self;
        let (steps, rows) = (hidden.len(), hidden[0].len() / size);
        let mut sums = vec![T::ZERO; rows * width];
        let mut hidden_before = &inputs[2][first * size..][..rows * size];
        let mut memory_before = if op.cell == Cell::Lstm { &inputs[3][first * size..] } else { &[] };
        for done in 0..steps {
            let at = op.position(done, steps);
            let (hidden, memory) = (std::mem::take(&mut hidden[at]), std::mem::take(&mut memory[at]));
            self.weight.multiply(hidden_before, &mut sums, T::ZERO);
            for (row, sums) in sums.chunks_exact_mut(width).enumerate() {
                let projected = &inputs[0][(at * self.batch + first + row) * width..][..width];
                let own = row * size..(row + 1) * size;
                let hidden = &mut hidden[own.clone()];
                if !op.cell.is_gated() {
                    elman(simd, op.cell, projected, sums, hidden);
                    continue;
                }
                let outputs = [hidden, &mut memory[own.clone()], &mut gates[at][row * width..][..width]];
                match op.cell {
                    Cell::Lstm => lstm(simd, [projected, &memory_before[own]], sums, outputs),
                    _ => gru(simd, [projected, &hidden_before[own], &inputs[3]], sums, outputs),
                }
            }
            (hidden_before, memory_before) = (hidden, memory);
        }
    }
}

#[inline(always)]
fn elman<S: Simd, T: Real>(simd: S, cell: Cell, projected: &[T], sums: &mut [T], hidden: &mut [T]) {
    set!(simd, sums, |sum, projected| sum + projected);
    if cell == Cell::Tanh {
        return T::tanh(sums, hidden);
    }
    for (hidden, &sum) in hidden.iter_mut().zip(&*sums) {
        *hidden = if sum < T::ZERO { T::ZERO } else { sum };
    }
}

#[inline(always)]
fn lstm<S: Simd, T: Real>(
    simd: S,
    [projected, before]: [&[T]; 2],
    sums: &mut [T],
    [hidden, memory, gates]: [&mut [T]; 3],
) {
    let size = hidden.len();
    set!(simd, sums, |sum, projected| sum + projected);
    T::sigmoid(&sums[..2 * size], &mut gates[..2 * size]);
    T::tanh(&sums[2 * size..3 * size], &mut gates[2 * size..3 * size]);
    T::sigmoid(&sums[3 * size..], &mut gates[3 * size..]);
    let [input, forget, candidate, output] = runs(gates, size);
    set!(simd, memory, |_, input, forget, candidate, before| forget.mul_add(before, input * candidate));
    T::tanh(memory, hidden);
    set!(simd, hidden, |squashed, output| squashed * output);
}

#[inline(always)]
fn gru<S: Simd, T: Real>(
    simd: S,
    [projected, before, bias]: [&[T]; 3],
    sums: &mut [T],
    [hidden, memory, gates]: [&mut [T]; 3],
) {
    let size = hidden.len();
    set!(simd, sums, |sum, bias| sum + bias);
    let ([of_both, of_candidate], [both, candidate]) = (carve(sums, [2 * size, size]), carve(gates, [2 * size, size]));
    memory.copy_from_slice(of_candidate);
    set!(simd, of_both, |sum, projected| sum + projected);
    T::sigmoid(of_both, both);
    let ([reset, update], projected) = (runs(both, size), &projected[2 * size..]);
    set!(simd, of_candidate, |sum, reset, projected| sum.mul_add(reset, projected));
    T::tanh(of_candidate, candidate);
    set!(simd, hidden, |_, before, candidate, update| (before - candidate).mul_add(update, candidate));
}
