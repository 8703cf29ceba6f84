//! The rows of `ops::pointwise::logical`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.logical_and(x([2, 3]), x([3]));
    Tensor.logical_or(x([2, 3]), x([3]));
    Tensor.logical_xor(x([2, 3]), x([3]));
    Tensor.logical_not(x([2, 3]));
}
