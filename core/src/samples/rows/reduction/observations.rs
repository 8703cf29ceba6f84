//! The rows of `ops::reduction::observations`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    Tensor.cov(x([2, 4]); aweights = positive([4]));
    Tensor.corrcoef(x([2, 4]));
    Tensor.histc(x([2, 4]), 3, -1.5, 1.75);
}
