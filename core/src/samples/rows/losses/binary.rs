//! The rows of `ops::losses::binary`.

use crate::samples::argument::{positive, probabilities, x};
use crate::samples::sample::samples;

samples! {
    F.binary_cross_entropy(probabilities([2, 3]), probabilities([2, 3]));
    F.binary_cross_entropy(probabilities([2, 3]), probabilities([2, 3]), positive([3]); reduction = "none");
    F.binary_cross_entropy_with_logits(x([2, 3]), probabilities([2, 3]));
    F.binary_cross_entropy_with_logits(x([2, 3]), probabilities([2, 3]), positive([2, 1]); pos_weight = positive([3]));
    F.kl_div(x([2, 3]), probabilities([2, 3]); reduction = "batchmean");
    F.kl_div(x([2, 3]), x([2, 3]); reduction = "none", log_target = true);
}
