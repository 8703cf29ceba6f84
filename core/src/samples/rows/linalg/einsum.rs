//! The rows of `ops::linalg::einsum`.

use crate::samples::argument::x;
use crate::samples::sample::samples;

samples! {
    torch.einsum("bij,jk->kbi", x([2, 2, 3]), x([3, 2]));
    torch.einsum("...ij,...kj", x([2, 1, 2, 3]), x([2, 2, 3]));
    torch.einsum("iji->j", x([2, 3, 2]));
    torch.einsum("i,ij,jk,l->kl", x([2]), x([2, 3]), x([3, 2]), x([2]));
}
