//! The rows of `ops::losses::loss`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    F.mse_loss(x([2, 3]), x([2, 3]));
    F.mse_loss(x([2, 3]), x([2, 3]); reduction = "sum");
    F.mse_loss(x([2, 3]), x([2, 3]); reduction = "none");
    F.mse_loss(x([2, 3]), x([2, 3]); weight = positive([2, 3]));
    F.l1_loss(x([2, 3]), x([2, 3]));
    F.l1_loss(x([2, 3]), x([2, 3]); reduction = "none", weight = positive([2, 3]));
    F.smooth_l1_loss(x([2, 3]), x([2, 3]); beta = 2.5);
    F.smooth_l1_loss(x([2, 3]), x([2, 3]); reduction = "sum", beta = 0);
    F.huber_loss(x([2, 3]), x([2, 3]); reduction = "none", delta = 2.5);
    F.huber_loss(x([2, 3]), x([2, 3]); weight = positive([2, 3]));
}
