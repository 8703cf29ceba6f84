//! The rows of `ops::reduction::integral`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    torch.trapezoid(x([2, 3]), x([3]));
    torch.cumulative_trapezoid(x([3, 2]); dx = 0.5, dim = 0);
    Tensor.logcumsumexp(x([5, 2]), 0);
}
