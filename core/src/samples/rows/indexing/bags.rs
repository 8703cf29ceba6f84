//! The rows of `ops::indexing::bags`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    F.embedding_bag(below(4, [2, 3]), x([4, 2]));
    F.embedding_bag(below(4, [2, 3]), x([4, 2]); mode = "max");
    F.embedding_bag(below(4, [3]), x([4, 2]), below(1, [2]); mode = "sum", per_sample_weights = x([3]));
}
