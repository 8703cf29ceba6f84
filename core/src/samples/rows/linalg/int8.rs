//! The rows of `ops::linalg::int8`, which no script function calls on its own.

use crate::base::DType::Int8;
use crate::dispatch::call;
use crate::ops::structs::Int8Mm;
use crate::samples::argument::{positive, x};
use crate::samples::sample::samples;
use crate::signature::family;
use crate::tensor::Tensor;

family! {
    /// The product with a matrix in blocks.
    [quantized] fn int8_mm(input: Tensor, values: Tensor, scales: Tensor; transposed: bool = true)
        => call(&Int8Mm { transposed }, &[&input, &values, &scales]);
}

samples! {
    quantized.int8_mm(x([1, 64]), x([5, 64]).of(Int8), positive([5, 2]).fixed());
    quantized.int8_mm(x([4, 32]), x([3, 32]).of(Int8), positive([3, 1]).fixed());
    quantized.int8_mm(x([2, 3]), x([3, 64]).of(Int8), positive([3, 2]); transposed = false);
}
