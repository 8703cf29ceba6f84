//! The rows of `ops::arrange::diagonal`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.tril(x([2, 3, 4]), 1);
    Tensor.triu(x([4, 3]), -1);
    Tensor.diagonal(x([3, 2, 4]), 1, 2, 0);
    Tensor.diag_embed(x([2, 2]), -1, 0, 2);
    Tensor.diag(x([3]), 1);
    Tensor.diag(x([3, 4]), -1);
    Tensor.fill_diagonal_(x([3, 4]), 1);
}
