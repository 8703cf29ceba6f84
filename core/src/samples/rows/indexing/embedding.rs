//! The rows of `ops::indexing::embedding`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    F.embedding(below(4, [2, 3]), x([4, 3]));
    F.one_hot(below(4, [2, 3]), 5);
    F.one_hot(below(4, [5])) ReadsValues;
}
