//! The rows of `ops::losses::ctc`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    F.ctc_loss(x([5, 2, 3]).log_softmax(), below(2, [2, 3]), [5, 3], [3, 1], 2) CancelsRoundedTerms;
    F.ctc_loss(x([3, 3, 3]).log_softmax(), below(2, [4]), [3, 1, 2], [2, 2, 0], 2, "none", true) CancelsRoundedTerms;
}
