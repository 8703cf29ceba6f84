//! The rows of `ops::pointwise::clamp`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.clamp_min(x([2, 3]), x([3]));
    Tensor.clamp_max(x([2, 3]), x([3]));
    Tensor.clamp(x([2, 3]), -1, 1);
    Tensor.clamp(x([2, 3]); max = 1);
    Tensor.clamp(x([2, 3]), x([3]), positive([2, 1]));
}
