//! The rows of `ops::image::interpolate`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.interpolate(x([1, 2, 2, 3]); scale_factor = 2);
    F.interpolate(x([2, 1, 3, 5]), [7, 3]);
    F.interpolate(x([2, 1, 3, 5]), [7, 3]; mode = "bilinear");
    F.interpolate(x([1, 2, 5]), 3; mode = "nearest-exact");
    F.interpolate(x([1, 2, 3]); scale_factor = 1.7, mode = "linear");
    F.interpolate(x([1, 1, 3, 3]), [4, 2]; mode = "bilinear", align_corners = true);
    F.interpolate(x([1, 1, 5, 3]), [2, 4]; mode = "bilinear", antialias = true);
    F.interpolate(x([1, 1, 3, 3]), [4, 2]; mode = "bicubic");
    F.interpolate(x([1, 1, 2, 2, 2]), [3, 1, 3]; mode = "trilinear");
    F.interpolate(x([1, 1, 3, 3]), 2; mode = "area");
}
