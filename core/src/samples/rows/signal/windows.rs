//! The rows of `ops::signal::windows`.

use crate::samples::argument::{DEVICE, DTYPE};
use crate::samples::sample::samples;

samples! {
    torch.hann_window(6; dtype = DTYPE, device = DEVICE);
    torch.hamming_window(5, false; dtype = DTYPE, device = DEVICE);
    torch.blackman_window(6; dtype = DTYPE, device = DEVICE);
    torch.bartlett_window(5; dtype = DTYPE, device = DEVICE);
    torch.kaiser_window(6, true, 4.0; dtype = DTYPE, device = DEVICE);
}
