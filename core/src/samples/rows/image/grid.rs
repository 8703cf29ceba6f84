//! The rows of `ops::image::grid`.

use crate::samples::argument::{probabilities, x};
use crate::samples::sample::samples;

samples! {
    F.grid_sample(x([1, 2, 2, 3]), x([1, 2, 2, 2]));
    F.grid_sample(x([1, 1, 3, 2]), x([1, 1, 2, 2]), "bicubic", "reflection", true);
    F.grid_sample(x([1, 1, 2, 2, 2]), x([1, 1, 1, 3, 3]), "nearest", "border");
    F.affine_grid(x([1, 2, 3]), [1, 1, 2, 3]);
    F.grid_sample(x([2, 2, 3, 2]), x([2, 1, 3, 2]), "bilinear", "reflection");
    F.grid_sample(x([1, 2, 2, 3, 2]), probabilities([1, 2, 1, 2, 3]), "bilinear", "border", true);
}
