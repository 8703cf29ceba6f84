//! Kernels for connectionist temporal classification. They sum in float64, a sample per task.

use crate::base::{Result, Scalar, ensure};
use crate::cpu::iterate::{Compute, Scratch, Values, fill_output, with_real};
use crate::cpu::{pool, register};
use crate::dispatch::{Call, View};
use crate::ops::structs::{CtcLoss, CtcLossBackward};

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

fn log_of_sum(a: f64, b: f64, c: f64) -> f64 {
    // The largest term is 1, which spares its exponential.
    let (peak, other) = if a >= b { (a, b) } else { (b, a) };
    let (peak, third) = if peak >= c { (peak, c) } else { (c, peak) };
    let share = |term: f64| if term == IMPOSSIBLE { 0.0 } else { (term - peak).exp() };
    peak + (1.0 + share(other) + share(third)).ln()
}

/// One sample.
struct Sample<'a> {
    log_probs: View<'a>,
    position: usize,
    steps: usize,
    /// The class of each state.
    classes: Vec<usize>,
}

impl<'a> Sample<'a> {
    fn all(op: &CtcLoss, log_probs: View<'a>, targets: View<'a>) -> Result<Vec<Self>> {
        let (labels, count) = (Values::<i64>::of(targets)?, log_probs.shape()[2]);
        let sample = |(position, labels): (usize, &[i64])| {
            let mut classes = vec![op.blank];
            for &label in &labels[..op.target_lengths[position]] {
                ensure!((0..count as i64).contains(&label), Index, "target {label} is not one of the {count} classes");
                classes.extend([label as usize, op.blank]);
            }
            Ok(Self { log_probs, position, steps: op.input_lengths[position], classes })
        };
        labels.chunks(targets.shape()[1]).enumerate().map(sample).collect()
    }

    /// Reads the log-probabilities of a step.
    fn load(&self, step: usize, row: &mut [f64]) {
        let layout = self.log_probs.data().layout();
        let first = layout.offset + step * layout.strides[0] + self.position * layout.strides[1];
        f64::load(self.log_probs.dtype, self.log_probs.elements(), first, layout.strides[2], row);
    }

    /// The log-likelihood. `visit` gets each step, with the log-probability of reaching each state in it.
    fn forward(&self, visit: &mut dyn FnMut(usize, &[f64])) -> f64 {
        let (classes, mut row) = (&self.classes, vec![0.0; self.log_probs.shape()[2]]);
        let mut scores = vec![IMPOSSIBLE; classes.len()];
        scores[0] = 0.0;
        for step in 0..self.steps {
            self.load(step, &mut row);
            for state in (0..classes.len()).rev() {
                let next = if state >= 1 { scores[state - 1] } else { IMPOSSIBLE };
                let skip =
                    if state >= 2 && classes[state - 2] != classes[state] { scores[state - 2] } else { IMPOSSIBLE };
                scores[state] = log_of_sum(scores[state], next, skip) + row[classes[state]];
            }
            visit(step, &scores);
        }
        scores.iter().rev().take(2).fold(IMPOSSIBLE, |sum, &score| log_of_sum(sum, score, IMPOSSIBLE))
    }

    /// Gives `write` each step's gradient of the loss, or returns false if the target is impossible.
    fn backward(&self, reached: &mut [f64], write: &mut dyn FnMut(usize, &[f64])) -> bool {
        let (classes, count, mut row) = (&self.classes, self.classes.len(), vec![0.0; self.log_probs.shape()[2]]);
        let likelihood = self.forward(&mut |step, scores| reached[step * count..][..count].copy_from_slice(scores));
        if likelihood == IMPOSSIBLE {
            return false;
        }
        let (mut slopes, mut rest) = (row.clone(), vec![IMPOSSIBLE; count]);
        rest[count.saturating_sub(2)..].fill(0.0);
        for step in (0..self.steps).rev() {
            self.load(step, &mut row);
            slopes.iter_mut().zip(&row).for_each(|(slope, log_prob)| *slope = log_prob.exp());
            for (state, &class) in classes.iter().enumerate() {
                slopes[class] -= (reached[step * count + state] + rest[state] - likelihood).exp();
                rest[state] += row[class];
            }
            write(step, &slopes);
            for state in 0..count {
                let may_skip = classes.get(state + 2).is_some_and(|&class| class != classes[state]);
                let (next, skip) = (rest.get(state + 1), may_skip.then(|| rest[state + 2]));
                rest[state] = log_of_sum(rest[state], next.copied().unwrap_or(IMPOSSIBLE), skip.unwrap_or(IMPOSSIBLE));
            }
        }
        true
    }
}

fn forward(op: &CtcLoss, call: &mut Call<'_>) -> Result<()> {
    let samples = Sample::all(op, call.input(0), call.input(1))?;
    fill_output(call.output(), |losses: &mut [f64]| {
        pool::for_each_chunk(losses, 1, |position, loss| loss[0] = -samples[position].forward(&mut |_, _| ()));
        Ok(())
    })
}

fn backward<C: Compute>(op: &CtcLoss, call: &mut Call<'_>) -> Result<()> {
    let (grads, samples) = (Values::<f64>::of(call.input(0))?, Sample::all(op, call.input(1), call.input(2))?);
    let (classes, narrow) = (call.input(1).shape()[2], |value| C::from_scalar(Scalar::Float(value)));
    fill_output(call.output(), |results: &mut [C]| {
        results.fill(C::zeroed());
        let mut tasks: Vec<(Vec<&mut [C]>, Result<()>)> = samples.iter().map(|_| (Vec::new(), Ok(()))).collect();
        for (position, row) in results.chunks_mut(classes).enumerate() {
            tasks[position % samples.len()].0.push(row);
        }
        pool::for_each_chunk(&mut tasks, 1, |position, task| {
            let (sample, (rows, outcome)) = (&samples[position], &mut task[0]);
            *outcome = Scratch::new(sample.steps.saturating_mul(sample.classes.len())).map(|mut reached| {
                let is_possible = sample.backward(&mut reached, &mut |step, slopes| {
                    rows[step]
                        .iter_mut()
                        .zip(slopes)
                        .for_each(|(result, slope)| *result = narrow(slope * grads[position]));
                });
                if !is_possible && !op.zero_infinity {
                    rows[..sample.steps].iter_mut().for_each(|row| row.fill(narrow(f64::NAN)));
                }
            });
        });
        tasks.into_iter().try_for_each(|(_, outcome)| outcome)
    })
}

pub(super) fn register_kernels() {
    register(forward);
    register(|op: &CtcLossBackward, call| with_real!(call.input(1).dtype, C => backward::<C>(&op.0, call)));
}
