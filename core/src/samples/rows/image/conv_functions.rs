//! The rows of `ops::image::conv_functions`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.conv1d(x([2, 2, 5]), x([3, 2, 2]), x([3]); stride = 2, padding = 1);
    F.conv1d(x([2, 4]), x([2, 1, 2]); padding = "same", groups = 2);
    F.conv2d(x([2, 2, 3, 3]), x([2, 2, 2, 2]), x([2]));
    F.conv2d(x([1, 2, 4, 3]), x([4, 1, 2, 2]); stride = [2, 1], padding = [1, 0], dilation = [1, 2], groups = 2);
    F.conv2d(x([2, 2, 2]), x([3, 2, 1, 1]));
    F.conv2d(x([0, 1, 3, 3]), x([2, 1, 2, 2]), x([2]));
    F.conv_transpose1d(x([2, 2, 3]), x([2, 1, 2]), x([2]); stride = 2, output_padding = 1, groups = 2);
    F.conv_transpose1d(x([1, 3]), x([1, 2, 2]); padding = 1, output_padding = 2, dilation = 3);
    F.conv_transpose2d(x([1, 2, 2, 2]), x([2, 2, 3, 2]), x([2]); stride = 2, padding = [1, 0]);
}
