//! The rows of `ops::pointwise::integer`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.bitwise_left_shift(x([2, 3]), positive([3]));
    Tensor.bitwise_right_shift(x([2, 3]), 1);
    Tensor.gcd(x([2, 3]), x([3]));
    Tensor.lcm(x([2, 3]), x([3]));
}
