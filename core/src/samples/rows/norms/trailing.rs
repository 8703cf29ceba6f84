//! The rows of `ops::norms::trailing`.

use crate::samples::argument::{NONE, x};
use crate::samples::sample::samples;

samples! {
    F.layer_norm(x([2, 5]), [5]);
    F.layer_norm(x([5, 3]), [3], x([3]), x([3]));
    F.layer_norm(x([2, 2, 3]), [2, 3], x([2, 3]); eps = 0.5);
    F.layer_norm(x([2, 3]).fixed(), [3], NONE, x([3]));
    F.layer_norm(x([0, 3]), [3], x([3]), x([3]));
    F.rms_norm(x([2, 5]), [5]);
    F.rms_norm(x([2, 2, 3]), [2, 3], x([2, 3]), 0.5);
}
