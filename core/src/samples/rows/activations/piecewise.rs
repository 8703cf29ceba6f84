//! The rows of `ops::activations::piecewise`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.leaky_relu(x([2, 3]));
    F.leaky_relu_(x([2, 3]), -0.5);
    F.prelu(x([2, 3, 2]), x([3]));
    F.prelu(x([]), x([1]));
    F.hardtanh(x([2, 3]));
    F.hardtanh_(x([2, 3]), 0, 1.5);
    F.relu6(x([2, 3]));
    F.hardsigmoid(x([2, 3]));
    F.hardswish(x([2, 3]));
}
