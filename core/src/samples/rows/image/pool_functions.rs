//! The rows of `ops::image::pool_functions`.

use crate::samples::argument::{NONE, list, x};
use crate::samples::sample::samples;

samples! {
    F.max_pool1d(x([2, 2, 5]), 2; ceil_mode = true);
    F.max_pool2d(x([1, 2, 4, 4]), 2);
    F.max_pool2d(x([2, 4, 3]), [3, 2]; stride = [2, 1], padding = 1, return_indices = true);
    F.max_pool2d(x([1, 1, 4, 4]), 2; stride = 1, dilation = 2);
    F.adaptive_max_pool1d(x([2, 5]), 3; return_indices = true);
    F.adaptive_max_pool2d(x([1, 2, 3, 4]), [2, 3]);
    F.avg_pool1d(x([2, 5]), 3; stride = 2, padding = 1, count_include_pad = false);
    F.avg_pool2d(x([1, 2, 4, 4]), 2);
    F.avg_pool2d(x([1, 1, 4, 4]), 3; stride = 2, padding = 1, ceil_mode = true);
    F.avg_pool2d(x([1, 3, 4]), [1, 2]; stride = [2, 3], divisor_override = 3);
    F.adaptive_avg_pool1d(x([2, 5]), 3);
    F.adaptive_avg_pool2d(x([1, 2, 3, 3]), 1);
    F.adaptive_avg_pool2d(x([1, 2, 3]), list![NONE, 5]);
}
