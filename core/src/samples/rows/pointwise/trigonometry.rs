//! The rows of `ops::pointwise::trigonometry`.

use crate::samples::argument::{above_one, probabilities, x};
use crate::samples::sample::samples;

samples! {
    Tensor.sin(x([2, 3]));
    Tensor.cos(x([2, 3]));
    Tensor.atan(x([2, 3]));
    Tensor.sinh(x([2, 3]));
    Tensor.cosh(x([2, 3]));
    Tensor.asinh(x([2, 3]));
    Tensor.tan(probabilities([2, 3]));
    Tensor.asin(probabilities([2, 3]));
    Tensor.acos(probabilities([2, 3]));
    Tensor.atanh(probabilities([2, 3]));
    Tensor.acosh(above_one([2, 3]));
}
