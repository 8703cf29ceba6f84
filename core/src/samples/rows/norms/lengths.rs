//! The rows of `ops::norms::lengths`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.dist(x([2, 3]), x([3]), 3);
    F.pdist(x([3, 2]));
    Tensor.renorm(x([3, 2]), 2, 0, 1.5);
    F.local_response_norm(x([1, 4, 2]), 3; alpha = 0.5);
}
