//! The rows of `ops::losses::cross_entropy`.

use crate::samples::argument::{below, positive, probabilities, x};
use crate::samples::sample::samples;

samples! {
    F.cross_entropy(x([4, 3]), below(3, [4]));
    F.cross_entropy(x([4, 3]), below(3, [4]); reduction = "none", ignore_index = 1);
    F.cross_entropy(x([4, 3]), below(3, [4]); weight = positive([3]).fixed(), ignore_index = 0);
    F.cross_entropy(x([4, 3]), below(3, [4]); weight = positive([3]).fixed(), label_smoothing = 0.2);
    F.cross_entropy(x([4, 3]), below(3, [4]); reduction = "none", ignore_index = 1, label_smoothing = 0.3);
    F.cross_entropy(x([2, 19]), below(19, [2]); reduction = "sum", label_smoothing = 0.1);
    F.cross_entropy(x([3]), below(3, []); reduction = "none");
    F.cross_entropy(x([2, 3, 2]), below(3, [2, 2]); weight = positive([3]).fixed(), label_smoothing = 0.2);
    F.cross_entropy(x([2, 3, 2]), below(3, [2, 2]); reduction = "sum");
    F.cross_entropy(x([4, 3]), probabilities([4, 3]));
    F.cross_entropy(x([4, 3]), probabilities([4, 3]); weight = positive([3]).fixed(), label_smoothing = 0.2);
}
