//! The rows of `ops::losses::likelihood`.

use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;

samples! {
    F.gaussian_nll_loss(x([2, 3]), x([2, 3]), positive([2]), true);
    F.poisson_nll_loss(x([4]), positive([4]); full = true);
}
