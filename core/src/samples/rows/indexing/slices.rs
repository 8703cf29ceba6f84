//! The rows of `ops::indexing::slices`.

use crate::samples::argument::{below, distinct, mask, x};
use crate::samples::sample::samples;

samples! {
    Tensor.take(x([2, 3]), below(6, [2, 2]));
    Tensor.index_add(x([3, 4]), 1, below(4, [5]), x([3, 5]); alpha = 2);
    Tensor.index_copy(x([3, 4]), 0, distinct(3, [2]), x([2, 4]));
    Tensor.index_fill(x([3, 4]), 1, below(4, [2]), 1);
    Tensor.index_fill(x([3, 4]), 0, below(2, [3]), x([]));
    Tensor.masked_select(x([3, 4]), mask([4])) ReadsValues;
    Tensor.masked_scatter(x([3, 4]), mask([4]), x([2, 6]));
}
