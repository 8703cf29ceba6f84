//! The rows of `ops::linalg::matmul`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.matmul(x([3]), x([3]));
    Tensor.matmul(x([3]), x([3, 2]));
    Tensor.matmul(x([2, 3]), x([3]));
    Tensor.matmul(x([2, 3]), x([3, 4]));
    Tensor.matmul(x([2, 2, 3]), x([3, 2]));
    Tensor.matmul(x([3]), x([2, 3, 2]));
    Tensor.matmul(x([2, 1, 2, 3]), x([2, 3, 2]));
    Tensor.matmul(x([2, 0]), x([0, 3]));
    Tensor.mm(x([2, 3]), x([3, 4]));
    Tensor.bmm(x([2, 2, 3]), x([2, 3, 2]));
    Tensor.addmm(x([4]), x([2, 3]), x([3, 4]));
    Tensor.addmm(x([2, 4]), x([2, 3]), x([3, 4]); beta = 2, alpha = 3);
    Tensor.addmm(x([2, 1]), x([2, 3]), x([3, 4]); beta = 0);
    Tensor.matmul(x([2, 2, 2, 3]), x([2, 2, 3, 2]));
    Tensor.matmul(x([2, 3]), x([2, 3, 2]));
    Tensor.baddbmm(x([2, 2, 2]), x([2, 2, 3]), x([2, 3, 2]); beta = 2, alpha = 3);
    Tensor.baddbmm(x([2]), x([2, 2, 3]), x([2, 3, 2]));
    F.linear(x([2, 3]), x([4, 3]), x([4]));
    F.linear(x([2, 2, 3]), x([4, 3]), x([4]));
    F.linear(x([3]), x([4, 3]));
}
