//! The rows of `ops::activations::softmax`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.softmax(x([2, 5]), -1);
    Tensor.softmax(x([2, 3, 4]), 1);
    Tensor.softmax(x([]), 0);
    Tensor.log_softmax(x([2, 5]), -1);
    Tensor.log_softmax(x([3, 2, 2]), 0);
}
