//! The circular functions.

use mindtorch::internal::ops;

use super::unary::function;
use crate::aclnn::*;
use crate::launch::DTypes;

pub(super) fn register() {
    function::<ops::Sin>(aclnnSin, DTypes::FLOATS);
    function::<ops::Cos>(aclnnCos, DTypes::FLOATS);
    function::<ops::Tan>(aclnnTan, DTypes::FLOATS);
    function::<ops::Atan>(aclnnAtan, DTypes::FLOATS);
}
