//! The rows of `ops::arrange::broadcast`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.broadcast_to(x([3, 1]), [2, 3, 2]);
    torch.broadcast_tensors(x([2, 1]), x([3]));
    torch.meshgrid(x([2]), x([3]), x([]); indexing = "xy");
    torch.atleast_1d(x([]));
    torch.atleast_2d(x([3]), x([]));
    torch.atleast_3d(x([3]), x([2, 2]));
}
