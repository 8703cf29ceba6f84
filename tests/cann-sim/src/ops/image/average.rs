//! Average pooling.

use super::pool_functions::Pool;
use super::window::per_axis;
use crate::ops::prelude::*;

operators! {
    // NN pooling/avg_pool3_d and pooling/avg_pool3_d_grad
    Nn AvgPool2d(
        x: In, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool, divisor: i64, cube: i8,
        out: Out
    ) = {
        require!(cube != 3 && !(cube == 1 && is_910b() && x.dtype == Float32), "cubeMathType cannot be {cube}");
        let pool = Pool::sliding(x.channels_first()?, [size, stride, padding, vec![1]], ceil)?;
        pool.dividing(count_padding, divisor, cube)?.average(out)
    };
    Nn AvgPool2dBackward(
        grad: In, x: In, size: Ints, stride: Ints, padding: Ints, ceil: bool, count_padding: bool, divisor: i64,
        cube: i8, out: Out
    ) = {
        require!(is_910b() || divisor.abs() <= 255, "divisorOverride is outside -255..=255");
        let pool = Pool::sliding(x.channels_first()?, [size, stride, padding, vec![1]], ceil)?;
        pool.dividing(count_padding, divisor, cube)?.average_backward(grad, out)
    };
    // NN pooling/adaptive_avg_pool2d and pooling/adaptive_avg_pool2d_grad
    Nn AdaptiveAvgPool2d(x: In, size: Ints, out: Out) =
        Pool::adaptive(x.typed(CORE_FLOATS)?.channels_first()?, &per_axis(&size, 2, 0, "outputSize")?)?.average(out);
    Nn AdaptiveAvgPool2dBackward(grad: In, x: In, out: Out) =
        Pool::adaptive(x.typed(CORE_FLOATS)?, &grad.shape[grad.ranked(3..=4)?.rank() - 2..])?
            .average_backward(grad, out);
}
