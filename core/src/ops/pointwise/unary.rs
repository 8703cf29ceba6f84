//! Functions of one element.

use crate::base::Result;
use crate::tensor::Tensor;

/// Declares one-operand ops, followed by the rest of a `family!`.
///
/// Each has a struct, a method, an in-place method, a [`Domain`](crate::ops::operand::Domain), perhaps an
/// [`Autocast`](crate::dispatch::Autocast) in brackets, and a formula over the gradient and the saved `input` or
/// `output`. One without a formula is flat wherever it is continuous. A decomposition may follow `=>`; it gets half
/// inputs as float32.
macro_rules! unary_ops {
    (
        $(
            #[doc = $doc:literal]
            $op:ident: $name:ident $(| $alias:ident)*, $in_place:ident, $domain:ident $([$autocast:ident])?
            $(, |$grad:ident, $value:ident: $saved:ident| $formula:expr)?
            $(=> |$input:ident| $decomposition:expr)?;
        )+
        ops: [$($ops:tt)*];
        $($rows:tt)*
    ) => {
        $(
            #[doc = $doc]
            #[derive(Clone)]
            pub struct $op;

            impl $crate::dispatch::Op for $op {
                $(const AUTOCAST: $crate::dispatch::Autocast = $crate::dispatch::Autocast::$autocast;)?

                fn infer(&self, inputs: &[$crate::tensor::TensorData]) -> Result<$crate::dispatch::Inferred> {
                    let dtype = $crate::ops::operand::Domain::$domain.resolve(inputs[0].dtype)?;
                    Ok($crate::dispatch::Output::strided(inputs[0].layout.compacted(), dtype).into())
                }

                fn derivative(&self, _: $crate::dispatch::Needs<'_>) -> $crate::dispatch::Derivative {
                    $crate::dispatch::Derivative::Formula(unary_ops!(@saves $($saved)?))
                }

                fn backward(&self, step: &$crate::tensor::Backward<'_>) -> Result<$crate::tensor::Grads> {
                    $crate::dispatch::first_grad(unary_ops!(@formula step $(, $grad, $value, $saved, $formula)?)?)
                }

                $(fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<$crate::dispatch::Tensors>> {
                    $crate::dispatch::decomposed(inputs[0].in_wide_dtype(|$input| $decomposition)?)
                })?
            }

            impl Tensor {
                #[doc = $doc]
                pub fn $name(&self) -> Result<Self> {
                    match $crate::ops::operand::Domain::$domain {
                        $crate::ops::operand::Domain::Reals => $crate::dispatch::call(&$op, &[&self.to_float()?]),
                        _ => $crate::dispatch::call(&$op, &[self]),
                    }
                }

                #[doc = concat!("[`Tensor::", stringify!($name), "`] in place.")]
                pub fn $in_place(&self) -> Result<Self> {
                    $crate::dispatch::call_in_place(&$op, &[self])
                }
            }
        )+

        $crate::signature::family! {
            ops: [$($op = stringify!($name),)+ $($ops)*];
            $(
                #[doc = $doc]
                #[doc = concat!(">>> ", unary_ops!(@sample $domain), ".", stringify!($name), "()")]
                [torch, Tensor] fn $name $(| $alias)*(input: Tensor) => input.$name();
                #[doc = concat!("`", stringify!($name), "` in place.")]
                #[doc = concat!(">>> ", unary_ops!(@sample $domain), ".", stringify!($in_place), "()")]
                [torch, Tensor] fn $in_place(input: Tensor) => input.$in_place();
            )+
            $($rows)*
        }
    };
    (@saves input) => { $crate::dispatch::Saves::INPUTS };
    (@saves output) => { $crate::dispatch::Saves::OUTPUT };
    (@saves $(nothing)?) => { $crate::dispatch::Saves::NOTHING };
    (@formula $step:ident) => { $step.grad()?.zeros_like() };
    (@formula $step:ident, $grad:ident, $value:ident, nothing, $formula:expr) => {{
        let $grad = $step.grad()?;
        $formula
    }};
    (@formula $step:ident, $grad:ident, $value:ident, $saved:ident, $formula:expr) => {{
        let ($grad, $value) = ($step.grad()?, &$step.$saved(0)?);
        $formula
    }};
    (@sample Bits) => { "torch.tensor([True, False])" };
    (@sample $domain:ident) => { "torch.tensor([-0.5, 0.25, 2.0])" };
}

pub(crate) use unary_ops;

impl Tensor {
    /// This tensor if it is floating point, or else as float32.
    pub(crate) fn to_float(&self) -> Result<Self> {
        self.to_dtype(self.dtype().or_float())
    }

    /// This tensor in the dtype that intermediate results are kept in.
    pub(crate) fn to_wide(&self) -> Result<Self> {
        self.to_dtype(self.dtype().widened())
    }

    /// Applies `function` in float32 if this is a half tensor, so that the result is rounded only once.
    pub(crate) fn in_wide_dtype(&self, function: impl FnOnce(&Self) -> Result<Self>) -> Result<Self> {
        function(&self.to_wide()?)?.to_dtype(self.dtype())
    }

    /// The square of each element.
    pub fn square(&self) -> Result<Self> {
        self.pow(2)
    }

    /// [`Tensor::square`] in place.
    pub fn square_(&self) -> Result<Self> {
        self.pow_(2)
    }
}

unary_ops! {
    /// The negative of each element.
    Neg: neg | negative, neg_, Numbers, |grad, _x: nothing| grad.neg();
    /// The absolute value of each element.
    Abs: abs | absolute, abs_, Numbers, |grad, x: input| grad.mul(x.sign()?);
    /// -1, 0 or 1 by the sign of each element; 0 for NaN.
    Sign: sign | sgn, sign_, Any;
    /// e to the power of each element.
    Exp: exp, exp_, Reals [Float32OnNpu], |grad, y: output| grad.mul(y);
    /// The natural logarithm of each element.
    Log: log, log_, Reals [Float32OnNpu], |grad, x: input| grad.div(x);
    /// The square root of each element.
    Sqrt: sqrt, sqrt_, Reals, |grad, y: output| grad.div(y.mul(2)?);
    /// One over the square root of each element.
    Rsqrt: rsqrt, rsqrt_, Reals [Float32OnNpu], |grad, y: output| grad.mul(y.pow(3)?.mul(-0.5)?) => |x| 1 / x.sqrt()?;
    /// One over each element.
    Reciprocal: reciprocal, reciprocal_, Reals [Float32OnNpu], |grad, y: output| grad.neg() * y.square()? => |x| 1 / x;
    /// Flips every bit; for a bool tensor, "not".
    BitwiseNot: bitwise_not, bitwise_not_, Bits;

    ops: [];

    /// The square of each element.
    /// >>> torch.arange(4).square()
    [torch, Tensor] fn square(input: Tensor) => input.square();
    /// `square` in place.
    /// >>> torch.arange(4).square_()
    [torch, Tensor] fn square_(input: Tensor) => input.square_();
}
