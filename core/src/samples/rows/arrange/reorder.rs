//! The rows of `ops::arrange::reorder`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.flip(x([2, 3, 4]), 0, 2);
    Tensor.flip(x([2, 3, 4]), 1);
    Tensor.fliplr(x([2, 3]));
    Tensor.flipud(x([2, 3]));
    Tensor.roll(x([2, 3]), 2);
    Tensor.roll(x([3, 4]), [-1, 6], [0, 1]);
    Tensor.rot90(x([2, 3]), 3);
    Tensor.diff(x([2, 4]), 2);
    Tensor.diff(x([2, 3]), 1, 0, x([1, 3]), x([2, 3]));
}
