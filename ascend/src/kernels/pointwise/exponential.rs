//! Relatives of `exp` and `log`, and the error function.

use mindtorch::DType::{Float16, Float32, Float64};
use mindtorch::internal::ops;

use super::unary::function;
use crate::aclnn::*;
use crate::launch::DTypes;

const IEEE_FLOATS: DTypes = DTypes::of(&[Float16, Float32, Float64]);

pub(super) fn register() {
    function::<ops::Log1p>(aclnnLog1p, DTypes::FLOATS);
    function::<ops::Expm1>(aclnnExpm1, DTypes::NARROW_FLOATS);
    function::<ops::Erf>(aclnnErf, IEEE_FLOATS);
    function::<ops::Erfc>(aclnnErfc, IEEE_FLOATS);
}
