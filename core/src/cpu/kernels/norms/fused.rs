//! From a norm's operands to slices, and on to the kernel that suits its partition.

use super::sums::Float;
use super::{planes, rows};
use crate::base::Result;
use crate::cpu::iterate::{Scratch, Values, fill_output, in_slabs, with_real};
use crate::cpu::register;
use crate::dispatch::{Call, Op, View};
use crate::ops::structs::{NormKind, Normalize, NormalizeBackward, Partition, Statistics};

/// What both passes read. The input is not empty.
pub(super) struct Problem<'a, T> {
    pub(super) partition: &'a Partition,
    pub(super) eps: f64,
    pub(super) input: &'a [T],
    /// Ones, if the norm has no weight.
    pub(super) weight: &'a [T],
}

/// What only the backward pass reads.
#[derive(Clone, Copy)]
pub(super) struct Saved<'a, T> {
    pub(super) grad: &'a [T],
    pub(super) means: &'a [T],
    pub(super) spreads: &'a [T],
}

/// Those that are not wanted are empty.
pub(super) struct Gradients<'a, T> {
    pub(super) input: &'a mut [T],
    pub(super) weight: &'a mut [T],
    pub(super) bias: &'a mut [T],
}

impl<T> Problem<'_, T> {
    #[inline(always)]
    pub(super) fn inverse_deviation(&self, variance: f64) -> f64 {
        (variance + self.eps).sqrt().recip()
    }

    fn is_by_rows(&self) -> bool {
        matches!(self.partition.sizes, [_, 1, _, 1]) && !self.partition.spans_samples()
    }
}

/// A weight or a bias, or else `neutral` for each feature.
fn affine<'a, T: Float>(given: Option<View<'a>>, partition: &Partition, neutral: T) -> Result<Values<'a, T>> {
    let Some(given) = given else {
        let mut values = Scratch::new(partition.weight_shape.numel())?;
        values.fill(neutral);
        return Ok(Values::Copied(values));
    };
    Values::of(given)
}

fn fill_outputs<T: Float>(call: &mut Call<'_>, compute: impl FnOnce([&mut [T]; 3]) -> Result<()>) -> Result<()> {
    let [a, b, c] = call.outputs();
    fill_output(a, |a| fill_output(b, |b| fill_output(c, |c| compute([a, b, c]))))
}

/// The statistics and the parameters' gradients of an empty input.
fn fill_zeros<T: Float>(call: &mut Call<'_>) -> Result<()> {
    fill_outputs(call, |outputs| {
        outputs.into_iter().for_each(|output| output.fill(T::ZERO));
        Ok(())
    })
}

fn forward<T: Float>(partition: &Partition, eps: f64, at: [Option<usize>; 2], call: &mut Call<'_>) -> Result<()> {
    let (input, given) = (Values::<T>::of(call.input(0))?, call.inputs().rev());
    if input.is_empty() {
        return fill_zeros::<T>(call);
    }
    let [weight, bias] = at.map(|position| position.map(|position| call.input(position)));
    let (weight, bias) = (affine(weight, partition, T::ONE)?, affine(bias, partition, T::ZERO)?);
    let problem = Problem { partition, eps, input: &input, weight: &weight };
    fill_outputs(call, |mut outputs: [&mut [T]; 3]| {
        if problem.is_by_rows() {
            rows::forward(&problem, &bias, outputs);
            return Ok(());
        }
        if partition.statistics == Statistics::Given {
            for (output, given) in outputs[1..].iter_mut().rev().zip(given) {
                output.copy_from_slice(&Values::<T>::of(given)?);
            }
        }
        planes::forward(&problem, &bias, outputs)
    })
}

fn backward<T: Float>(partition: &Partition, eps: f64, call: &mut Call<'_>) -> Result<()> {
    let read = |position| Values::<T>::of(call.input(position));
    let (grad, input, means, spreads) = (read(0)?, read(1)?, read(2)?, read(3)?);
    if input.is_empty() {
        return fill_zeros::<T>(call);
    }
    let weight = affine(call.inputs().nth(4), partition, T::ONE)?;
    let problem = Problem { partition, eps, input: &input, weight: &weight };
    let saved = Saved { grad: &grad, means: &means, spreads: &spreads };
    fill_outputs(call, |[input, weight, bias]| {
        let kernel = if problem.is_by_rows() { rows::backward } else { planes::backward };
        kernel(&problem, saved, Gradients { input, weight, bias })
    })
}

#[track_caller]
pub(super) fn register_kind<K: NormKind>()
where
    Normalize<K>: Op,
    NormalizeBackward<K>: Op,
{
    register(|op: &Normalize<K>, call| {
        let run = |call: &mut Call<'_>| {
            let partition = op.kind.partition(call.input(0).shape());
            with_real!(call.input(0).dtype, T => forward::<T>(&partition, op.eps, op.affine_positions(), call))
        };
        in_slabs(call, 1, op.kind.dims_of_samples(call.input(0).shape()), &run)
    });
    register(|op: &NormalizeBackward<K>, call| {
        let partition = op.norm.kind.partition(call.input(1).shape());
        with_real!(call.input(1).dtype, T => backward::<T>(&partition, op.norm.eps, call))
    });
}
