//! The backward kernel of the recurrent layers.

use fearless_simd::prelude::*;

use super::steps::{Pass, StepWeight, by_task, runs, set};
use super::tile::carve;
use crate::base::Result;
use crate::cpu::gemm::direct::by_rows;
use crate::cpu::iterate::{Compute, Values, fill_output};
use crate::cpu::pool;
use crate::cpu::simd::{Real, with_simd};
use crate::dispatch::Call;
use crate::ops::structs::{Cell, RecurrenceBackward};

const WEIGHT: usize = 0;
const FIRST_MEMORY: usize = 2;
const HIDDEN: usize = 3;
const MEMORY: usize = 4;
const GATES: usize = 5;
const OF_HIDDEN: usize = 6;
const OF_MEMORY: usize = 7;

pub(super) fn run<T: Real + Compute>(op: &RecurrenceBackward, call: &mut Call<'_>) -> Result<()> {
    let shape = call.input(HIDDEN).data().shape();
    if shape.contains(&0) {
        return Ok(());
    }
    let inputs = call.inputs().map(Values::<T>::of).collect::<Result<Vec<_>>>()?;
    let (steps, batch, size, width) = (shape[0], shape[1], shape[2], shape[2] * op.0.cell.gates());
    let weight = StepWeight::new(by_rows(&inputs[WEIGHT], size), [width, size], [steps, batch])?;
    let pass = Pass { op: op.0, inputs: &inputs, weight: &weight, batch, size, width };
    let [projected, projection, hidden, memory] = call.outputs();
    fill_output(projected, |projected| {
        fill_output(projection, |projection| {
            fill_output(hidden, |hidden| {
                fill_output(memory, |memory| {
                    pass.share_out([(projected, steps), (projection, steps), (hidden, 1), (memory, 1)]);
                    Ok(())
                })
            })
        })
    })
}

impl<T: Real + Compute> Pass<'_, T> {
    /// Each output comes with its number of steps.
    fn share_out(&self, outputs: [(&mut [T], usize); 4]) {
        let rows = self.weight.rows_per_task;
        let mut outputs = outputs.map(|(all, steps)| by_task(all, [steps, self.batch], rows));
        let mut tasks: Vec<_> =
            (0..outputs[0].len()).map(|task| outputs.each_mut().map(|all| std::mem::take(&mut all[task]))).collect();
        pool::for_each_chunk(&mut tasks, 1, |task, outputs| {
            let [projected, projection, hidden, memory] = &mut outputs[0];
            with_simd!(simd => self.all_steps_back(simd, task * rows, [projected, projection], [hidden[0], memory[0]]));
        });
    }

    /// Takes the samples from `first` on back through the sequence. The first state's gradients carry each step's.
    #[inline(always)]
    fn all_steps_back<S: Simd>(
        &self,
        simd: S,
        first: usize,
        [of_projected, of_projection]: [&mut [&mut [T]]; 2],
        [to_hidden, to_memory]: [&mut [T]; 2],
    ) {
        let Self { op, inputs, batch, size, width, .. } = *self;
        let (steps, mut squashed) = (of_projected.len(), vec![T::ZERO; size]);
        let states = if op.cell == Cell::Lstm { MEMORY } else { HIDDEN };
        to_hidden.fill(T::ZERO);
        to_memory.fill(T::ZERO);
        for done in (0..steps).rev() {
            let at = op.position(done, steps);
            for (row, of_hidden) in to_hidden.chunks_exact_mut(size).enumerate() {
                let read = |input: usize, at: usize, width: usize| {
                    &inputs[input][(at * batch + first + row) * width..][..width]
                };
                let before = if done == 0 {
                    read(FIRST_MEMORY, 0, size)
                } else {
                    read(states, op.position(done - 1, steps), size)
                };
                let (direct, result) = (read(OF_HIDDEN, at, size), &mut of_projected[at][row * width..][..width]);
                set!(simd, of_hidden, |carried, direct| carried + direct);
                match op.cell {
                    Cell::Lstm => {
                        let of_memory = &mut to_memory[row * size..][..size];
                        if inputs.len() > OF_MEMORY {
                            let direct = read(OF_MEMORY, at, size);
                            set!(simd, of_memory, |carried, direct| carried + direct);
                        }
                        T::tanh(read(MEMORY, at, size), &mut squashed);
                        lstm(simd, [read(GATES, at, width), &squashed, before, of_hidden], of_memory, result);
                    }
                    Cell::Gru => {
                        let results = [result, &mut of_projection[at][row * width..][..width]];
                        gru(simd, [read(GATES, at, width), read(MEMORY, at, size), before], of_hidden, results);
                    }
                    Cell::Tanh => {
                        let hidden = read(HIDDEN, at, size);
                        set!(simd, result, |_, of_hidden, hidden| of_hidden * tanh_slope::<S, T>(hidden));
                    }
                    Cell::Relu => {
                        for ((result, &grad), &hidden) in result.iter_mut().zip(&*of_hidden).zip(read(HIDDEN, at, size))
                        {
                            *result = if hidden <= T::ZERO { T::ZERO } else { grad };
                        }
                    }
                }
            }
            match op.cell {
                Cell::Gru => self.weight.multiply(of_projection[at], to_hidden, T::ONE),
                _ => self.weight.multiply(of_projected[at], to_hidden, T::ZERO),
            }
        }
    }
}

#[inline(always)]
fn tanh_slope<S: Simd, T: Real>(result: T::Native<S>) -> T::Native<S> {
    (-result).mul_add(result, T::ONE)
}

#[inline(always)]
fn sigmoid_slope<S: Simd, T: Real>(result: T::Native<S>) -> T::Native<S> {
    (-result).mul_add(result, result)
}

/// Fills the gradient of the gates' sums, and takes `of_memory` one step back.
#[inline(always)]
fn lstm<S: Simd, T: Real>(
    simd: S,
    [gates, squashed, before, of_hidden]: [&[T]; 4],
    of_memory: &mut [T],
    of_sums: &mut [T],
) {
    let [input, forget, candidate, output] = runs(gates, before.len());
    let [of_input, of_forget, of_candidate, of_output] = carve(of_sums, [before.len(); 4]);
    set!(simd, of_memory, |carried, of_hidden, output, squashed| {
        (of_hidden * output).mul_add(tanh_slope::<S, T>(squashed), carried)
    });
    set!(simd, of_input, |_, of_memory, candidate, input| of_memory * candidate * sigmoid_slope::<S, T>(input));
    set!(simd, of_forget, |_, of_memory, before, forget| of_memory * before * sigmoid_slope::<S, T>(forget));
    set!(simd, of_candidate, |_, of_memory, input, candidate| of_memory * input * tanh_slope::<S, T>(candidate));
    set!(simd, of_output, |_, of_hidden, squashed, output| of_hidden * squashed * sigmoid_slope::<S, T>(output));
    set!(simd, of_memory, |grad, forget| grad * forget);
}

/// Fills the gradients of both projections, and leaves in `of_hidden` the part that bypasses them.
#[inline(always)]
fn gru<S: Simd, T: Real>(
    simd: S,
    [gates, memory, before]: [&[T]; 3],
    of_hidden: &mut [T],
    [of_projected, of_projection]: [&mut [T]; 2],
) {
    let size = before.len();
    let ([reset, update, candidate], [of_reset, of_update, of_candidate]) =
        (runs(gates, size), carve(of_projected, [size; 3]));
    set!(simd, of_candidate, |_, of_hidden, update, candidate| {
        (-update).mul_add(of_hidden, of_hidden) * tanh_slope::<S, T>(candidate)
    });
    set!(simd, of_reset, |_, of_candidate, memory, reset| of_candidate * memory * sigmoid_slope::<S, T>(reset));
    set!(simd, of_update, |_, of_hidden, before, candidate, update| {
        of_hidden * (before - candidate) * sigmoid_slope::<S, T>(update)
    });
    set!(simd, of_hidden, |grad, update| grad * update);
    of_projection.copy_from_slice(of_projected);
    set!(simd, &mut of_projection[2 * size..], |grad, reset| grad * reset);
}
