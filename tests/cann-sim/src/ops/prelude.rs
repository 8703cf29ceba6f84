//! What every family file needs.

pub(crate) use crate::aclnn::call::operators;
pub use crate::aclnn::descriptors::{FoundShape, Scalar};
pub use crate::base::number::DType::{self, *};
pub use crate::base::number::{ALL, CORE_FLOATS, FLOATS, INDICES, INTEGRAL, Num, Types};
pub use crate::base::settings::{is_310b, is_910a, is_910b, is_950};
pub use crate::base::shape::{self, Dims};
pub use crate::base::status::Result;
pub(crate) use crate::base::status::require;
pub use crate::card::memory::Memory;
pub use crate::card::queue::{Kernel, kernel};
pub use crate::card::tensor::Tensor;

/// For operators whose document and source both leave out the 910A. The kernel's wrapper then returns null.
pub fn needs_910b() -> Result<()> {
    require!(is_910b(), INNER_NULL, "this chip has no kernel for the operator");
    Ok(())
}

/// The same where the wrapper ignores the missing kernel, so that only the second phase fails.
pub fn needs_910b_to_launch() -> Result<()> {
    require!(is_910b(), INNER, "this chip has no kernel for the operator");
    Ok(())
}

/// The runs of a length that make up the values. With length 0 there are none.
pub fn runs<T>(values: &[T], length: usize) -> std::slice::Chunks<'_, T> {
    values.chunks(length.max(1))
}

/// The outputs of a backward operator that its mask asks for, which may not be null.
pub fn wanted(mask: &[bool], outputs: [Option<Tensor>; 3]) -> Result<[Option<Tensor>; 3]> {
    require!(mask.len() == 3, "outputMask has {} entries, not 3", mask.len());
    require!((0..3).all(|at| !mask[at] || outputs[at].is_some()), NULL_ARGUMENT, "a wanted gradient is null");
    Ok(std::array::from_fn(|at| outputs[at].filter(|_| mask[at])))
}

/// Checks the tensor, if it is given.
pub fn check(tensor: Option<Tensor>, rule: impl Fn(Tensor) -> Result<Tensor>) -> Result<()> {
    tensor.map(rule).transpose().map(drop)
}

/// Stores each result whose tensor is given.
pub fn write_given<const N: usize>(
    memory: &mut Memory,
    outputs: [Option<Tensor>; N],
    results: [Vec<f64>; N],
) -> Result<()> {
    outputs.into_iter().zip(results).try_for_each(|(out, values)| out.map_or(Ok(()), |out| memory.write(out, values)))
}

/// An index that a kernel read from memory. A negative one is a fault; one past the end reaches some other element.
pub fn position(index: Num, size: usize) -> Result<usize> {
    require!(index.int() >= 0 && size > 0, "index {} is outside 0..{size}", index.int());
    Ok(index.int() as usize % size)
}

/// Like `position`, but a negative index counts from the end.
pub fn wrapped_position(index: Num, size: usize) -> Result<usize> {
    position(if (-(size as i64)..0).contains(&index.int()) { index + size.into() } else { index }, size)
}
