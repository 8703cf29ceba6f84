//! The rows of `ops::activations::gated`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.swiglu(x([2, 3]), x([2, 3]));
    F.swiglu(x([2, 16]), x([2, 16]));
    F.swiglu(x([]), x([]).fixed());
}
