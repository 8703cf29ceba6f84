//! Connectionist temporal classification.

use crate::ops::prelude::*;

operators! {
    // NN loss/ctc_loss_v2, and the kernel of loss/ctc_loss_v3
    Nn CtcLoss(
        x: In, targets: In, steps: Ints, labels: Ints, blank: i64, zero_infinity: bool, losses: Out, alpha: Out
    ) = {
        let batch = Batch::new(x, targets, &steps, &labels, blank)?;
        let exact = 2 * batch.longest() + 1;
        let width = if is_950() { exact } else { exact.next_multiple_of(8) };
        losses.of_type(x.dtype)?.shaped(&[x.shape[1]])?;
        alpha.of_type(x.dtype)?.shaped(&[x.shape[1], x.shape[0], width])?;
        kernel(move |memory| {
            let (mut results, mut table) = (Vec::new(), vec![f64::NAN; alpha.count()]);
            for (number, sample) in batch.samples(memory)?.iter().enumerate() {
                let rows = sample.sweep(false);
                for (step, row) in rows.iter().enumerate() {
                    table[(number * x.shape[0] + step) * width..][..row.len()].copy_from_slice(row);
                }
                let loss = rows.last().map_or(f64::NAN, |row| -log_of_sum(row.iter().rev().take(2).copied()));
                // What the document leaves undefined comes out as NaN.
                let loss = if sample.classes.len() == 1 { f64::NAN } else { loss };
                results.push(if zero_infinity && loss == f64::INFINITY { 0.0 } else { loss });
            }
            memory.write(losses, results).and(memory.write(alpha, table))
        })
    };
    // NN loss/ctc_loss_v2_grad, and the kernel of loss/ctc_loss_v3_grad
    Nn CtcLossBackward(
        grad: In, x: In, targets: In, steps: Ints, labels: Ints, losses: In, alpha: In, blank: i64,
        zero_infinity: bool, out: Out
    ) = {
        let batch = Batch::new(x, targets, &steps, &labels, blank)?;
        let (length, count, classes, width) = (x.shape[0], x.shape[1], x.shape[2], alpha.ranked(3..=3)?.shape[2]);
        require!(width > 2 * batch.longest(), "logAlpha is too narrow for the targets");
        alpha.of_type(x.dtype)?.shaped(&[count, length, width])?;
        grad.of_type(x.dtype)?.shaped(&[count])?;
        losses.like(grad).and(out.like(x))?;
        kernel(move |memory| {
            let [g, losses, alpha] = [grad, losses, alpha].map(|tensor| memory.reals(tensor));
            let mut result = vec![0.0; out.count()];
            for (number, sample) in batch.samples(memory)?.iter().enumerate() {
                if zero_infinity && losses[number] == f64::INFINITY {
                    continue;
                }
                for (step, beta) in sample.sweep(true).iter().enumerate() {
                    let alpha = &alpha[(number * length + step) * width..];
                    for (class, &log_prob) in sample.log_probs[step].iter().enumerate() {
                        let states = (0..beta.len()).filter(|&state| sample.classes[state] == class);
                        let through = log_of_sum(states.map(|state| alpha[state] + beta[state]));
                        let slope = log_prob.exp() - (through + losses[number] - log_prob).exp();
                        result[(step * count + number) * classes + class] = slope * g[number];
                    }
                }
            }
            memory.write(out, result)
        })
    };
}

fn log_of_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let peak = terms.clone().fold(f64::MIN, f64::max);
    peak + terms.map(|term| (term - peak).exp()).sum::<f64>().ln()
}

struct Batch {
    x: Tensor,
    targets: Tensor,
    /// Each sample's steps and labels.
    lengths: Vec<(usize, usize)>,
    blank: usize,
}

struct Sample {
    /// A row for each step.
    log_probs: Vec<Vec<f64>>,
    /// The labels, with blanks around each.
    classes: Vec<usize>,
}

impl Batch {
    /// The source also takes one sample without a batch, which is not simulated.
    fn new(x: Tensor, targets: Tensor, steps: &[i64], labels: &[i64], blank: i64) -> Result<Self> {
        x.typed(FLOATS)?.ranked(3..=3)?;
        require!(is_910b() || matches!(x.dtype, Float32 | Float64), "logProbs cannot be {:?}", x.dtype);
        require!(x.shape[0] > 0 && (0..x.shape[2] as i64).contains(&blank), "no steps, or blank {blank} is no class");
        require!([steps.len(), labels.len()] == [x.shape[1]; 2], "there must be a length for each sample");
        let fits = steps.iter().all(|steps| (0..=x.shape[0] as i64).contains(steps)) && labels.iter().all(|&n| n >= 0);
        require!(fits, "a length is out of range");
        let lengths = steps.iter().zip(labels).map(|(&steps, &labels)| (steps as usize, labels as usize)).collect();
        let batch = Self { x, targets: targets.typed(INDICES)?.ranked(1..=2)?, lengths, blank: blank as usize };
        let fits = match targets.rank() {
            1 => targets.shape[0] as i64 == labels.iter().sum::<i64>(),
            _ => targets.shape[0] == x.shape[1] && targets.shape[1] >= batch.longest(),
        };
        require!(fits, "targets {:?} does not fit the lengths", targets.shape);
        Ok(batch)
    }

    fn longest(&self) -> usize {
        self.lengths.iter().map(|lengths| lengths.1).max().unwrap_or(0)
    }

    fn samples(&self, memory: &mut Memory) -> Result<Vec<Sample>> {
        let (x, targets, mut first) = (memory.reals(self.x), memory.read(self.targets), 0);
        let sample = |(number, &(steps, labels)): (usize, &(usize, usize))| {
            let mut classes = vec![self.blank];
            for &label in &targets[first..first + labels] {
                classes.extend([position(label, self.x.shape[2])?, self.blank]);
            }
            first += if self.targets.rank() == 1 { labels } else { self.targets.shape[1] };
            let rows = runs(&x, self.x.shape[2]).skip(number).step_by(self.x.shape[1]).take(steps);
            Ok(Sample { log_probs: rows.map(<[f64]>::to_vec).collect(), classes })
        };
        self.lengths.iter().enumerate().map(sample).collect()
    }
}

impl Sample {
    /// Alpha for each step and state, or from the end `backwards`, beta. Both count the step's own probability.
    fn sweep(&self, backwards: bool) -> Vec<Vec<f64>> {
        let (mut classes, mut steps) = (self.classes.clone(), self.log_probs.clone());
        if backwards {
            classes.reverse();
            steps.reverse();
        }
        let mut rows: Vec<Vec<f64>> = Vec::new();
        for log_probs in steps {
            let arriving = |state: usize| match rows.last() {
                None if state < 2 => 0.0,
                None => f64::NEG_INFINITY,
                Some(before) => {
                    let reach = if state >= 2 && classes[state] != classes[state - 2] { 2 } else { state.min(1) };
                    log_of_sum(before[state - reach..=state].iter().copied())
                }
            };
            rows.push((0..classes.len()).map(|state| arriving(state) + log_probs[classes[state]]).collect());
        }
        if backwards {
            rows.reverse();
            rows.iter_mut().for_each(|row| row.reverse());
        }
        rows
    }
}
