//! The rows of `ops::reduction::reduce`.

use crate::base::DType;
use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.sum(x([2, 3, 4]));
    Tensor.sum(x([2, 3, 4]), 1);
    Tensor.sum(x([2, 3, 4]), [0, -1]; keepdim = true);
    Tensor.sum(x([2, 3]), 0; dtype = DType::Float32);
    Tensor.sum(x([]));
    Tensor.sum(x([2, 0]), 1);
    Tensor.mean(x([2, 3, 4]));
    Tensor.mean(x([2, 3, 4]), [0, 2]);
    Tensor.mean(x([2, 3]), -1; keepdim = true);
    Tensor.sum_to_size(x([2, 3, 2]), [3, 1]);
}
