//! The rows of `ops::reduction::quantile`.

use crate::samples::argument::{probabilities, x};
use crate::samples::sample::samples;

samples! {
    Tensor.nansum(x([2, 3]), 1);
    Tensor.nanmean(x([2, 3]), 0);
    Tensor.nanmedian(x([2, 3]));
    Tensor.nanmedian(x([2, 4]), 1);
    Tensor.quantile(x([2, 4]), 0.4, 1);
    Tensor.nanquantile(x([2, 3]), probabilities([2]).fixed(); interpolation = "midpoint");
}
