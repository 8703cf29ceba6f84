//! The rows of `ops::arrange::assemble`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    torch.block_diag(x([2, 2]), x([3]));
    Tensor.diagflat(x([1, 2]), 1);
    Tensor.diagonal_scatter(x([2, 3]), x([2]), 1);
    Tensor.select_scatter(x([2, 3]), x([2]), 1, -1);
    Tensor.slice_scatter(x([4]), x([2]); step = 2);
}
