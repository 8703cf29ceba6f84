//! The rows of `ops::arrange::view`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    Tensor.view(x([2, 3, 2]), 4, -1) ReadsStrides;
    Tensor.view_as(x([2, 3]), x([6]).fixed()) ReadsStrides;
    Tensor.as_strided(x([2, 4]), [3, 2], [1, 2], 1) ReadsStrides;
    Tensor.reshape(x([2, 3, 2]), 4, -1);
    Tensor.reshape_as(x([2, 3]), x([3, 2]).fixed());
    Tensor.flatten(x([2, 3, 2]), 1);
    Tensor.flatten(x([]));
    Tensor.ravel(x([2, 3]));
    Tensor.unflatten(x([2, 6]), 1, [2, -1]);
    Tensor.transpose(x([2, 3, 4]), 0, -1);
    Tensor.t(x([2, 3]));
    Tensor.T(x([2, 3]));
    Tensor.mT(x([2, 3, 4]));
    Tensor.permute(x([2, 3, 4]), 2, 0, 1);
    Tensor.movedim(x([2, 3, 4]), 0, 2);
    Tensor.expand(x([3, 1]), 2, -1, 4);
    Tensor.expand_as(x([3]), x([2, 3]).fixed());
    Tensor.squeeze(x([1, 3, 1]));
    Tensor.squeeze(x([1, 3, 1]), 2);
    Tensor.unsqueeze(x([2, 3]), 1);
    Tensor.select(x([2, 3, 4]), 1, -1);
    Tensor.narrow(x([2, 5]), 1, 1, 3);
    Tensor.detach(x([2, 3])) StopsGradient;
}
