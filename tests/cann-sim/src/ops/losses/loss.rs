//! The mean squared error. In every loss a reduction of 0 is none, 1 the mean and 2 the sum.

use crate::ops::pointwise::elementwise::map_reals;
use crate::ops::prelude::*;

operators! {
    // NN loss/mse_loss and loss/mse_loss_grad_v2
    Nn MseLoss(x: In, target: In, reduction: i64, out: Out) = mse(x, target, Reduce::new(reduction)?, out);
    Nn MseLossBackward(grad: In, x: In, target: In, reduction: i64, out: Out) =
        mse_backward(grad, x, target, Reduce::new(reduction)?, out);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reduce {
    None,
    Mean,
    Sum,
}

impl Reduce {
    pub fn new(reduction: i64) -> Result<Self> {
        require!((0..=2).contains(&reduction), "reduction {reduction} is not 0, 1 or 2");
        Ok([Self::None, Self::Mean, Self::Sum][reduction as usize])
    }

    pub fn divisor(self, total_weight: f64) -> f64 {
        if self == Self::Mean { total_weight } else { 1.0 }
    }

    pub fn apply(self, losses: Vec<f64>, total_weight: f64) -> Vec<f64> {
        if self == Self::None { losses } else { vec![losses.iter().sum::<f64>() / self.divisor(total_weight)] }
    }
}

fn mse(x: Tensor, target: Tensor, reduce: Reduce, out: Tensor) -> Result<Kernel> {
    let shape = shape::broadcast(&x.typed(CORE_FLOATS)?.shape, &target.typed(CORE_FLOATS)?.shape)?;
    out.typed(CORE_FLOATS)?.shaped(if reduce == Reduce::None { &shape } else { &[] })?;
    kernel(move |memory| {
        let pairs = memory.reals(x.expand(&shape)).into_iter().zip(memory.reals(target.expand(&shape)));
        let losses = pairs.map(|(x, target)| (x - target).powi(2)).collect();
        memory.write(out, reduce.apply(losses, shape::count(&shape) as f64))
    })
}

fn mse_backward(grad: Tensor, x: Tensor, target: Tensor, reduce: Reduce, out: Tensor) -> Result<Kernel> {
    let scale = 2.0 / reduce.divisor(out.count() as f64);
    let inputs = [grad.of_type(x.dtype)?, x, target.of_type(x.dtype)?];
    map_reals(inputs, CORE_FLOATS, out, move |[grad, x, target]| scale * grad * (x - target))
}
