//! The rows of `ops::pointwise::ternary`.

use crate::samples::argument::{probabilities, x};
use crate::samples::sample::samples;

samples! {
    Tensor.lerp(x([2, 3]), x([3]), 0.25);
    Tensor.lerp(x([2, 3]), x([3]), probabilities([2, 3]));
    // Their kernels run only where no gradient is needed.
    Tensor.lerp(x([2, 3]).fixed(), x([3]).fixed(), probabilities([3]).fixed());
    Tensor.addcdiv(x([2, 3]).fixed(), x([3]).fixed(), x([2, 1]).fixed(); value = 2);
    Tensor.addcmul(x([2, 3]), x([3]), x([2, 1]); value = 2);
    Tensor.addcdiv(x([2, 3]), x([3]), x([2, 1]); value = 2);
}
