//! The rows of `ops::activations::shrink`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.celu(x([2, 3]), 0.5);
    F.threshold(x([2, 3]), 1, 3);
    F.hardshrink(x([2, 3]), 1.0);
    F.softshrink(x([2, 3]), 1.0);
    F.softsign(x([2, 3]));
    F.tanhshrink(x([2, 3]));
    F.softmin(x([2, 3]), 1);
}
