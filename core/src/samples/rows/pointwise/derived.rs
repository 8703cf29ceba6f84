//! The rows of `ops::pointwise::derived`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.signbit(x([2, 3]));
    Tensor.copysign(x([2, 3]), x([3]));
    Tensor.positive(x([3]));
    Tensor.isposinf(x([3]));
    Tensor.isneginf(x([3]));
    Tensor.fmax(x([2, 3]), x([3]));
    Tensor.fmin(x([2, 3]), x([3]));
    Tensor.heaviside(x([2, 3]), x([3]));
    Tensor.deg2rad(x([3]));
    Tensor.rad2deg(x([3]));
    Tensor.ldexp(x([2, 3]), x([3]));
    Tensor.logaddexp2(x([2, 3]), x([3]));
    Tensor.float_power(positive([2, 3]), x([3]));
    torch.rsub(x([2, 3]), x([3]); alpha = 2);
}
