//! A scalar in the bytes of a dtype.

use half::{bf16, f16};
use mindtorch::{DType, Scalar};

#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(crate) struct Number {
    bytes: [u8; 8],
    value: Scalar,
    pub dtype: DType,
}

impl Number {
    /// What an element of `dtype` holds after `value` is written to it.
    pub fn new(value: impl Into<Scalar>, dtype: DType) -> Self {
        let value: Scalar = value.into();
        let mut bytes = [0; 8];
        let mut store = |element: &[u8]| bytes[..element.len()].copy_from_slice(element);
        match dtype {
            DType::Bool => store(&[value.to_bool().into()]),
            DType::UInt8 | DType::Int8 => store(&[value.to_i64() as u8]),
            DType::Int16 => store(&(value.to_i64() as i16).to_ne_bytes()),
            DType::Int32 => store(&(value.to_i64() as i32).to_ne_bytes()),
            DType::Int64 => store(&value.to_i64().to_ne_bytes()),
            DType::Float16 => store(&f16::from_f32(value.to_f64() as f32).to_ne_bytes()),
            DType::BFloat16 => store(&bf16::from_f32(value.to_f64() as f32).to_ne_bytes()),
            DType::Float32 => store(&(value.to_f64() as f32).to_ne_bytes()),
            DType::Float64 => store(&value.to_f64().to_ne_bytes()),
            _ => unreachable!("no kernel runs on {dtype}, which is not among DTypes::STORED"),
        }
        Self { bytes, value, dtype }
    }

    /// An operand for arithmetic on `dtype`, which for the 16-bit floats keeps float32's precision.
    pub fn operand(value: impl Into<Scalar>, dtype: DType) -> Self {
        Self::new(value, super::dtypes::accumulator(dtype))
    }

    /// The same number as a float64 or an int64. torch_npu sends no others, and some fast paths wait for a float64.
    pub fn widest(self) -> Self {
        match self.dtype {
            DType::UInt8 => Self::new(i64::from(self.bytes[0]), DType::Int64),
            DType::Int8 => Self::new(self.value.to_i64() as i8, DType::Int64),
            DType::Int16 => Self::new(self.value.to_i64() as i16, DType::Int64),
            DType::Int32 => Self::new(i64::from(self.value.to_i64() as i32), DType::Int64),
            DType::Float16 => Self::new(f16::from_f32(self.value.to_f64() as f32).to_f64(), DType::Float64),
            DType::BFloat16 => Self::new(bf16::from_f32(self.value.to_f64() as f32).to_f64(), DType::Float64),
            DType::Float32 => Self::new(f64::from(self.value.to_f64() as f32), DType::Float64),
            _ => self,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.dtype.itemsize()]
    }
}
