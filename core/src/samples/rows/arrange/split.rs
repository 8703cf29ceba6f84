//! The rows of `ops::arrange::split`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.split(x([2, 5]), 2, 1);
    Tensor.split(x([5, 2]), [1, 0, 4]);
    torch.split(x([5]), 3);
    torch.split(x([2, 3]), [2, 1], -1);
    Tensor.split_with_sizes(x([2, 3, 2]), [1, 2], 1);
    Tensor.chunk(x([2, 5]), 3, -1);
    Tensor.chunk(x([0, 2]), 2);
    Tensor.tensor_split(x([5, 2]), 3);
    Tensor.tensor_split(x([2, 5]), [3, 1], 1);
    Tensor.unbind(x([2, 3, 2]), 1);
    Tensor.unfold(x([2, 5, 2]), 1, 3, 1);
    Tensor.unfold(x([7]), 0, 2, 3);
    Tensor.unfold(x([]), 0, 1, 1);
    Tensor.hsplit(x([2, 4]), 2);
    Tensor.vsplit(x([3, 2]), [1]);
    Tensor.dsplit(x([1, 2, 3]), 3);
}
