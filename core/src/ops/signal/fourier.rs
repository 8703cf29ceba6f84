//! The op behind every Fourier transform.

use crate::base::{Result, Shape};
use crate::dispatch::{Derivative, Inferred, Needs, Op, Output, Saves, call, first_grad};
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// Which sum a [`Fourier`] takes.
///
/// A real signal's spectrum is symmetric, so only its first `length / 2 + 1` terms are kept. `mirrored` scales those
/// of them that have a mirror image among the others.
#[derive(Clone, Copy, Debug)]
pub enum Transform {
    /// From complex to complex, with a negative exponent.
    Forward,
    /// From complex to complex, with a positive exponent.
    Inverse,
    /// From a real signal to half of its spectrum.
    FromReal {
        /// See [`Transform`].
        mirrored: f64,
    },
    /// From half of a spectrum to a real signal.
    ToReal {
        /// See [`Transform`].
        mirrored: f64,
    },
}

/// Transforms each row of a float32 or float64 tensor. Complex rows are as [`Tensor::view_as_real`] shows them.
#[derive(Clone, Copy)]
pub struct Fourier {
    /// Which transform it is.
    pub transform: Transform,
    /// The length of the signal, which is at least 1 and fits the input.
    pub length: usize,
    /// Multiplies the result.
    pub scale: f64,
}

impl Fourier {
    /// How many dimensions a row of the input has, and the shape of a row of the output.
    pub(crate) fn rows(&self) -> (usize, Shape) {
        match self.transform {
            Transform::Forward | Transform::Inverse => (2, [self.length, 2].into()),
            Transform::FromReal { .. } => (1, [self.length / 2 + 1, 2].into()),
            Transform::ToReal { .. } => (2, [self.length].into()),
        }
    }

    /// Transforms a real or complex tensor along its last dimension.
    pub(super) fn of(&self, input: &Tensor) -> Result<Tensor> {
        let result = call(self, &[&input.as_reals()?])?;
        if let Transform::ToReal { .. } = self.transform { Ok(result) } else { result.view_as_complex() }
    }
}

impl Op for Fourier {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let (shape, (rank, row)) = (inputs[0].shape(), self.rows());
        let batch = &shape[..shape.len() - rank];
        Ok(Output::new(batch.iter().chain(row.iter()).copied().collect::<Shape>(), inputs[0].dtype).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::NOTHING)
    }

    /// The adjoint. A real signal is made of a term and its mirror image, so that term counts twice.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let transform = match self.transform {
            Transform::Forward => Transform::Inverse,
            Transform::Inverse => Transform::Forward,
            Transform::FromReal { mirrored } => Transform::ToReal { mirrored: mirrored / 2.0 },
            Transform::ToReal { mirrored } => Transform::FromReal { mirrored: mirrored * 2.0 },
        };
        first_grad(call(&Self { transform, ..*self }, &[step.grad()?])?)
    }

    fn node_name(&self) -> String {
        match self.transform {
            Transform::Forward | Transform::Inverse => "FftC2CBackward0",
            Transform::FromReal { .. } => "FftR2CBackward0",
            Transform::ToReal { .. } => "FftC2RBackward0",
        }
        .into()
    }
}

family! {
    ops: [Fourier = "fourier"];
}
