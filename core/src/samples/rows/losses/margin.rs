//! The rows of `ops::losses::margin`.

use crate::samples::argument::{below, positive, probabilities, x};
use crate::samples::sample::samples;

samples! {
    F.margin_ranking_loss(x([4]), x([4]), x([4]), 0.5);
    F.hinge_embedding_loss(x([4]), x([4]).fixed(); reduction = "none");
    F.cosine_embedding_loss(x([4, 3]), x([4, 3]), below(2, [4]));
    F.triplet_margin_loss(x([2, 3]), x([2, 3]), x([2, 3]); swap = true);
    F.soft_margin_loss(x([4]), x([4]));
    F.multilabel_soft_margin_loss(x([2, 3]), probabilities([2, 3]), positive([3]));
    F.multi_margin_loss(x([2, 3]), below(3, [2]), 2; weight = positive([3]));
}
