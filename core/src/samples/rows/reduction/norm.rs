//! The rows of `ops::reduction::norm`.

use crate::samples::argument::{dominant, x};
use crate::samples::sample::samples;

samples! {
    Tensor.norm(x([2, 3]));
    Tensor.norm(x([2, 3]), 1, 0);
    Tensor.norm(x([2, 3]), 3, 1, true);
    Tensor.norm(x([2, 3]), f64::INFINITY, 1);
    linalg.matrix_norm(x([2, 3, 2]), -1, [2, 0]);
    linalg.matrix_norm(dominant([2, 2, 3]), 2) RunsOnHost;
    linalg.matrix_norm(dominant([3, 2]), "nuc", [1, 0], true) RunsOnHost;
}
