//! The rows of `ops::creation::pattern`.

use crate::samples::argument::{DEVICE, DTYPE};
use crate::samples::sample::samples;

samples! {
    torch.eye(2, 3; dtype = DTYPE, device = DEVICE);
    torch.linspace(1, 8, 5; dtype = DTYPE, device = DEVICE);
    torch.logspace(0, 3, 4, 2; dtype = DTYPE, device = DEVICE);
}
