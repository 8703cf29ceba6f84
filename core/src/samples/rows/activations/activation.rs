//! The rows of `ops::activations::activation`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.relu(x([2, 3]));
    Tensor.sigmoid(x([2, 3]));
    Tensor.tanh(x([2, 3]));
    F.relu(x([2, 3]));
    F.relu(x([2, 3]); inplace = true);
    F.sigmoid(x([2, 3]));
    F.tanh(x([2, 3]));
}
