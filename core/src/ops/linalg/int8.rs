//! Matrices in 8 bits: each block of a row is integers from -127 to 127, times a scale of its own.

use super::matmul::with_rows_folded;
use crate::base::{DType, Result, bail, ensure, named};
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Saves, Tensors, call, decomposed, first_grad,
};
use crate::ops::operand::require_float;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The elements that share a scale. It is the smallest group that CANN takes.
pub const BLOCK: usize = 32;

/// A matrix times one in blocks, or times its transpose. Input 1 has the integers, and input 2 a scale for each block.
#[derive(Clone)]
pub struct Int8Mm {
    /// Whether the sums run along the rows of the blocks, as in a linear layer.
    pub transposed: bool,
}

impl Op for Int8Mm {
    const AUTOCAST: Autocast = Autocast::Lower;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let ([input, values, scales], dtype) = ([0, 1, 2].map(|input| inputs[input].shape()), inputs[0].dtype);
        require_float(dtype)?;
        ensure!(inputs[1].dtype == DType::Int8, DType, "the weight must be int8, not {}", inputs[1].dtype);
        let own = inputs[2].dtype;
        ensure!(own == dtype, DType, "the input is {dtype} but the layer is {own}; convert one with to()");
        match (&input[..], &values[..], &scales[..]) {
            (&[m, k], &[rows, columns], &[height, blocks])
                if (height, Some(columns)) == (rows, blocks.checked_mul(BLOCK))
                    && k == if self.transposed { columns } else { rows } =>
            {
                Ok(Output::new([m, if self.transposed { rows } else { columns }], dtype).into())
            }
            _ => bail!(
                Shape,
                "rows of shape {input} do not fit a weight of shape {values} with scales of shape {scales}"
            ),
        }
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        if needs.input(2) { Derivative::Decomposition } else { Derivative::Formula(Saves::NOTHING.inputs_from(1)) }
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(call(&Self { transposed: !self.transposed }, &[step.grad()?, &step.input(1)?, &step.input(2)?])?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let matrix = dequantize_int8(inputs[1], inputs[2])?;
        decomposed(inputs[0].mm(&if self.transposed { matrix.t()? } else { matrix })?)
    }
}

/// `linear` without a bias, for a weight in blocks.
pub fn int8_linear(input: &Tensor, values: &Tensor, scales: &Tensor) -> Result<Tensor> {
    named("linear", || with_rows_folded(input, |rows| call(&Int8Mm { transposed: true }, &[rows, values, scales])))
}

/// The integers and the scales, in `dtype`, of rows whose length is a multiple of [`BLOCK`].
pub fn quantize_int8(rows: &Tensor, dtype: DType) -> Result<[Tensor; 2]> {
    let blocks = rows.detach().to_dtype(DType::Float32)?.unflatten(-1, [rows.size(-1)? / BLOCK, BLOCK])?;
    // The integers are rounded for the scale as it is stored.
    let scales = blocks.abs()?.amax(-1, true)?.div(127)?.to_dtype(dtype)?;
    let divisors = scales.masked_fill(&scales.eq(0)?, 1)?.to_dtype(DType::Float32)?;
    let values = blocks.div(divisors)?.round()?.clamp(-127, 127)?.to_dtype(DType::Int8)?;
    Ok([values.flatten(-2, -1)?, scales.squeeze_dim(-1)?])
}

/// The rows that integers and scales stand for, in the dtype of the scales.
pub fn dequantize_int8(values: &Tensor, scales: &Tensor) -> Result<Tensor> {
    let blocks = values.to_dtype(scales.dtype())?.unflatten(-1, [scales.size(-1)?, BLOCK])?;
    blocks.mul(scales.unsqueeze(-1)?)?.flatten(-2, -1)
}

family! {
    ops: [Int8Mm = "int8_mm"];
}
