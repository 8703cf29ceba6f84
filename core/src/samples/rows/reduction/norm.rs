//! The rows of `ops::reduction::norm`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.norm(x([2, 3]));
    Tensor.norm(x([2, 3]), 1, 0);
    Tensor.norm(x([2, 3]), 3, 1, true);
    Tensor.norm(x([2, 3]), f64::INFINITY, 1);
}
