//! The rows of `ops::linalg::products`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.mv(x([2, 3]), x([3]));
    Tensor.dot(x([3]), x([3]));
    Tensor.outer(x([2]), x([3]));
    Tensor.trace(x([2, 3]));
    torch.tensordot(x([2, 3, 2]), x([3, 2, 2]));
    torch.tensordot(x([2, 1, 3]), x([3, 2, 2]), [[2, 1], [0, -1]]);
    torch.tensordot(x([2]), x([3]), 0);
}
