//! What the activations that are differentiated from their input share.

use crate::base::Result;
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Registered, Saves, Tensors, call, call_in_place, decomposed,
    first_grad,
};
use crate::ops::operand::require_float;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// A function of one floating-point element. Both methods get float32 or float64.
pub trait Curve: Copy + Send + Sync + 'static {
    /// See [`Op::AUTOCAST`].
    const AUTOCAST: Autocast = Autocast::Unchanged;

    /// The function, from other public ops.
    fn value(self, x: &Tensor) -> Result<Tensor>;

    /// `grad` times the derivative at `x`, from other public ops.
    fn gradient(self, grad: &Tensor, x: &Tensor) -> Result<Tensor>;
}

/// A [`Curve`] of each element.
#[derive(Clone)]
pub struct Activation<K>(pub K);

/// From the gradient and the input of an [`Activation`] to the input's gradient.
#[derive(Clone)]
pub struct ActivationBackward<K>(pub K);

impl<K: Curve> Op for Activation<K>
where
    Self: Registered,
    ActivationBackward<K>: Registered,
{
    const AUTOCAST: Autocast = K::AUTOCAST;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        require_float(inputs[0].dtype)?;
        Ok(Output::like(&inputs[0]).into())
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        first_grad(call(&ActivationBackward(self.0), &[step.grad()?, &step.input(0)?])?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let dtype = inputs[0].dtype();
        decomposed(self.0.value(&inputs[0].to_dtype(dtype.widened())?)?.to_dtype(dtype)?)
    }
}

impl<K: Curve> Op for ActivationBackward<K>
where
    Self: Registered,
{
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        Ok(Output::like(&inputs[1]).into())
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let dtype = inputs[1].dtype();
        let (grad, x) = (inputs[0].to_dtype(dtype.widened())?, inputs[1].to_dtype(dtype.widened())?);
        decomposed(self.0.gradient(&grad, &x)?.to_dtype(dtype)?)
    }
}

pub(crate) fn activate<K>(curve: K, input: &Tensor, in_place: bool) -> Result<Tensor>
where
    Activation<K>: Op,
{
    if in_place { call_in_place(&Activation(curve), &[input]) } else { call(&Activation(curve), &[input]) }
}

/// Declares each curve's struct, with its value and its gradient.
macro_rules! curves {
    ($(
        #[doc = $doc:literal]
        $name:ident $({ $(#[doc = $field_doc:literal] $field:ident: $type:ty,)+ })?
        $(autocast: $autocast:ident,)?
        value: |$x:ident| $value:expr,
        gradient: |$grad:ident, $at:ident| $gradient:expr;
    )+) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy)]
        pub struct $name { $($(#[doc = $field_doc] pub $field: $type,)+)? }

        impl $crate::ops::activations::curve::Curve for $name {
            $(const AUTOCAST: $crate::dispatch::Autocast = $crate::dispatch::Autocast::$autocast;)?

            fn value(self, $x: &Tensor) -> Result<Tensor> {
                let Self { $($($field),+)? } = self;
                $value
            }

            fn gradient(self, $grad: &Tensor, $at: &Tensor) -> Result<Tensor> {
                let Self { $($($field),+)? } = self;
                $gradient
            }
        }
    )+};
}

pub(super) use curves;

/// Declares a method for each curve, with an in-place twin where one is named.
macro_rules! curve_methods {
    ($(#[doc = $doc:literal] $name:ident $arguments:tt $(, $in_place:ident)? => $curve:expr;)+) => {
        impl Tensor {$(
            curve_methods!(@method $doc, $name, false, $arguments, $curve);
            $(curve_methods!(@method concat!("[`Tensor::", stringify!($name), "`] in place."), $in_place, true, $arguments, $curve);)?
        )+}
    };
    (@method $doc:expr, $name:ident, $in_place:literal, ($($argument:ident),*), $curve:expr) => {
        #[doc = $doc]
        pub fn $name(&self $(, $argument: f64)*) -> Result<Self> {
            activate($curve, self, $in_place)
        }
    };
}

pub(super) use curve_methods;
