//! Complex numbers that are not tensors: their way into and out of tensors, and their arithmetic in scripts.

use crate::base::{Ints, Result, ensure};
use crate::signature::{FromValue, family};
use crate::tensor::Tensor;
use crate::value::{Complex, Value};

impl Tensor {
    /// A complex128 CPU tensor of `numbers`, which are in row-major order.
    pub(crate) fn from_complex(numbers: &[Complex], shape: impl Into<Ints>) -> Result<Self> {
        let parts: Vec<f64> = numbers.iter().flat_map(|number| [number.real, number.imag]).collect();
        Ok(Self::from_slice(&parts, [numbers.len(), 2])?.view_as_complex()?.view(shape)?.detach())
    }

    pub(crate) fn to_complex_vec(&self) -> Result<Vec<Complex>> {
        let parts = self.detach().view_as_real()?.to_vec::<f64>()?;
        Ok(parts.as_chunks().0.iter().map(|&[real, imag]| Complex { real, imag }).collect())
    }

    /// [`Tensor::to_scalar`] for complex tensors too.
    pub(crate) fn to_number(&self) -> Result<Value> {
        match self.is_complex() && self.numel() == 1 {
            true => Ok(self.to_complex_vec()?.pop().into()),
            false => self.to_scalar().map(Value::from),
        }
    }
}

impl FromValue for Complex {
    fn expected() -> String {
        "a number".into()
    }

    fn from_value(value: &Value) -> Result<Option<Self>> {
        Ok(value.as_complex().or(value.as_scalar().map(|real| Self { real: real.to_f64(), imag: 0.0 })))
    }
}

fn add(a: Complex, b: Complex) -> Complex {
    Complex { real: a.real + b.real, imag: a.imag + b.imag }
}

fn subtract(a: Complex, b: Complex) -> Complex {
    Complex { real: a.real - b.real, imag: a.imag - b.imag }
}

fn multiply(a: Complex, b: Complex) -> Complex {
    Complex { real: a.real * b.real - a.imag * b.imag, imag: a.real * b.imag + a.imag * b.real }
}

fn divide(a: Complex, b: Complex) -> Result<Complex> {
    ensure!(b.real != 0.0 || b.imag != 0.0, Argument, "division by zero");
    let (x, y) = if b.real.abs() >= b.imag.abs() { (1.0, b.imag / b.real) } else { (b.real / b.imag, 1.0) };
    let scale = b.real * x + b.imag * y;
    Ok(Complex { real: (a.real * x + a.imag * y) / scale, imag: (a.imag * x - a.real * y) / scale })
}

family! {
    /// The complex number `real + imag * 1j`.
    /// >>> complex(1, -2)
    [builtins] fn complex(real: f64 = 0, imag: f64 = 0) => Complex { real, imag };
    /// What a literal such as `2j` calls.
    /// >>> 2j
    [builtins] fn __imaginary__(imag: f64) => Complex { real: 0.0, imag };
    /// The real part.
    /// >>> (1 + 2j).real
    [complex] get real(number: Complex) => number.real;
    /// The imaginary part.
    /// >>> (1 + 2j).imag
    [complex] get imag(number: Complex) => number.imag;
    /// The number with its imaginary part negated.
    /// >>> (1 + 2j).conjugate()
    [complex] fn conjugate(number: Complex) => Complex { imag: -number.imag, ..number };
    /// The magnitude, which `abs(number)` gives too.
    /// >>> abs(3 + 4j)
    [complex] fn abs(number: Complex) => number.real.hypot(number.imag);
    /// `-number`
    /// >>> -2j
    [complex] fn __neg__(number: Complex) => Complex { real: -number.real, imag: -number.imag };
    /// `number == other`
    /// >>> 1j * 1j == -1
    [complex] fn __eq__(number: Complex, other: Value) => Complex::from_value(&other)? == Some(number);
    /// `number + other`
    /// >>> 2j + 1
    [complex] fn __add__ | __radd__(number: Complex, other: Complex) => add(number, other);
    /// `number - other`
    /// >>> 2j - 1
    [complex] fn __sub__(number: Complex, other: Complex) => subtract(number, other);
    /// `other - number`
    /// >>> 1 - 2j
    [complex] fn __rsub__(number: Complex, other: Complex) => subtract(other, number);
    /// `number * other`
    /// >>> 2j * torch.pi
    [complex] fn __mul__ | __rmul__(number: Complex, other: Complex) => multiply(number, other);
    /// `number / other`
    /// >>> 2j / 4
    [complex] fn __truediv__(number: Complex, other: Complex) => divide(number, other);
    /// `other / number`
    /// >>> 1 / 2j
    [complex] fn __rtruediv__(number: Complex, other: Complex) => divide(other, number);
}
