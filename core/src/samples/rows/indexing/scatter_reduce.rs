//! The rows of `ops::indexing::scatter_reduce`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    Tensor.scatter_reduce(x([2, 3]), 1, below(3, [2, 4]), x([2, 5]), "sum"; include_self = false);
    Tensor.scatter_reduce(x([2, 3]), 1, below(3, [2, 4]), x([2, 4]), "mean");
    Tensor.scatter_reduce(x([3]), 0, below(3, [4]), x([4]), "prod");
    Tensor.scatter_reduce(x([3, 2]), 0, below(2, [7, 2]), x([7, 2]), "amax"; include_self = false);
    Tensor.index_reduce(x([2, 3]), 1, below(3, [4]), x([2, 4]), "amin");
}
