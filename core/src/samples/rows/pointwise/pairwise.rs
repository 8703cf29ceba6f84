//! The rows of `ops::pointwise::pairwise`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.atan2(x([2, 3]), x([3]));
    Tensor.hypot(x([2, 3]), x([3]));
    Tensor.logaddexp(x([2, 3]), x([3]));
    Tensor.fmod(x([2, 3]), x([3]));
    Tensor.fmod(x([2, 3]), 3);
    Tensor.xlogy(x([2, 3]), positive([3]));
}
