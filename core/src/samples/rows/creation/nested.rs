//! The rows of `ops::creation::nested`.

use crate::samples::argument::{DEVICE, DTYPE, x};
use crate::samples::sample::samples;

samples! {
    torch.tensor([[1, 2], [3, 4]]; dtype = DTYPE, device = DEVICE);
    torch.as_tensor(x([2, 3]));
    Tensor.new_tensor(x([2]), [1, 2, 3]);
    Tensor.item(x([1])) ReadsValues StopsGradient;
    Tensor.tolist(x([2, 3])) ReadsValues StopsGradient;
}
