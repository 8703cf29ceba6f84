//! Max pooling.

use super::pool_functions::Pool;
use super::window::per_axis;
use crate::ops::prelude::*;

operators! {
    // NN pooling/max_pool3d_with_argmax_v2 and pooling/max_pool3d_grad_with_argmax
    Nn MaxPool2dWithIndices(
        x: In, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, out: Out, indices: Out
    ) = Pool::sliding(x, [size, stride, padding, dilation], ceil)?.max(out, indices.typed(INDICES)?);
    Nn MaxPool2dWithIndicesBackward(
        grad: In, x: In, indices: In, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, out: Out
    ) = Pool::sliding(x.of_type(Float32)?, [size, stride, padding, dilation], ceil)?
        .max_backward(grad, indices.of_type(Int32)?, out);
    Nn MaxPool2dWithMask(
        x: In, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, out: Out, mask: Out
    ) = Pool::sliding(x, [size, stride, padding, dilation], ceil)?.max(out, mask.of_type(Int8)?);
    Nn MaxPool2dWithMaskBackward(
        grad: In, x: In, mask: In, size: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, out: Out
    ) = Pool::sliding(x.ranked(4..=4)?.channels_first()?, [size, stride, padding, dilation], ceil)?
        .max_backward(grad, mask.of_type(Int8)?, out);
    // NN pooling/adaptive_max_pool2d
    Nn AdaptiveMaxPool2d(x: In, size: Ints, out: Out, indices: Out) =
        Pool::adaptive(x.typed(FLOATS)?.channels_first()?, &per_axis(&size, 2, 0, "outputSize")?)?
            .max(out, indices.of_type(Int64)?);
}
