//! The rows of `ops::image::volume_pool`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.max_pool3d(x([1, 3, 2, 4]), 2; stride = [1, 2, 2], return_indices = true);
    F.avg_pool3d(x([1, 1, 3, 2, 2]), 2; padding = 1, count_include_pad = false);
    F.adaptive_avg_pool3d(x([1, 3, 2, 3]), [2, 1, 2]);
    F.adaptive_max_pool3d(x([1, 3, 2, 3]), 2; return_indices = true);
}
