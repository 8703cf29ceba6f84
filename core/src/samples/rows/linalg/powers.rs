//! The rows of `ops::linalg::powers`.

use crate::samples::argument::{list, positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.matrix_power(x([2, 2, 2]), 5);
    Tensor.matrix_power(x([2, 2]), 0);
    Tensor.matrix_exp(positive([2, 2, 2]));
    linalg.multi_dot(list![positive([2]), positive([2, 3]), positive([3, 2]), positive([2, 4])]);
    linalg.vecdot(x([2, 3]), x([3]));
    linalg.diagonal(x([2, 2, 3]); offset = 1);
}
