//! The rows of `ops::linalg::grouped`.

use crate::samples::argument::{ends, x};
use crate::samples::sample::samples;

samples! {
    F.grouped_mm(x([5, 2]), x([3, 2, 4]); offs = ends(5, 3));
    F.grouped_mm(x([2, 5]), x([5, 4]); offs = ends(5, 3));
    F.grouped_mm(x([2, 3]), x([1, 3, 2]); offs = ends(2, 1));
}
