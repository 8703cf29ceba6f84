//! The rows of `ops::indexing::coordinates`.

use crate::samples::argument::{DEVICE, below, mask, x};
use crate::samples::sample::samples;

samples! {
    torch.tril_indices(3, 4, -1; device = DEVICE);
    torch.triu_indices(3, 4, 1; device = DEVICE);
    torch.combinations(x([4]), 3);
    torch.cartesian_prod(x([2]), x([3]));
    torch.unravel_index(below(6, [4]), [2, 3]);
    Tensor.argwhere(mask([3, 4])) ReadsValues;
}
