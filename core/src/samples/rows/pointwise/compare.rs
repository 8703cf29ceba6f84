//! The rows of `ops::pointwise::compare`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.eq(x([2, 3]), x([3]));
    Tensor.eq(x([2, 3]), 1);
    Tensor.ne(x([2, 3]), x([3]));
    Tensor.lt(x([2, 3]), x([3]));
    Tensor.le(x([2, 3]), x([2, 1]));
    Tensor.gt(x([2, 3]), 1);
    Tensor.gt(x([2, 3]), x([3]));
    Tensor.ge(x([2, 3]), x([3]));
    Tensor.bitwise_and(x([2, 3]), x([3]));
    Tensor.bitwise_or(x([2, 3]), x([3]));
    Tensor.bitwise_xor(x([2, 3]), x([3]));
}
