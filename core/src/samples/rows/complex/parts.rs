//! The rows of `ops::complex::parts`.

use crate::base::DType;
use crate::samples::argument::{positive, x, z};
use crate::samples::sample::samples;

samples! {
    Tensor.cfloat(x([2, 3]));
    Tensor.cdouble(x([2, 3]));
    torch.complex(x([2, 3]), x([3]));
    torch.polar(positive([2, 3]), x([3]));
    torch.view_as_real(z([2, 3]));
    torch.view_as_complex(x([3, 2]).of(DType::Float64)) ReadsStrides;
    torch.real(z([2, 3]));
    Tensor.real(x([2, 3]));
    torch.imag(z([2, 3]));
    Tensor.imag(z([]));
    Tensor.conj(z([2, 3]));
    Tensor.conj(x([2, 3]));
    Tensor.resolve_conj(z([2, 3]));
    Tensor.angle(z([2, 3]));
    Tensor.angle(x([2, 3]));
    Tensor.isreal(x([2, 3]));
    Tensor.adjoint(z([2, 2, 3]));
    Tensor.mH(x([2, 2, 3]));
    Tensor.H(z([2, 3]));
}
