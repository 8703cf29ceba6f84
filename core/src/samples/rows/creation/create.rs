//! The rows of `ops::creation::create`.

use crate::samples::argument::{DEVICE, DTYPE, x};
use crate::samples::sample::samples;

samples! {
    torch.zeros(2, 3; dtype = DTYPE, device = DEVICE);
    torch.ones([2, 0]; dtype = DTYPE, device = DEVICE);
    torch.ones(3; dtype = DTYPE, device = DEVICE);
    torch.full([2, 3], 7; dtype = DTYPE, device = DEVICE);
    torch.arange(5; dtype = DTYPE, device = DEVICE);
    torch.arange(1, 10, 3; dtype = DTYPE, device = DEVICE);
    torch.zeros_like(x([2, 3]));
    torch.ones_like(x([2, 3]));
    torch.full_like(x([2, 3]), 7);
    Tensor.new_zeros(x([2]), 3, 2);
    Tensor.new_ones(x([2]), 3, 2);
    Tensor.new_full(x([2]), [3, 2], 7);
    Tensor.fill_(x([2, 3]), 2);
    Tensor.fill_(x([2, 3]), x([]));
    Tensor.zero_(x([2, 3]));
}
