//! The rows of `ops::image::shuffle`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.pixel_shuffle(x([2, 4, 1, 2]), 2);
    F.pixel_unshuffle(x([1, 2, 4]), 2);
    F.channel_shuffle(x([1, 6, 2]), 2);
}
