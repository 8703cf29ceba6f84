//! The rows of `ops::losses::class_loss`.

use crate::samples::argument::{below, positive, x};
use crate::samples::sample::samples;

samples! {
    F.nll_loss(x([4, 3]), below(3, [4]));
    F.nll_loss(x([3]), below(3, []));
    F.nll_loss(x([4, 3]), below(3, [4]); weight = positive([3]).fixed(), ignore_index = 1);
    F.nll_loss(x([2, 3, 2]), below(3, [2, 2]); weight = positive([3]).fixed(), reduction = "none");
}
