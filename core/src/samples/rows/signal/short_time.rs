//! The rows of `ops::signal::short_time`.

use crate::samples::argument::{positive, x, z};
use crate::samples::sample::samples;

samples! {
    Tensor.stft(x([2, 9]), 4, 2; window = positive([4]), return_complex = true) RunsOnHost;
    Tensor.stft(x([9]), 5, 2, 3; center = false, normalized = true, onesided = false, return_complex = false)
        RunsOnHost;
    Tensor.istft(z([2, 3, 3]), 4, 2; length = 5) RunsOnHost;
    Tensor.istft(z([4, 3]), 4, 1; window = positive([4]), center = false, return_complex = true) RunsOnHost;
}
