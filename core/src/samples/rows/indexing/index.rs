//! The rows of `ops::indexing::index`.

use crate::samples::argument::{below, mask, x};
use crate::samples::sample::samples;

samples! {
    Tensor.index_select(x([3, 4]), 1, below(4, [6]));
    Tensor.index_select(x([3, 4]), 0, below(3, [2]));
    Tensor.nonzero(mask([3, 4])) ReadsValues;
    Tensor.nonzero(x([2, 3]); as_tuple = true) ReadsValues;
}
