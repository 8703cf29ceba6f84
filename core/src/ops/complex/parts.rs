//! Making complex tensors, and taking them apart.

use std::f64::consts::PI;

use crate::base::{DType, Result, ensure, named};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, Tensors, decomposed, first_grad, record_unary};
use crate::ops::operand::{Operand, require_float};
use crate::ops::{choose, stack};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// The absolute values of complex numbers, which are given as [`Tensor::view_as_real`] shows them.
#[derive(Clone)]
pub struct Magnitude;

impl Op for Magnitude {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let shape = inputs[0].shape();
        Ok(Output::new(&shape[..shape.len() - 1], inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS.output(0))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(directions(&step.input(0)?, &step.output(0)?)?.mul(step.grad()?.unsqueeze(-1)?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        decomposed(inputs[0].select(-1, 0)?.hypot(&inputs[0].select(-1, 1)?)?)
    }

    fn node_name(&self) -> String {
        "AbsBackward0".into()
    }
}

/// Pairs divided by their magnitudes. Zero has no direction, and stays zero.
pub(super) fn directions(pairs: &Tensor, magnitudes: &Tensor) -> Result<Tensor> {
    pairs.div(choose(&magnitudes.eq(0)?, f64::INFINITY, magnitudes)?.unsqueeze(-1)?)
}

/// Two real operands of one dtype, as float32 if that is narrower.
fn operands(first: &Tensor, second: &Tensor) -> Result<[Tensor; 2]> {
    let (dtype, other) = (first.dtype(), second.dtype());
    require_float(dtype)?;
    ensure!(dtype == other, DType, "the operands must have one dtype, not {dtype} and {other}; convert one with to()");
    Ok([first.to_dtype(dtype.widened())?, second.to_dtype(dtype.widened())?])
}

/// `real + i * imag`, of two floating-point tensors that broadcast.
///
/// ```
/// let z = mindtorch::complex(&mindtorch::tensor([3.0_f32])?, &mindtorch::tensor([4.0_f32])?)?;
/// assert_eq!(z.to_string(), "tensor([3.+4.j])");
/// assert_eq!(z.abs()?.item::<f32>()?, 5.0);
/// # Ok::<(), mindtorch::Error>(())
/// ```
pub fn complex(real: &Tensor, imag: &Tensor) -> Result<Tensor> {
    named("complex", || {
        let ([real, imag], shape) = (operands(real, imag)?, real.shape().broadcast(&imag.shape())?);
        stack(&[real.expand(&shape)?, imag.expand(&shape)?], -1)?.view_as_complex()
    })
}

/// The complex numbers of magnitudes `abs` and angles `angle`, which broadcast.
pub fn polar(abs: &Tensor, angle: &Tensor) -> Result<Tensor> {
    named("polar", || {
        let [abs, angle] = operands(abs, angle)?;
        complex(&abs.mul(angle.cos()?)?, &abs.mul(angle.sin()?)?)
    })
}

impl Tensor {
    /// Whether the elements are complex numbers.
    pub fn is_complex(&self) -> bool {
        self.dtype().is_complex()
    }

    /// A view of the real parts, or this tensor if it is real.
    #[inline]
    pub fn real(&self) -> Result<Self> {
        if self.is_complex() { self.view_as_real()?.select(-1, 0) } else { Ok(self.clone()) }
    }

    /// A view of a complex tensor's imaginary parts.
    pub fn imag(&self) -> Result<Self> {
        named("imag", || {
            ensure!(self.is_complex(), DType, "a {} tensor has no imaginary part", self.dtype());
            self.view_as_real()?.select(-1, 1)
        })
    }

    /// The complex conjugates in fresh memory, or this tensor if it is real.
    pub fn conj(&self) -> Result<Self> {
        if !self.is_complex() {
            return Ok(self.clone());
        }
        let result = named("conj", || self.detach().copy())?;
        named("conj", || result.imag()?.neg_())?;
        Ok(record_unary("conj", self, result.snapshot(), |grad, _| grad.conj()))
    }

    /// Each element's angle from the positive real axis, from -pi to pi.
    pub fn angle(&self) -> Result<Self> {
        named("angle", || {
            if self.is_complex() {
                return self.imag()?.atan2(&self.real()?);
            }
            let x = self.to_float()?;
            choose(&x.isnan()?, &x, choose(&x.lt(0)?, x.full_like(PI)?, 0)?)
        })
    }

    /// The conjugate with the last two dimensions swapped.
    pub fn adjoint(&self) -> Result<Self> {
        named("adjoint", || {
            ensure!(self.dim() != 1, Shape, "it needs a matrix or a batch of them, not a vector");
            if self.dim() == 0 { self.conj() } else { self.conj()?.transpose(-2, -1) }
        })
    }
}

fn overwrite(part: &Tensor, value: Operand<'_>) -> Result<()> {
    match value.tensor() {
        Some(values) => part.copy_(values).map(drop),
        None => part.fill_(value).map(drop),
    }
}

family! {
    ops: [Magnitude = "magnitude"];

    /// The dtype that `cfloat()` converts to.
    /// >>> torch.ones(2, dtype=torch.complex64)
    [torch] get complex64 | cfloat() => DType::Complex64;
    /// This tensor converted to complex64.
    /// >>> torch.ones(2).cfloat()
    [Tensor] fn cfloat(input: Tensor) => input.to_dtype(DType::Complex64);
    /// The dtype that `cdouble()` converts to.
    /// >>> torch.ones(2, dtype=torch.complex128)
    [torch] get complex128 | cdouble() => DType::Complex128;
    /// This tensor converted to complex128.
    /// >>> torch.ones(2).cdouble()
    [Tensor] fn cdouble(input: Tensor) => input.to_dtype(DType::Complex128);
    /// Whether the dtype is a complex one.
    /// >>> torch.complex64.is_complex
    [dtype] get is_complex(dtype: DType) => dtype.is_complex();
    /// Whether the dtype is a complex one.
    /// >>> torch.tensor([1 + 2j]).is_complex()
    [torch, Tensor] fn is_complex(input: Tensor) => input.is_complex();
    /// `real + imag * 1j`.
    /// >>> torch.complex(torch.ones(2), torch.arange(2.0))
    [torch] fn complex(real: Tensor, imag: Tensor) => complex(&real, &imag);
    /// The complex numbers of these magnitudes and angles.
    /// >>> torch.polar(torch.ones(2), torch.tensor([0, torch.pi / 4]))
    [torch] fn polar(abs: Tensor, angle: Tensor) => polar(&abs, &angle);
    /// A view of a complex tensor as real numbers, with a last dimension for the two parts.
    /// >>> torch.view_as_real(torch.tensor([1 + 2j, 3j]))
    [torch] fn view_as_real(input: Tensor) => input.view_as_real();
    /// A view of pairs along the last dimension as complex numbers.
    /// >>> torch.view_as_complex(torch.tensor([[1.0, 2.0], [0.0, 3.0]]))
    [torch] fn view_as_complex(input: Tensor) => input.view_as_complex();
    /// A view of the real parts.
    /// >>> torch.real(torch.tensor([1 + 2j]))
    [torch] fn real(input: Tensor) => input.real();
    /// A view of the real parts.
    /// >>> torch.tensor([1 + 2j]).real
    [Tensor] get real(input: Tensor) => input.real();
    /// Overwrites the real parts.
    /// >>> let z = torch.tensor([1 + 2j]); z.real = torch.zeros(1); z
    [Tensor] set real(input: Tensor, value: Operand) => overwrite(&input.real()?, value);
    /// A view of the imaginary parts.
    /// >>> torch.imag(torch.tensor([1 + 2j]))
    [torch] fn imag(input: Tensor) => input.imag();
    /// A view of the imaginary parts.
    /// >>> torch.tensor([1 + 2j]).imag
    [Tensor] get imag(input: Tensor) => input.imag();
    /// Overwrites the imaginary parts.
    /// >>> let z = torch.tensor([1 + 2j]); z.imag = 0; z
    [Tensor] set imag(input: Tensor, value: Operand) => overwrite(&input.imag()?, value);
    /// The complex conjugates, in fresh memory.
    /// >>> torch.tensor([1 + 2j]).conj()
    [torch, Tensor] fn conj | conj_physical(input: Tensor) => input.conj();
    /// The tensor itself, since conjugates and negatives are never put off.
    /// >>> torch.tensor([1 + 2j]).conj().resolve_conj()
    [torch, Tensor] fn resolve_conj | resolve_neg(input: Tensor) => input;
    /// Each element's angle from the positive real axis, from -pi to pi.
    /// >>> torch.tensor([1 + 1j, -1]).angle()
    [torch, Tensor] fn angle(input: Tensor) => input.angle();
    /// Whether each element's imaginary part is zero.
    /// >>> torch.tensor([1 + 1j, -1]).isreal()
    [torch, Tensor] fn isreal(input: Tensor)
        => if input.is_complex() { input.imag()?.eq(0) } else { input.bool()?.ones_like() };
    /// The conjugate with the last two dimensions swapped.
    /// >>> torch.tensor([[1j, 2]]).adjoint()
    [torch, Tensor] fn adjoint(input: Tensor) => input.adjoint();
    /// The conjugate with the last two dimensions swapped.
    /// >>> torch.tensor([[1j, 2]]).mH
    [Tensor] get mH(input: Tensor) => input.adjoint();
    /// A matrix's conjugate transpose.
    /// >>> torch.tensor([[1j, 2]]).H
    [Tensor] get H(input: Tensor) => match input.dim() {
        0..=2 => input.adjoint(),
        _ => Err(crate::base::error!(Shape, "H needs a matrix; use mH for a batch of them")),
    };
}
