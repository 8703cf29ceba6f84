//! The triangles of a matrix.

use mindtorch::internal::ops;

use crate::aclnn::*;
use crate::kernels::registry::kernel;

pub(super) fn register() {
    kernel(|op: &ops::Triangle, on, inputs, [out]| {
        let operator = if op.upper { aclnnTriu } else { aclnnTril };
        on.writing(out, out.dtype, &[&inputs[0]], |out| operator(on, &inputs[0], op.diagonal, out))
    });
}
