//! The rows of `ops::linalg::spectral`.

use crate::samples::argument::dominant;
use crate::samples::sample::samples;

samples! {
    linalg.qr(dominant([2, 3, 2])) RunsOnHost;
    linalg.qr(dominant([2, 3]), "complete") RunsOnHost;
    linalg.svd(dominant([2, 3, 2]), false) RunsOnHost;
    linalg.svd(dominant([3, 3])) RunsOnHost;
    Tensor.svd(dominant([2, 3])) RunsOnHost;
    linalg.svdvals(dominant([2, 2, 3])) RunsOnHost;
    linalg.eigh(dominant([2, 3, 3]).symmetric()) RunsOnHost;
    linalg.eigvalsh(dominant([3, 3]).symmetric(), "U") RunsOnHost;
}
