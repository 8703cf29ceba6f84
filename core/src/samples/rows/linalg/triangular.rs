//! The rows of `ops::linalg::triangular`.

use crate::samples::argument::{dominant, x};
use crate::samples::sample::samples;

samples! {
    linalg.cholesky(dominant([2, 3, 3]).symmetric()) RunsOnHost;
    linalg.cholesky_ex(dominant([3, 3]).symmetric(); upper = true) RunsOnHost;
    linalg.solve_triangular(dominant([3, 3]), x([2, 3, 2]); upper = false) RunsOnHost;
    linalg.solve_triangular(dominant([2, 3, 3]), x([2, 3]); upper = true, left = false, unitriangular = true) RunsOnHost;
    Tensor.cholesky_solve(x([3, 2]), dominant([2, 3, 3]).lower()) RunsOnHost;
    Tensor.cholesky_inverse(dominant([3, 3]).lower()) RunsOnHost;
}
