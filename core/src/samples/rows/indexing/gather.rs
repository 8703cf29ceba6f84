//! The rows of `ops::indexing::gather`.

use crate::samples::argument::{below, distinct, x};
use crate::samples::sample::samples;

samples! {
    Tensor.gather(x([3, 4]), 1, below(4, [2, 5]));
    Tensor.gather(x([3, 2, 2]), 0, below(3, [4, 1, 2]));
    Tensor.gather(x([]), 0, below(1, []));
    Tensor.take_along_dim(x([3, 4]), below(4, [1, 2]), 1);
    Tensor.take_along_dim(x([2, 3]), below(6, [2, 2]));
    Tensor.scatter(x([3, 4]), 1, distinct(4, [2, 2]), x([3, 3]));
    Tensor.scatter(x([3, 4]), 0, below(3, [2, 4]), 1);
    Tensor.scatter(x([3, 4]).fixed(), 0, below(3, [4, 2]), x([4, 2]).fixed(); reduce = "multiply");
    Tensor.scatter_add(x([3, 4]), 0, below(3, [5, 3]), x([5, 3]));
    Tensor.scatter_add(x([3, 2]), 1, below(2, [2, 4]), x([2, 4]));
}
