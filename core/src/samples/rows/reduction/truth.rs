//! The rows of `ops::reduction::truth`.

use crate::samples::argument::{mask, x};
use crate::samples::sample::samples;

samples! {
    Tensor.all(mask([2, 3]), 0);
    Tensor.any(x([2, 3]));
    Tensor.any(x([2, 0]), 1);
    Tensor.count_nonzero(mask([2, 3]), 1);
}
