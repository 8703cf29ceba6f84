//! The rows of `ops::activations::dropout`.
//!
//! Dropout takes no generator, so they keep to probabilities at which every mask is the same.

use crate::samples::argument::x;
use crate::samples::sample::samples;

/// A mask is drawn, and drops nothing.
const NEGLIGIBLE: f64 = 1e-15;

samples! {
    F.dropout(x([2, 3]), NEGLIGIBLE);
    F.dropout(x([2, 3]), NEGLIGIBLE; inplace = true);
    F.dropout(x([2, 3]), 1);
    torch.dropout(x([2, 3]), 0.5, false);
    F.dropout1d(x([2, 3]), NEGLIGIBLE);
    F.dropout2d(x([2, 3, 1, 2]), NEGLIGIBLE);
}
