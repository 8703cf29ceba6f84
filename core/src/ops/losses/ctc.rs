//! Connectionist temporal classification: the likelihood of a sequence of labels, over all its alignments in time.
//!
//! An alignment moves through the *states* of a target, which are its labels with a blank before, between and after.

use std::sync::Arc;

use smallvec::smallvec;

use super::loss::Reduction;
use crate::base::{DType, Ints, Result, bail, ensure, named, options};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed};
use crate::ops::operand::require_float;
use crate::ops::{arange, cat, choose, stack};
use crate::signature::{FromValue, family};
use crate::tensor::{Backward, Grads, Tensor, TensorData};
use crate::value::Value;

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

/// The loss of each sample, from log-probabilities `[T, N, C]` and int64 targets `[N, S]`.
///
/// `S` is the longest target's length, but at least 1, and blanks fill the shorter ones.
#[derive(Clone)]
pub struct CtcLoss {
    /// How many steps each sample has.
    pub input_lengths: Arc<[usize]>,
    /// How many labels each sample has.
    pub target_lengths: Arc<[usize]>,
    /// The class that stands for no label.
    pub blank: usize,
    /// Whether a target that no alignment gives has a gradient of zeros, or else of NaN. Its loss is infinite.
    pub zero_infinity: bool,
}

/// From the gradient and the two inputs of [`CtcLoss`] to the gradient of the log-probabilities.
///
/// As in PyTorch and CANN, it adds their exponentials, which the `log_softmax` that made them takes away again.
#[derive(Clone)]
pub struct CtcLossBackward(pub CtcLoss);

fn lengths_like(lengths: &[usize], like: &Tensor) -> Result<Tensor> {
    let lengths: Vec<i64> = lengths.iter().map(|&length| length as i64).collect();
    Tensor::from_slice(&lengths, [lengths.len(), 1])?.to(like.device())
}

/// `logsumexp` of the first dimension, without the NaN that impossible terms would give its gradient.
fn log_of_sum(terms: &Tensor) -> Result<Tensor> {
    let vanishes = terms.eq(IMPOSSIBLE)?.all_dim(0, false)?;
    terms.masked_fill(&vanishes, 0)?.logsumexp(0, false)?.masked_fill(&vanishes, IMPOSSIBLE)
}

/// All samples' states, for the decompositions. What is given per state is `[N, 2 S + 1]`.
struct Lattice {
    /// The class of each state.
    classes: Tensor,
    /// The log-probability of each state, at each step.
    emissions: Tensor,
    /// Whether each sample is still running, at each step.
    running: Tensor,
    /// The logarithm of whether an alignment may end in each state.
    ends: Tensor,
}

impl Lattice {
    fn new(op: &CtcLoss, log_probs: &Tensor, targets: &Tensor) -> Result<Self> {
        let (blanks, steps) = (targets.full_like(op.blank)?, log_probs.size(0)?);
        let classes = cat(&[stack(&[&blanks, targets], 2)?.flatten(1, 2)?, blanks.narrow(1, 0, 1)?], 1)?;
        let emissions = log_probs.gather(2, &classes.expand([steps as i64, -1, -1])?)?;
        let count = |length| arange(0, length, 1, targets.options());
        let running = count(steps)?.reshape([-1, 1, 1])?.lt(lengths_like(&op.input_lengths, targets)?)?;
        let to_last = lengths_like(&op.target_lengths, targets)?.mul(2)?.sub(count(classes.size(1)?)?)?;
        let ends = log_probs.new_zeros(classes.shape())?.masked_fill(&(to_last.lt(0)? | to_last.gt(1))?, IMPOSSIBLE)?;
        Ok(Self { emissions: emissions.masked_fill(&running.logical_not()?, 0)?, classes, running, ends })
    }

    /// Sums, for each state, the `scores` of the states that an alignment can be in one step earlier or `later`.
    fn neighbours(&self, scores: &Tensor, later: bool) -> Result<Tensor> {
        let (count, sign) = (scores.size(1)?, if later { -1 } else { 1 });
        let states = arange(0, count, 1, self.classes.options())?;
        let outside = |by: usize| if later { states.ge(count - by) } else { states.lt(by) };
        let repeats = (self.classes.eq(self.classes.roll(2 * sign, 1)?)? | outside(2))?;
        let next = scores.roll(sign, 1)?.masked_fill(&outside(1)?, IMPOSSIBLE)?;
        log_of_sum(&stack(&[scores, &next, &scores.roll(2 * sign, 1)?.masked_fill(&repeats, IMPOSSIBLE)?], 0)?)
    }

    /// The log-probability of reaching each state at each step, and each sample's log-likelihood.
    fn forward(&self) -> Result<(Vec<Tensor>, Tensor)> {
        let is_later = arange(0, self.ends.size(1)?, 1, self.classes.options())?.gt(0)?;
        let (mut scores, mut all) = (self.ends.zeros_like()?.masked_fill(&is_later, IMPOSSIBLE)?, Vec::new());
        for (emission, running) in self.emissions.unbind(0)?.iter().zip(self.running.unbind(0)?) {
            scores = choose(&running, self.neighbours(&scores, false)?.add(emission)?, &scores)?;
            all.push(scores.clone());
        }
        Ok((all, log_of_sum(&scores.add(&self.ends)?.t()?)?))
    }
}

impl Op for CtcLoss {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new([inputs[0].shape()[1]], inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let inputs = [step.grad()?, &step.input(0)?, &step.input(1)?];
        Ok(smallvec![Some(call(&CtcLossBackward(self.clone()), &inputs)?), None])
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(Lattice::new(self, inputs[0], inputs[1])?.forward()?.1.neg()?)
    }
}

impl Op for CtcLossBackward {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::new(inputs[1].shape().clone(), inputs[1].dtype).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (log_probs, lattice) = (inputs[1], Lattice::new(&self.0, inputs[1], inputs[2])?);
        let ((mut paths, likelihood), mut rest) = (lattice.forward()?, lattice.ends.clone());
        let steps = lattice.emissions.unbind(0)?.into_iter().zip(lattice.running.unbind(0)?);
        for (path, (emission, running)) in paths.iter_mut().zip(steps).rev() {
            *path = path.add(&rest)?;
            rest = choose(&running, lattice.neighbours(&rest.add(emission)?, true)?, &rest)?;
        }
        let is_impossible = likelihood.eq(IMPOSSIBLE)?.unsqueeze(1)?;
        let shares = stack(&paths, 0)?.sub(likelihood.unsqueeze(1)?.masked_fill(&is_impossible, 0)?)?.exp()?;
        let slopes = log_probs.exp()?.scatter_add(2, &lattice.classes.expand(shares.shape())?, &shares.neg()?)?;
        let undefined = if self.0.zero_infinity { 0.0 } else { f64::NAN };
        let grad = slopes.mul(inputs[0].unsqueeze(1)?)?.masked_fill(&is_impossible, undefined)?;
        decomposed(choose(&lattice.running, grad, 0)?)
    }
}

options! {
    /// The options of [`ctc_loss`].
    pub struct CtcLossOptions {
        /// The class that stands for no label.
        blank: usize = 0,
        /// How the samples' losses are combined. For the mean, each is first divided by its target's length.
        reduction: Reduction = Reduction::Mean,
        /// Whether a target that no alignment gives has a loss and a gradient of zero.
        zero_infinity: bool = false,
    }
}

/// Targets `[N, S]`, or joined into one vector, as [`CtcLoss`] takes them.
fn padded_targets(targets: &Tensor, lengths: &[usize], blank: usize) -> Result<Tensor> {
    let (shape, longest) = (targets.shape(), lengths.iter().copied().max().unwrap_or(0));
    let total = lengths.iter().fold(0_usize, |total, &length| total.saturating_add(length));
    let fits = shape == [total] || matches!(shape[..], [rows, width] if rows == lengths.len() && width >= longest);
    ensure!(fits, Shape, "the targets must be [{total}], or [{}, at least {longest}], not {shape}", lengths.len());
    if longest == 0 {
        return targets.new_full([lengths.len(), 1], blank);
    }
    let (places, lengths) = (arange(0, longest, 1, targets.options())?, lengths_like(lengths, targets)?);
    let rows = match shape.len() {
        1 => targets.take(&lengths.cumsum(0)?.sub(&lengths)?.add(&places)?.clamp_max(total - 1)?)?,
        _ => targets.narrow(1, 0, longest)?,
    };
    rows.masked_fill(&places.ge(lengths)?, blank)
}

/// The negative log-likelihood of `targets` under `log_probs`, which is `[T, N, C]` or `[T, C]`.
///
/// The targets are `[N, S]`, or joined into one vector. As in PyTorch, the gradient is right only for `log_probs` that
/// come from `log_softmax`.
pub fn ctc_loss(
    log_probs: &Tensor,
    targets: &Tensor,
    input_lengths: impl Into<Ints>,
    target_lengths: impl Into<Ints>,
    options: CtcLossOptions,
) -> Result<Tensor> {
    loss_of(log_probs, targets, [&input_lengths.into(), &target_lengths.into()], &options)
}

fn loss_of(log_probs: &Tensor, targets: &Tensor, lengths: [&[i64]; 2], options: &CtcLossOptions) -> Result<Tensor> {
    named("ctc_loss", || {
        let (&CtcLossOptions { blank, reduction, zero_infinity }, shape) = (options, log_probs.shape());
        let (steps, count, classes) = match shape[..] {
            [steps, classes] if shape.numel() > 0 => (steps, 1, classes),
            [steps, count, classes] if shape.numel() > 0 => (steps, count, classes),
            _ => bail!(Shape, "log_probs must be [T, N, C] or [T, C], and not empty, not {shape}"),
        };
        require_float(log_probs.dtype())?;
        ensure!(blank < classes, Argument, "blank {blank} is not one of the {classes} classes");
        let [input_lengths, target_lengths] = [0, 1].map(|which| -> Result<Arc<[usize]>> {
            let (name, given) = (["input_lengths", "target_lengths"][which], lengths[which]);
            ensure!(given.len() == count, Shape, "there are {} {name} for a batch of {count}", given.len());
            ensure!(given.iter().all(|&length| length >= 0), Argument, "{name} cannot be negative");
            Ok(given.iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX)).collect())
        });
        let op = CtcLoss { input_lengths: input_lengths?, target_lengths: target_lengths?, blank, zero_infinity };
        ensure!(
            op.input_lengths.iter().all(|&length| length <= steps),
            Argument,
            "an input is longer than {steps} steps"
        );
        let targets = padded_targets(&targets.detach().long()?.to(log_probs.device())?, &op.target_lengths, blank)?;
        log_probs.autocast_float32()?.in_wide_dtype(|log_probs| {
            let losses = call(&op, &[&log_probs.reshape([steps, count, classes])?, &targets])?;
            let losses = if zero_infinity { losses.masked_fill(&losses.eq(f64::INFINITY)?, 0)? } else { losses };
            match reduction {
                Reduction::Mean => {
                    losses.div(lengths_like(&op.target_lengths, &losses)?.ravel()?.clamp_min(1)?)?.mean()
                }
                Reduction::None if shape.len() == 3 => Ok(losses),
                _ => losses.sum(),
            }
        })
    })
}

/// Lengths as a script gives them.
pub(crate) struct Lengths(pub(crate) Ints);

impl FromValue for Lengths {
    fn expected() -> String {
        "a list of ints, or an integer Tensor".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(match value {
            Value::Tensor(lengths) if lengths.dtype().can_cast(DType::Int64) => Some(lengths.to_vec::<i64>()?.into()),
            _ => Ints::from_value(value)?,
        }
        .map(Self))
    }
}

family! {
    ops: [CtcLoss = "ctc_loss", CtcLossBackward = "ctc_loss_backward"];

    /// The negative log-likelihood of label sequences over all their alignments with `[T, N, C]` log-probabilities,
    /// which must come from `log_softmax`. The targets are `[N, S]`, or joined into one vector.
    /// >>> F.ctc_loss(torch.zeros(4, 1, 3).log_softmax(2), torch.tensor([[1, 2]]), [4], [2])
    [F] fn ctc_loss(
        log_probs: Tensor, targets: Tensor, input_lengths: Lengths, target_lengths: Lengths, blank: usize = 0,
        reduction: Reduction = "mean", zero_infinity: bool = false,
    ) => ctc_loss(
        &log_probs, &targets, input_lengths.0, target_lengths.0, CtcLossOptions { blank, reduction, zero_infinity },
    );
}
