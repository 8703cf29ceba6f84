//! Pooling over three axes.

use super::pool_functions::Pool;
use super::window::per_axis;
use crate::ops::prelude::*;

operators! {
    // NN pooling/max_pool3d_with_argmax_v2
    Nn MaxPool3dWithArgmax(
        x: In, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, out: Out, indices: Out
    ) = Pool::sliding_over(3, of_910b(x)?, [size, stride, padding, dilation], ceil)?.max(out, positions(indices)?);
    // NN pooling/adaptive_max_pool3d
    Nn AdaptiveMaxPool3d(x: In, size: Ints, out: Out, indices: Out) =
        Pool::adaptive(of_910b(x)?, &per_axis(&size, 3, 1, "outputSize")?)?.max(out, positions(indices)?);
    // NN pooling/avg_pool3_d and pooling/avg_pool3_d_grad
    Nn AvgPool3d(
        x: In, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool, divisor: i64, out: Out
    ) = {
        let mut lengths = size.iter().cycle().zip(&x.shape[x.ranked(4..=5)?.rank() - 3..]);
        require!(lengths.all(|(&size, &length)| size <= length as i64), "kernelSize {size:?} exceeds the input");
        windows(x, [size, stride, padding], ceil, count_padding, divisor)?.average(out)
    };
    Nn AvgPool3dBackward(
        grad: In, x: In, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool, divisor: i64,
        out: Out
    ) = {
        require!(size.len() == padding.len(), "kernelSize and padding differ in length");
        windows(of_910b(x)?, [size, stride, padding], ceil, count_padding, divisor)?.average_backward(grad, out)
    };
    // NN pooling/adaptive_avg_pool3d and pooling/adaptive_avg_pool3d_grad
    Nn AdaptiveAvgPool3d(x: In, size: Ints, out: Out) =
        Pool::adaptive(x.typed(CORE_FLOATS)?.filled()?, &per_axis(&size, 3, 1, "outputSize")?)?.average(out);
    Nn AdaptiveAvgPool3dBackward(grad: In, x: In, out: Out) = {
        let stops = &grad.shape[grad.filled()?.ranked(4..=5)?.rank() - 3..];
        Pool::adaptive(x.typed(CORE_FLOATS)?.filled()?, stops)?.average_backward(grad, out)
    };
}

/// For an operator whose list of dtypes is empty on the older chips.
fn of_910b(x: Tensor) -> Result<Tensor> {
    require!(is_910b(), "this chip supports no dtype of {}", x.name);
    x.typed(CORE_FLOATS)?.channels_first()
}

fn positions(indices: Tensor) -> Result<Tensor> {
    if is_950() { indices.typed(INDICES) } else { indices.of_type(Int32) }
}

/// The vector unit computes these, so float32 is kept.
fn windows(x: Tensor, [size, stride, padding]: [Vec<i64>; 3], ceil: bool, padded: bool, divisor: i64) -> Result<Pool> {
    const KEEP_DTYPE: i8 = 0;
    Pool::sliding_over(3, x.channels_first()?, [size, stride, padding, vec![1]], ceil)?
        .dividing(padded, divisor, KEEP_DTYPE)
}
