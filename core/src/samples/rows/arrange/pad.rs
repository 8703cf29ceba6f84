//! The rows of `ops::arrange::pad`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.pad(x([2, 3]), [1, 2, 0, 1]; value = 1);
    F.pad(x([3, 4]), [-1, 2, 1, -1]);
    F.pad(x([2, 3, 4]), [2, 1, 0, 2], "reflect");
    F.pad(x([2, 4]), [-1, 2], "replicate");
    F.pad(x([1, 2, 3]), [1, 3], "circular");
    torch.constant_pad_nd(x([2, 3]), [1, -1], 1);
}
