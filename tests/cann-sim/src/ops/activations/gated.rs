//! SwiGLU, of the two halves of one tensor.

use super::activation::sigmoid;
use crate::ops::prelude::*;

operators! {
    // NN activation/swi_glu and activation/swi_glu_grad
    Nn SwiGlu(x: In, dim: i64, out: Out) = {
        let [gate, up] = halves(x.contiguous()?, dim)?;
        out.like(gate)?.contiguous()?;
        kernel(move |memory| {
            let pairs = memory.reals(gate).into_iter().zip(memory.reals(up));
            memory.write(out, pairs.map(|(gate, up)| gate * sigmoid(gate) * up))
        })
    };
    Nn SwiGluGrad(grad: In, x: In, dim: i64, out: Out) = {
        let ([gate, up], outputs) = (halves(x.filled()?, dim)?, halves(out.like(x)?.contiguous()?, dim)?);
        grad.like(gate)?;
        let run = shape::count(&x.shape[x.axis(dim)?..]) * x.dtype.size();
        require!(run.is_multiple_of(64), TILING, "x is not a multiple of 64 bytes");
        kernel(move |memory| {
            let [grad, gate, up] = [grad, gate, up].map(|tensor| memory.reals(tensor));
            let slope = |x: f64| sigmoid(x) + sigmoid(x) * (1.0 - sigmoid(x)) * x;
            memory.write(outputs[0], (0..grad.len()).map(|at| grad[at] * slope(gate[at]) * up[at]))?;
            memory.write(outputs[1], (0..grad.len()).map(|at| grad[at] * sigmoid(gate[at]) * gate[at]))
        })
    };
}

fn halves(x: Tensor, dim: i64) -> Result<[Tensor; 2]> {
    needs_910b()?;
    let axis = x.typed(CORE_FLOATS)?.ranked(1..=8)?.axis(dim)?;
    require!(x.shape[axis].is_multiple_of(2), TILING, "the axis to split has an odd size");
    Ok([0, 1].map(|half| x.narrow(axis, half * x.shape[axis] / 2, x.shape[axis] / 2)))
}
