//! Grouped products, whose groups only the card reads.

use mindtorch::internal::ops::GroupedMm;

use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::matrix_unit::{decline_rejected, dense};
use crate::kernels::registry::kernel;

const SINGLE_OUTPUT: i64 = 3;
const BY_ROWS: i64 = 0;
const BY_INNER: i64 = 2;

pub(super) fn register() {
    kernel(|_: &GroupedMm, on, inputs, [out]| {
        let (left, right, ends) = (&inputs[0], &inputs[1], &inputs[2]);
        on.require_transformer_kernels()?;
        on.require_layer_input(left).and(on.require_layer_input(right))?;
        // The operator's limits, on the groups and on the two dimensions that are not grouped.
        let widths = [left.size(usize::from(right.rank() == 3)), right.size(right.rank() - 1)];
        if !(2..=1024).contains(&ends.numel()) || widths.iter().any(|&width| width > 65535) {
            return Err(Error::NotApplicable);
        }
        let (left, right, axis) = if right.rank() == 3 {
            let is_turned = right.permuted(&[0, 2, 1]).is_contiguous();
            (dense(on, left)?, if is_turned { right.clone() } else { dense(on, right)? }, BY_ROWS)
        } else {
            // CANN's document does not say that it writes the matrix of an empty group.
            on.fill(out, 0)?;
            (dense(on, &left.permuted(&[1, 0]))?.permuted(&[1, 0]), dense(on, right)?, BY_INNER)
        };
        let ([left, right, out], ends, no) = ([left, right, out.clone()].map(|view| [view]), dense(on, ends)?, &[]);
        decline_rejected(aclnnGroupedMatmulV4(
            on,
            &left,
            &right,
            no,
            no,
            no,
            no,
            no,
            no,
            &ends,
            no,
            no,
            no,
            SINGLE_OUTPUT,
            axis,
            0,
            0,
            &out,
            no,
            no,
        ))
    });
}
