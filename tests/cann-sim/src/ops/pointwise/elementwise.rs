//! Promotion, broadcasting and the loop of every element-wise operator.

use crate::ops::prelude::*;

type Function<const N: usize> = Box<dyn Fn([Num; N]) -> Num + Send + Sync>;

#[derive(Clone, Copy)]
pub enum Operand {
    Tensor(Tensor),
    /// Converted to the type of the computation.
    Scalar(Scalar),
    /// Goes through float32, whatever that type is, unless it is float64.
    Coefficient(Scalar),
}

impl From<Tensor> for Operand {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<Scalar> for Operand {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Scalar {
    /// The value as a kernel that computes in the dtype receives a float attribute.
    pub fn coefficient(self, dtype: DType) -> Num {
        match dtype {
            Float64 => self.value.real().into(),
            _ if dtype.is_float() => Float32.convert(self.value),
            _ => dtype.convert(Float32.convert(self.value)),
        }
    }

    pub fn real(self) -> f64 {
        self.value.real()
    }
}

/// The dtype that the operands promote to. It and every tensor's must be among the types.
pub fn promote(operands: &[Operand], types: Types) -> Result<DType> {
    let mut dtype = Bool;
    for operand in operands {
        if let Operand::Tensor(tensor) = operand {
            dtype = dtype.promote(tensor.typed(types)?.dtype);
        }
    }
    for operand in operands {
        if let Operand::Scalar(scalar) | Operand::Coefficient(scalar) = operand {
            dtype = dtype.promote_with_scalar(scalar.dtype);
        }
    }
    require!(types.has(dtype), "the operands promote to {dtype:?}, which is not supported");
    Ok(dtype)
}

/// Applies a function to the broadcast inputs, converted to `dtype`, and stores its results, rounded to `dtype`.
pub fn map<const N: usize>(
    inputs: [impl Into<Operand>; N],
    dtype: DType,
    out: Tensor,
    function: impl Fn([Num; N]) -> Num + Send + Sync + 'static,
) -> Result<Kernel> {
    apply(inputs.map(Into::into), dtype, out.holding(dtype)?, Box::new(move |values| dtype.convert(function(values))))
}

/// Like `map`, for a function whose result is a bool, which any output can hold.
pub fn test<const N: usize>(
    inputs: [Operand; N],
    dtype: DType,
    out: Tensor,
    function: fn([Num; N]) -> bool,
) -> Result<Kernel> {
    apply(inputs, dtype, out, Box::new(move |values| function(values).into()))
}

/// Like `map`, with the inputs promoted among the types, and a function of reals.
pub fn map_reals<const N: usize>(
    inputs: [Tensor; N],
    types: Types,
    out: Tensor,
    function: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
) -> Result<Kernel> {
    let dtype = promote(&inputs.map(Operand::Tensor), types)?;
    map(inputs, dtype, out.typed(types)?, move |values| function(values.map(Num::real)).into())
}

fn apply<const N: usize>(inputs: [Operand; N], dtype: DType, out: Tensor, function: Function<N>) -> Result<Kernel> {
    let mut shape = Dims::default();
    for input in inputs {
        if let Operand::Tensor(tensor) = input {
            shape = shape::broadcast(&shape, &tensor.shape)?;
        }
    }
    let count = out.shaped(&shape)?.count();
    kernel(move |memory| {
        let columns = inputs.map(|input| match input {
            Operand::Tensor(tensor) => memory.read_as(tensor.expand(&shape), dtype),
            Operand::Scalar(scalar) => vec![dtype.convert(scalar.value); count],
            Operand::Coefficient(scalar) => vec![scalar.coefficient(dtype); count],
        });
        memory.write(out, (0..count).map(|index| function(std::array::from_fn(|input| columns[input][index]))))
    })
}
