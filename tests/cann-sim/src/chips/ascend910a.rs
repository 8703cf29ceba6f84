//! The first training chip, `DAV_1001` in the vendor's source.

use super::flaw::Effect::Fails;
use super::flaw::Flaw;
use crate::base::status::code::{INNER_NULL, INVALID_ARGUMENT};

pub const FLAWS: &[Flaw] = &[
    // NN pooling/max_pool3d_with_argmax_v2 and max_pool3d_grad_with_argmax: the list of dtypes is empty.
    Flaw::always(&["MaxPool2dWithIndices", "MaxPool2dWithIndicesBackward"], Fails(INVALID_ARGUMENT)),
    // CANDLE
    Flaw::when(|tensors| tensors[0].rank() > 1, &["Gather"], Fails(INNER_NULL)),
];
