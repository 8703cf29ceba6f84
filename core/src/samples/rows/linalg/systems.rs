//! The rows of `ops::linalg::systems`.

use crate::samples::argument::{dominant, x};
use crate::samples::sample::samples;

samples! {
    linalg.solve(x([3, 3]), x([2, 3, 2])) RunsOnHost;
    linalg.solve(dominant([2, 3, 3]), x([2, 3])) RunsOnHost;
    linalg.solve_ex(dominant([2, 1, 2, 2]), x([2, 3, 2]); left = false) RunsOnHost;
    linalg.inv(x([3, 3])) RunsOnHost;
    linalg.inv_ex(dominant([2, 2, 2])) RunsOnHost;
    Tensor.inverse(dominant([2, 2])) RunsOnHost;
    linalg.det(x([3, 3])) RunsOnHost;
    Tensor.det(dominant([2, 2, 2])) RunsOnHost;
    linalg.slogdet(x([3, 3])) RunsOnHost;
    Tensor.slogdet(dominant([2, 2, 2])) RunsOnHost;
    Tensor.logdet(dominant([2, 2, 2])) RunsOnHost;
}
