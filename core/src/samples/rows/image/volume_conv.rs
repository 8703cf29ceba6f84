//! The rows of `ops::image::volume_conv`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.conv3d(x([1, 2, 3, 2, 2]), x([2, 1, 2, 2, 1]), x([2]); stride = [2, 1, 1], padding = [1, 0, 0], groups = 2);
    F.conv_transpose3d(x([2, 2, 1, 2]), x([2, 1, 3, 2, 1]), x([1]); stride = [2, 1, 1], padding = [1, 0, 0]);
}
