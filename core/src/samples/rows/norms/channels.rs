//! The rows of `ops::norms::channels`.

use crate::samples::argument::{NONE, positive, x};
use crate::samples::sample::samples;

samples! {
    F.group_norm(x([2, 4, 3]), 2, x([4]), x([4]));
    F.group_norm(x([2, 6]), 2; eps = 0.5);
    F.group_norm(x([2, 4]), 1, x([4]));
    F.batch_norm(x([5, 3]), NONE, NONE, x([3]), x([3]), true);
    F.batch_norm(x([2, 2, 2, 2]), NONE, NONE, x([2]), x([2]), true);
    F.batch_norm(x([3, 2, 2]), NONE, NONE; training = true, eps = 0.5);
    F.batch_norm(x([2, 3, 2]), x([3]).fixed(), positive([3]).fixed(), x([3]), x([3]));
    F.batch_norm(x([4, 3]), x([3]).fixed(), positive([3]).fixed());
    F.instance_norm(x([2, 2, 4]); weight = x([2]), bias = x([2]));
    F.instance_norm(x([2, 2, 3]), x([2]).fixed(), positive([2]).fixed(); use_input_stats = false);
}
