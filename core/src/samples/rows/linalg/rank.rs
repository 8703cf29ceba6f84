//! The rows of `ops::linalg::rank`.

use crate::samples::argument::{dominant, x};
use crate::samples::sample::samples;

samples! {
    linalg.matrix_rank(dominant([2, 3, 2]); atol = 3.0) RunsOnHost;
    linalg.matrix_rank(dominant([3, 3]).symmetric(), 6.0, true) RunsOnHost;
    linalg.pinv(dominant([2, 3, 2])) RunsOnHost;
    linalg.pinv(dominant([3, 3]).symmetric(); hermitian = true) RunsOnHost;
    Tensor.pinverse(dominant([2, 3])) RunsOnHost;
    linalg.lstsq(dominant([2, 3, 2]), x([2, 3])) RunsOnHost;
    linalg.lstsq(dominant([3, 2]), x([3, 2]); driver = "gels") RunsOnHost;
    linalg.lstsq(dominant([2, 3]), x([2]); driver = "gels") RunsOnHost;
    linalg.cond(dominant([2, 3, 2])) RunsOnHost;
    linalg.cond(dominant([3, 3]), "fro") RunsOnHost;
}
