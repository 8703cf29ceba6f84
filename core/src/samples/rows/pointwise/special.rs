//! The rows of `ops::pointwise::special`.

use crate::samples::argument::{positive, probabilities, x};
use crate::samples::sample::samples;

samples! {
    Tensor.erfinv(probabilities([2, 3]));
    Tensor.sinc(x([2, 3]));
    Tensor.i0(x([3]));
    special.i1e(x([3]));
    special.erfcx(x([3]));
    special.log_ndtr(x([3]));
    special.ndtri(probabilities([3]));
    special.entr(positive([3]));
    special.xlog1py(x([3]), positive([3]));
}
