//! The functions behind the layers. Those of one tensor, such as `relu` and `softmax`, are methods of `Tensor`.

pub use super::chunked_loss::linear_cross_entropy;
pub use crate::ops::functional::*;
