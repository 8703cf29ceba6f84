//! Operands that may be tensors or numbers, and the dtypes that operations compute in.

use std::borrow::Cow;

use crate::base::{DType, Device, Priority, Result, Scalar, ensure, result_type};
use crate::signature::FromValue;
use crate::tensor::Tensor;
use crate::value::Value;

/// A tensor or a plain number. Methods that take one accept `&Tensor`, `Tensor`, `2` or `0.5`.
#[derive(Clone, Debug)]
pub struct Operand<'a>(pub(super) Term<'a>);

#[derive(Clone, Debug)]
pub(super) enum Term<'a> {
    Tensor(Cow<'a, Tensor>),
    Number(Scalar),
    /// A script's complex number, as a 0-dim complex128 CPU tensor that has only a number's say in promotion.
    Complex(Cow<'a, Tensor>),
}

impl Operand<'_> {
    pub(crate) fn tensor(&self) -> Option<&Tensor> {
        if let Term::Tensor(tensor) | Term::Complex(tensor) = &self.0 { Some(tensor) } else { None }
    }

    pub(crate) fn number(&self) -> Option<Scalar> {
        if let Term::Number(number) = self.0 { Some(number) } else { None }
    }

    #[inline]
    pub(super) fn promotion(&self) -> (DType, Priority) {
        match &self.0 {
            Term::Number(number) => (number.dtype(), Priority::Number),
            Term::Complex(_) => (DType::Complex128, Priority::Number),
            Term::Tensor(tensor) => {
                let data = &tensor.state().data;
                (data.dtype, if data.layout.rank() == 0 { Priority::ZeroDim } else { Priority::Dimensioned })
            }
        }
    }

    /// A tensor of `dtype`. A number becomes a 0-dim tensor on `device`.
    pub(crate) fn to_tensor(&self, dtype: DType, device: Device) -> Result<Tensor> {
        match &self.0 {
            Term::Tensor(tensor) => tensor.to_dtype(dtype),
            Term::Complex(number) => number.to_dtype(dtype)?.to_device(device),
            Term::Number(number) => {
                super::full((), number.cast(dtype), super::TensorOptions::from(device).dtype(dtype))
            }
        }
    }
}

/// The dtype that PyTorch promotes these operands to.
pub(super) fn common_dtype(operands: &[&Operand<'_>]) -> DType {
    result_type(operands.iter().map(|operand| operand.promotion()))
}

impl<'a> From<&'a Tensor> for Operand<'a> {
    #[inline]
    fn from(tensor: &'a Tensor) -> Self {
        Self(Term::Tensor(Cow::Borrowed(tensor)))
    }
}

impl From<Tensor> for Operand<'_> {
    #[inline]
    fn from(tensor: Tensor) -> Self {
        Self(Term::Tensor(Cow::Owned(tensor)))
    }
}

impl<'a> From<&'a Operand<'_>> for Operand<'a> {
    #[inline]
    fn from(operand: &'a Operand<'_>) -> Self {
        match &operand.0 {
            Term::Tensor(tensor) => Self::from(&**tensor),
            Term::Number(number) => Self(Term::Number(*number)),
            Term::Complex(number) => Self(Term::Complex(Cow::Borrowed(number))),
        }
    }
}

impl<T: Into<Scalar>> From<T> for Operand<'_> {
    #[inline]
    fn from(number: T) -> Self {
        Self(Term::Number(number.into()))
    }
}

impl FromValue for Operand<'static> {
    fn expected() -> String {
        "a Tensor or a number".into()
    }

    #[inline]
    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(if let Value::Tensor(tensor) = value {
            Some(tensor.clone().into())
        } else if let Some(number) = value.as_complex() {
            Some(Self(Term::Complex(Cow::Owned(Tensor::from_complex(&[number], ())?))))
        } else {
            value.as_scalar().map(Self::from)
        })
    }
}

/// The dtypes that an operation is defined for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    /// All of them.
    Any,
    /// All but bool.
    Numbers,
    /// Floating-point ones; others are converted to the default dtype.
    Reals,
    /// Floating-point ones; others are refused.
    Floats,
    /// Integers and bool.
    Bits,
}

impl Domain {
    /// The dtype that the operation computes in, given its operands' common dtype.
    #[inline]
    pub(super) fn resolve(self, dtype: DType) -> Result<DType> {
        let refused = self == Self::Numbers && dtype == DType::Bool;
        ensure!(!refused, DType, "it is not defined for bool tensors; convert with long(), or invert a mask with `!`");
        let refused = self == Self::Bits && dtype.is_inexact();
        ensure!(!refused, DType, "it needs integer or bool tensors, not {dtype}");
        if self == Self::Floats {
            require_float(dtype)?;
        }
        Ok(if self == Self::Reals { dtype.or_float() } else { dtype })
    }
}

/// Refuses a dtype that is not floating point, where PyTorch does not convert it.
pub(crate) fn require_float(dtype: DType) -> Result<()> {
    require_real(dtype)?;
    ensure!(dtype.is_floating_point(), DType, "it needs a floating-point tensor, not {dtype}; convert with float()");
    Ok(())
}

/// Refuses complex numbers, for a composite whose steps would take them and give a wrong result.
#[inline]
pub(crate) fn require_real(dtype: DType) -> Result<()> {
    if dtype.is_complex() { Err(crate::dispatch::complex::refusal()) } else { Ok(()) }
}
