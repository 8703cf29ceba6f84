//! The rows of `ops::reduction::scan`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.prod(x([2, 2]));
    Tensor.prod(x([2, 3]), 0; keepdim = true);
    Tensor.prod(x([2, 0]), 1);
    Tensor.cumsum(x([2, 5]), 1);
    Tensor.cumsum(x([3, 2]), 0);
    Tensor.cumprod(x([2, 3]), -1);
    Tensor.cummax(x([2, 5]), 1);
    Tensor.cummin(x([5, 2]), 0);
}
