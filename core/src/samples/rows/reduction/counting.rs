//! The rows of `ops::reduction::counting`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    Tensor.unique(x([2, 3]); return_inverse = true, return_counts = true) ReadsValues;
    Tensor.unique(below(2, [6, 2]); dim = 0) ReadsValues;
    Tensor.unique_consecutive(below(2, [7]); return_counts = true) ReadsValues;
    Tensor.bincount(below(4, [7])) ReadsValues;
}
