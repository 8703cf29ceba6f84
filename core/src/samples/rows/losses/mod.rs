//! The rows of `ops::losses`.

mod binary;
mod class_loss;
mod cross_entropy;
mod ctc;
mod likelihood;
mod loss;
mod margin;

pub(super) const FAMILIES: &[super::Rows] =
    &[binary::rows, class_loss::rows, cross_entropy::rows, ctc::rows, likelihood::rows, loss::rows, margin::rows];
