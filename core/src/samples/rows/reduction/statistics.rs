//! The rows of `ops::reduction::statistics`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.var(x([2, 3, 2]), [0, 2]);
    Tensor.var(x([2, 3]), false);
    Tensor.std(x([2, 3]), 1; correction = 0, keepdim = true);
    torch.var_mean(x([2, 3]), 1);
    torch.std_mean(x([2, 3]));
    Tensor.logsumexp(x([2, 3, 2]), [0, 2]);
}
