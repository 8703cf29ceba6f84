//! The built-in digits.

use super::idx::{Idx, to_tensors};
use crate::base::Result;
use crate::signature::family;
use crate::tensor::Tensor;

/// 1,797 handwritten digits of 8 x 8 pixels, which are built into the library.
///
/// They are the test set of *Optical Recognition of Handwritten Digits* by E. Alpaydin and C. Kaynak (1998), from the
/// UCI Machine Learning Repository, under CC BY 4.0.
///
/// ```
/// let (images, labels) = mindtorch::datasets::digits()?;
/// assert_eq!(images.shape(), [1797, 1, 8, 8]);
/// assert_eq!(labels.narrow(0, 0, 3)?.to_vec::<i64>()?, [0, 1, 2]);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn digits() -> Result<(Tensor, Tensor)> {
    let images = Idx::read(&include_bytes!("images-idx3-ubyte.gz")[..], "the digits' images")?;
    let labels = Idx::read(&include_bytes!("labels-idx1-ubyte.gz")[..], "the digits' labels")?;
    to_tensors(&images, &labels, 16.0)
}

family! {
    /// The 1,797 UCI handwritten digits of E. Alpaydin and C. Kaynak (CC BY 4.0), as (images, labels): float32 of
    /// shape [1797, 1, 8, 8] from 0 to 1, and int64.
    /// >>> datasets.digits()[0].shape
    [datasets] fn digits() => digits();
}
