//! The rows of `ops::arrange::join`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    torch.cat([x([2, 3]), x([1, 3])]);
    torch.cat([x([2, 1]), x([2, 0]), x([2, 2])]; dim = -1);
    torch.stack([x([2, 3]), x([2, 3])]; dim = 1);
    torch.hstack([x([2]), x([])]);
    torch.hstack([x([2, 1]), x([2, 2])]);
    torch.vstack([x([3]), x([2, 3])]);
    torch.dstack([x([3]), x([1, 3, 2])]);
    torch.column_stack([x([3]), x([3, 2])]);
}
