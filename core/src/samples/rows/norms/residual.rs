//! The rows of `ops::norms::residual`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.add_rms_norm(x([2, 5]), x([2, 5]), x([5]), 0.5);
    F.add_rms_norm(x([2, 1, 4]).fixed(), x([2, 1, 4]).fixed(), x([4]));
    F.add_rms_norm(x([2, 3]), x([3]), x([3]), 0.5);
}
