//! The rows of `ops::reduction::extreme`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.max(x([2, 3]));
    Tensor.max(x([2, 3, 4]), 1);
    Tensor.min(x([2, 3]));
    Tensor.min(x([2, 3, 4]), -1; keepdim = true);
    Tensor.amax(x([2, 3, 4]), [0, 2]);
    Tensor.amin(x([2, 3, 4]), 1; keepdim = true);
    Tensor.argmax(x([2, 3]));
    Tensor.argmax(x([2, 3, 4]), 1);
    Tensor.argmin(x([2, 3, 4]), -1; keepdim = true);
    Tensor.aminmax(x([2, 3]); dim = 1);
}
