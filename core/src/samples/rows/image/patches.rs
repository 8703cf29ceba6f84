//! The rows of `ops::image::patches`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.unfold(x([1, 2, 3, 3]), 2);
    F.unfold(x([1, 3, 4]), [2, 2]; dilation = [1, 2], padding = 1, stride = 2);
    F.fold(x([2, 4, 4]), 3, 2);
    F.fold(x([4, 4]), [3, 4], 2; dilation = [1, 2], padding = 1, stride = 2);
}
