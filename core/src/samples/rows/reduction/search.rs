//! The rows of `ops::reduction::search`.

use crate::samples::argument::{below, x};
use crate::samples::sample::samples;

samples! {
    torch.searchsorted(x([2, 1]), x([2, 3]));
    torch.searchsorted(x([5]), x([2, 3]); right = true, sorter = below(1, [5]));
    torch.bucketize(x([2, 3]), x([1]));
    torch.isin(below(9, [2, 3]), below(9, [5]));
}
