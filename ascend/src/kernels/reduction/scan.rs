//! Running sums.

use mindtorch::internal::ops::{self, ScanFold};

use crate::aclnn::*;
use crate::error::Error;
use crate::kernels::registry::kernel;
use crate::launch::{DTypes, accumulator};

pub(super) fn register() {
    kernel(|op: &ops::Scan, on, inputs, [out]| {
        if !matches!(op.fold, ScanFold::Sum) {
            return Err(Error::NotApplicable);
        }
        let (dtype, dim) = (accumulator(DTypes::NUMBERS.holding(out.dtype)?), op.dim as i64);
        let input = on.cast(&inputs[0], dtype)?;
        on.writing(out, dtype, &[&input], |out| {
            if !op.reverse {
                return aclnnCumsum(on, &input, dim, dtype, out);
            }
            let sums = on.scratch(out.shape().clone(), dtype)?;
            aclnnFlip(on, &input, &[dim], out)?;
            aclnnCumsum(on, out, dim, dtype, &sums)?;
            aclnnFlip(on, &sums, &[dim], out)
        })
    });
}
