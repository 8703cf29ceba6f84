//! The rows of `ops::pointwise::select`.

use crate::samples::argument::{mask, x};
use crate::samples::sample::samples;

samples! {
    torch.where(mask([3, 4])) ReadsValues;
    torch.where(mask([2, 3]), x([2, 3]), x([3]));
    torch.where(mask([3]), x([2, 1]), 0);
    Tensor.where(x([2, 3]), mask([2, 3]), x([]));
    Tensor.masked_fill(x([2, 3]), mask([3]), 2);
    Tensor.masked_fill(x([2, 3]), mask([2, 3]), x([]));
}
