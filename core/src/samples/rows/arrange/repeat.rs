//! The rows of `ops::arrange::repeat`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    Tensor.repeat(x([2, 1, 3]), 2, 1, 3, 2);
    Tensor.repeat(x([2]), 0);
    Tensor.tile(x([2, 3]), 2);
    Tensor.repeat_interleave(x([2, 3]), 2, 1);
    Tensor.repeat_interleave(x([2, 2]), 3);
    Tensor.repeat_interleave(x([2, 4]), below(3, [4]), -1) ReadsValues;
    torch.repeat_interleave(below(3, [4])) ReadsValues;
}
