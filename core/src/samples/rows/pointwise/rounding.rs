//! The rows of `ops::pointwise::rounding`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.floor(x([2, 3]));
    Tensor.ceil(x([2, 3]));
    Tensor.trunc(x([2, 3]));
    Tensor.round(x([2, 3]));
    Tensor.frac(x([2, 3]));
    Tensor.round(x([2, 3]); decimals = 1);
}
