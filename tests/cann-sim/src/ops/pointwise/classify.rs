//! Finding NaN and the infinities.

use super::elementwise::test;
use crate::ops::prelude::*;

operators! {
    // MATH math/is_finite
    Math IsFinite(x: In, out: Out) =
        test([x.into()], x.dtype, out.of_type(Bool)?, |[x]| x.real().is_finite());
}
