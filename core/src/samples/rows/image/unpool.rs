//! The rows of `ops::image::unpool`.

use crate::samples::argument::{distinct, x};
use crate::samples::sample::samples;

samples! {
    F.max_unpool1d(x([1, 3]), distinct(6, [1, 3]), 2);
    F.max_unpool2d(x([1, 1, 2]), distinct(8, [1, 1, 2]), 2);
    F.max_unpool3d(x([1, 1, 1, 2]), distinct(16, [1, 1, 1, 2]), 2);
}
