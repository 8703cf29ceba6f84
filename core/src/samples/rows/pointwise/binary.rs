//! The rows of `ops::pointwise::binary`.

use crate::base::DType;
use crate::samples::argument::{mask, positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.add(x([2, 3]), x([2, 3]));
    Tensor.add(x([2, 3]), x([3]); alpha = 2);
    Tensor.add(x([2, 1, 3]), x([4, 1]));
    Tensor.add(x([2, 3]), x([]));
    Tensor.add(x([2, 0]), x([1]));
    Tensor.add(x([2, 3]), 3);
    Tensor.add(x([2, 3]), x([3]).of(DType::Int32));
    Tensor.sub(x([2, 3]), x([2, 1]); alpha = 3);
    Tensor.sub(x([2, 3]), 1.5);
    torch.sub(2, x([2, 3]));
    Tensor.mul(x([2, 3]), x([2, 3]));
    Tensor.mul(x([2, 3]), x([3]));
    Tensor.mul(x([2, 3]), -2);
    Tensor.mul(x([2, 3]), mask([3]));
    Tensor.div(x([2, 3]), x([3]));
    Tensor.div(x([2, 3]), 4);
    torch.div(3, x([2, 3]));
    Tensor.div(x([2, 3]), x([3]); rounding_mode = "trunc");
    Tensor.div(x([2, 3]), x([3]); rounding_mode = "floor");
    Tensor.floor_divide(x([2, 3]), x([2, 3]));
    Tensor.remainder(x([2, 3]), x([3]));
    Tensor.remainder(x([2, 3]), 3);
    Tensor.pow(positive([2, 3]), x([3]));
    Tensor.pow(x([2, 3]), 2);
    Tensor.pow(x([2, 3]), 3);
    Tensor.pow(positive([2, 3]), -0.5);
    torch.pow(2, positive([2, 3]));
    Tensor.maximum(x([2, 3]), x([3]));
    Tensor.minimum(x([2, 3]), x([3]));
}
