//! The rows of `ops::pointwise::exponential`.

use crate::samples::argument::{positive, probabilities, x};
use crate::samples::sample::samples;

samples! {
    Tensor.exp2(x([2, 3]));
    Tensor.expm1(x([2, 3]));
    Tensor.erf(x([2, 3]));
    Tensor.erfc(x([2, 3]));
    Tensor.log2(positive([2, 3]));
    Tensor.log10(positive([2, 3]));
    Tensor.log1p(positive([2, 3]));
    Tensor.logit(probabilities([2, 3]));
    Tensor.logit(probabilities([2, 3]), 0.25);
}
