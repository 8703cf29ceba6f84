//! The rows of `ops::activations::smooth`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    F.gelu(x([2, 3]));
    F.gelu(x([2, 3]); approximate = "tanh");
    F.silu(x([2, 3]));
    F.silu(x([2, 3]); inplace = true);
    F.elu(x([2, 3]), 0.7);
    F.elu_(x([2, 3]));
    F.selu(x([2, 3]));
    F.mish(x([2, 3]));
    F.softplus(x([2, 3]));
    F.softplus(x([2, 3]), 2, 1);
    F.logsigmoid(x([2, 3]));
    F.glu(x([2, 4]));
    F.glu(x([2, 3]), 0);
}
