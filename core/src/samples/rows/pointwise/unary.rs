//! The rows of `ops::pointwise::unary`.

use crate::samples::argument::{positive, x, z};
use crate::samples::sample::samples;

samples! {
    Tensor.neg(x([2, 3]));
    Tensor.neg(x([]));
    torch.abs(z([2, 3]));
    Tensor.neg(x([2, 0]));
    Tensor.abs(x([2, 3]));
    Tensor.sign(x([2, 3]));
    Tensor.exp(x([2, 3]));
    Tensor.log(positive([2, 3]));
    Tensor.sqrt(positive([2, 3]));
    Tensor.bitwise_not(x([2, 3]));
    Tensor.square(x([2, 3]));
    Tensor.reciprocal(x([2, 3]));
    Tensor.rsqrt(positive([2, 3]));
}
