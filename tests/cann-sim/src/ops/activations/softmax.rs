//! Softmax and its logarithm.

use crate::ops::prelude::*;

operators! {
    // NN activation/softmax_v2 and activation/log_softmax_v2
    Nn Softmax(x: In, dim: i64, out: Out) = along([x], FLOATS, dim, out, |[x]| softmax(x));
    Nn LogSoftmax(x: In, dim: i64, out: Out) = along([x], FLOATS, dim, out, |[x]| log_softmax(x));
    // NN activation/softmax_grad and activation/log_softmax_grad
    Nn SoftmaxBackward(grad: In, output: In, dim: i64, out: Out) =
        along([grad, output], CORE_FLOATS, dim, out, |[grad, output]| softmax_backward(grad, output));
    Nn LogSoftmaxBackward(grad: In, output: In, dim: i64, out: Out) =
        along([grad, output], CORE_FLOATS, dim, out, |[grad, output]| log_softmax_backward(grad, output));
}

/// Applies a function to each line of the inputs along a dim.
fn along<const N: usize>(
    inputs: [Tensor; N],
    types: Types,
    dim: i64,
    out: Tensor,
    function: fn([&[f64]; N]) -> Vec<f64>,
) -> Result<Kernel> {
    for input in inputs {
        input.typed(types)?.like(inputs[0])?;
    }
    let axis = out.typed(types)?.shaped(&inputs[0].shape)?.axis(dim)?;
    let length = out.at_least_1d().shape[axis];
    kernel(move |memory| {
        let values = inputs.map(|input| memory.reals(input.axes_last(&[axis])));
        let line = |start: usize| function(values.each_ref().map(|values| &values[start..start + length]));
        memory.write(out.axes_last(&[axis]), (0..out.count()).step_by(length.max(1)).flat_map(line))
    })
}

fn log_softmax(x: &[f64]) -> Vec<f64> {
    let peak = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let log_sum = x.iter().map(|x| (x - peak).exp()).sum::<f64>().ln();
    x.iter().map(|x| x - peak - log_sum).collect()
}

fn softmax(x: &[f64]) -> Vec<f64> {
    log_softmax(x).into_iter().map(f64::exp).collect()
}

fn softmax_backward(grad: &[f64], output: &[f64]) -> Vec<f64> {
    let along_output = dot(grad, output);
    grad.iter().zip(output).map(|(grad, output)| output * (grad - along_output)).collect()
}

fn log_softmax_backward(grad: &[f64], output: &[f64]) -> Vec<f64> {
    let sum: f64 = grad.iter().sum();
    grad.iter().zip(output).map(|(grad, output)| grad - output.exp() * sum).collect()
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
