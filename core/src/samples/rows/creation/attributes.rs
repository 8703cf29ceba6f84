//! The rows of `ops::creation::attributes`.

use crate::base::DType;
use crate::samples::argument::{DEVICE, mask, positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.contiguous(x([2, 3]));
    Tensor.clone(x([2, 3]));
    Tensor.copy_(x([2, 3]), x([3]));
    Tensor.to(x([2, 3]), DType::Float16);
    Tensor.to(x([2, 3]), DEVICE);
    Tensor.type(x([2, 3]), DType::Int64);
    Tensor.type_as(x([2, 3]), mask([1]));
    Tensor.bool(x([2, 3]));
    Tensor.byte(positive([2, 3]));
    Tensor.char(x([2, 3]));
    Tensor.short(x([2, 3]));
    Tensor.int(x([2, 3]));
    Tensor.long(x([2, 3]));
    Tensor.half(x([2, 3]));
    Tensor.bfloat16(x([2, 3]));
    Tensor.float(x([2, 3]));
    Tensor.double(x([2, 3]));
    Tensor.cpu(x([2, 3])) ReadsValues;
}
