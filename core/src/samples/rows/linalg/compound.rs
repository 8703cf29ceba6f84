//! The rows of `ops::linalg::compound`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.addmv(x([2]), x([2, 3]), x([3]); beta = 2);
    Tensor.addbmm(x([2]), x([2, 2, 3]), x([2, 3, 2]); alpha = 2);
    Tensor.addr(x([3]), x([2]), x([3]); beta = 2, alpha = 3);
    Tensor.vdot(positive([3]), positive([3]));
    Tensor.inner(x([2, 3]), x([4, 3]));
    Tensor.cross(x([2, 3]), x([1, 3]), 1);
    Tensor.kron(x([2, 2]), x([3]));
    F.bilinear(x([2, 2]), x([2, 3]), x([2, 2, 3]), x([2]));
}
