//! The negative log likelihood.

use super::loss::Reduce;
use crate::ops::prelude::*;

operators! {
    // NN loss/nll_loss and loss/nll_loss_grad
    Nn NLLLoss(x: In, target: In, weight: In, reduction: i64, ignored: i64, out: Out, total_weight: Out) =
        Nll::new(x, target, weight, reduction, ignored)?.forward(out, total_weight);
    Nn NLLLossBackward(
        grad: In, x: In, target: In, weight: In, reduction: i64, ignored: i64, total_weight: In, out: Out
    ) = Nll::new(x, target, weight, reduction, ignored)?.backward(grad, total_weight, out);
}

#[derive(Clone, Copy)]
struct Nll {
    x: Tensor,
    target: Tensor,
    weight: Tensor,
    reduce: Reduce,
    ignored: i64,
}

impl Nll {
    fn new(x: Tensor, target: Tensor, weight: Tensor, reduction: i64, ignored: i64) -> Result<Self> {
        let (batch, classes) = x.shape.split_at(x.typed(CORE_FLOATS)?.ranked(1..=2)?.rank() - 1);
        target.typed(INDICES | Types::of(&[Uint8]))?.shaped(batch)?;
        weight.of_type(x.dtype)?.shaped(classes)?;
        Ok(Self { x, target, weight, reduce: Reduce::new(reduction)?, ignored })
    }

    fn loss_shaped(self, loss: Tensor) -> Result<Tensor> {
        if self.reduce == Reduce::None && self.x.rank() == 2 { loss.shaped(&self.target.shape) } else { loss.single() }
    }

    /// Each sample that is not ignored, with the position of its class in the input, and its weight.
    fn samples(self, memory: &mut Memory) -> Result<Vec<(usize, usize, f64)>> {
        let weights = memory.reals(self.weight);
        let counted = memory.read(self.target).into_iter().enumerate().filter(|(_, class)| class.int() != self.ignored);
        let describe = |(sample, class)| {
            position(class, weights.len()).map(|class| (sample, sample * weights.len() + class, weights[class]))
        };
        counted.map(describe).collect()
    }

    fn forward(self, out: Tensor, total_weight: Tensor) -> Result<Kernel> {
        let (out, total_weight) =
            (self.loss_shaped(out.typed(CORE_FLOATS)?)?, total_weight.typed(CORE_FLOATS)?.single()?);
        kernel(move |memory| {
            let (x, mut losses, mut total) = (memory.reals(self.x), vec![0.0; self.target.count()], 0.0);
            for (sample, place, weight) in self.samples(memory)? {
                losses[sample] = -weight * x[place];
                total += weight;
            }
            memory.write(out, self.reduce.apply(losses, total))?;
            // Without a reduction the document promises no total.
            memory.write(total_weight, [if self.reduce == Reduce::None { f64::NAN } else { total }])
        })
    }

    fn backward(self, grad: Tensor, total_weight: Tensor, out: Tensor) -> Result<Kernel> {
        let grad = self.loss_shaped(grad.of_type(self.x.dtype)?)?.expand(&[self.target.count()]);
        let (total_weight, out) = (total_weight.of_type(self.x.dtype)?.single()?, out.like(self.x)?);
        kernel(move |memory| {
            let (grad, divisor) = (memory.reals(grad), self.reduce.divisor(memory.reals(total_weight)[0]));
            let mut result = vec![0.0; out.count()];
            for (sample, place, weight) in self.samples(memory)? {
                result[place] = -weight * grad[sample] / divisor;
            }
            memory.write(out, result)
        })
    }
}
