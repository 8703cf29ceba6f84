//! The rows of `ops::pointwise::classify`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.isclose(x([2, 3]), x([3]); atol = 1);
    Tensor.allclose(x([2, 3]), x([3]); atol = 9) ReadsValues;
    Tensor.equal(x([2, 3]), x([2, 3])) ReadsValues;
    Tensor.isnan(x([2, 3]));
    Tensor.isinf(x([2, 3]));
    Tensor.isfinite(x([2, 3]));
    Tensor.nan_to_num(x([2, 3]));
}
