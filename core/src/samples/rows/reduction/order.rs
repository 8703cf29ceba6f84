//! The rows of `ops::reduction::order`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.sort(x([2, 5]));
    Tensor.sort(x([4, 2]), 0, true);
    Tensor.argsort(x([2, 5]));
    Tensor.topk(x([2, 5]), 2);
    Tensor.topk(x([5, 2]), 3, 0, false);
    Tensor.kthvalue(x([2, 5]), 2);
    Tensor.median(x([2, 3]));
    Tensor.median(x([2, 4]), 1);
    Tensor.msort(x([3, 2]));
    Tensor.mode(x([7, 2]), 0);
}
