//! The rows of `ops::pointwise::gamma`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.lgamma(x([2, 3]));
    Tensor.digamma(positive([2, 3]));
    Tensor.polygamma(positive([3]), 2);
    torch.polygamma(1, x([3]));
}
