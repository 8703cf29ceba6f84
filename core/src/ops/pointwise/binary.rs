//! Arithmetic on two operands.

use super::elementwise::Side::{self, Left, Right};
use super::elementwise::{Binary, BinaryKind, Pair, binary, binary_in_place, binary_ops};
use super::select::choose;
use crate::base::{DType, Result, Scalar, bail, ensure, named};
use crate::dispatch::Autocast;
use crate::ops::operand::{Domain, Operand};
use crate::tensor::Tensor;

/// `left + alpha * right`
#[derive(Clone)]
pub struct Add {
    /// Scales the right operand.
    pub alpha: Scalar,
}

/// `left - alpha * right`
#[derive(Clone)]
pub struct Sub {
    /// Scales the right operand.
    pub alpha: Scalar,
}

const ONE: Scalar = Scalar::Int(1);

fn check_alpha(alpha: Scalar, dtype: DType) -> Result<()> {
    match alpha {
        Scalar::Float(_) if !dtype.is_inexact() => bail!(DType, "alpha must be an integer for {dtype} tensors"),
        Scalar::Bool(_) if dtype != DType::Bool => bail!(DType, "alpha must be a number for {dtype} tensors"),
        _ => Ok(()),
    }
}

pub(crate) fn scaled(tensor: &Tensor, factor: Scalar) -> Result<Tensor> {
    if factor.to_f64() == 1.0 { Ok(tensor.clone()) } else { tensor.mul(factor) }
}

impl BinaryKind for Add {
    const DOMAIN: Domain = Domain::Any;

    fn check(&self, dtype: DType, _: Option<(Side, Scalar)>) -> Result<()> {
        check_alpha(self.alpha, dtype)
    }

    fn gradient(&self, side: Side, grad: &Tensor, _: &Pair<'_>) -> Result<Tensor> {
        scaled(grad, if side == Left { ONE } else { self.alpha })
    }
}

impl BinaryKind for Sub {
    const DOMAIN: Domain = Domain::Numbers;

    fn check(&self, dtype: DType, _: Option<(Side, Scalar)>) -> Result<()> {
        check_alpha(self.alpha, dtype)
    }

    fn gradient(&self, side: Side, grad: &Tensor, _: &Pair<'_>) -> Result<Tensor> {
        scaled(grad, if side == Left { ONE } else { Scalar::Float(-self.alpha.to_f64()) })
    }

    fn decompose(&self, left: &Tensor, right: &Tensor) -> Result<Option<Tensor>> {
        left.add_scaled(right.mul(-1)?, self.alpha).map(Some)
    }
}

/// PyTorch refuses a bool on either side, since `1 - mask` is usually meant as `!mask`.
fn refuse_bools(left: &Operand<'_>, right: &Operand<'_>) -> Result<()> {
    named("sub", || [left, right].iter().try_for_each(|side| Domain::Numbers.resolve(side.promotion().0).map(drop)))
}

pub(crate) fn subtract(left: Operand<'_>, right: Operand<'_>, alpha: Scalar) -> Result<Tensor> {
    refuse_bools(&left, &right)?;
    binary(Sub { alpha }, left, right)
}

/// `left * right`
#[derive(Clone)]
pub struct Mul;

impl BinaryKind for Mul {
    const DOMAIN: Domain = Domain::Any;
    const READS: [&[Side]; 2] = [&[Right], &[Left]];

    fn gradient(&self, side: Side, grad: &Tensor, operands: &Pair<'_>) -> Result<Tensor> {
        grad.mul(operands.get(if side == Left { Right } else { Left })?)
    }
}

/// `left / right`, in floating point.
#[derive(Clone)]
pub struct Div;

impl BinaryKind for Div {
    const DOMAIN: Domain = Domain::Reals;
    const READS: [&[Side]; 2] = [&[Right], &[Left, Right]];

    fn gradient(&self, side: Side, grad: &Tensor, operands: &Pair<'_>) -> Result<Tensor> {
        let right = operands.get(Right)?;
        match side {
            Left => grad.div(right),
            // Dividing twice avoids the overflow of right squared.
            Right => grad.neg()?.mul(binary(Div, operands.get(Left)?, &right)?.div(&right)?),
        }
    }
}

/// `left / right`, rounded toward zero.
#[derive(Clone)]
pub struct TruncDivide;

impl BinaryKind for TruncDivide {
    const DOMAIN: Domain = Domain::Numbers;
}

/// `left / right`, rounded down.
#[derive(Clone)]
pub struct FloorDivide;

impl BinaryKind for FloorDivide {
    const DOMAIN: Domain = Domain::Numbers;

    /// Goes through the exact remainder, as Python does: the floor of a rounded quotient would make `1 // 0.1` ten.
    fn decompose(&self, left: &Tensor, right: &Tensor) -> Result<Option<Tensor>> {
        if !left.dtype().is_floating_point() {
            return Ok(None);
        }
        let quotient = left.in_wide_dtype(|left| {
            let right = &right.to_dtype(left.dtype())?;
            let (rest, plain) = (left.fmod(right)?, left.div(right)?);
            let straddles_zero = (rest.sign()? * right.sign())?.lt(0)?.to_dtype(left.dtype())?;
            let nearly_whole = left.sub(&rest)?.div(right)?.sub(straddles_zero)?;
            let below = nearly_whole.floor()?;
            let whole = choose(&nearly_whole.sub(&below)?.gt(0.5)?, below.add(1)?, &below)?;
            // A zero has the plain quotient's sign.
            choose(&right.eq(0)?, &plain, choose(&whole.eq(0)?, plain.mul(0)?, &whole)?)
        });
        quotient.map(Some)
    }
}

/// What [`FloorDivide`] leaves over; it has the sign of `right`.
#[derive(Clone)]
pub struct Remainder;

impl BinaryKind for Remainder {
    const DOMAIN: Domain = Domain::Numbers;
    const READS: [&[Side]; 2] = [&[], &[Left, Right]];

    fn gradient(&self, side: Side, grad: &Tensor, operands: &Pair<'_>) -> Result<Tensor> {
        match side {
            Left => Ok(grad.clone()),
            Right => grad.neg()?.mul(binary(FloorDivide, operands.get(Left)?, operands.get(Right)?)?),
        }
    }
}

/// `left` to the power `right`.
#[derive(Clone)]
pub struct Pow;

impl BinaryKind for Pow {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;
    const DOMAIN: Domain = Domain::Any;
    const READS: [&[Side]; 2] = [&[Left, Right], &[Left, Right]];

    fn check(&self, _: DType, number: Option<(Side, Scalar)>) -> Result<()> {
        let negative = matches!(number, Some((Right, Scalar::Int(..0))));
        ensure!(!negative, Argument, "an integer tensor cannot be raised to a negative power; convert with float()");
        Ok(())
    }

    fn gradient(&self, side: Side, grad: &Tensor, operands: &Pair<'_>) -> Result<Tensor> {
        let (base, exponent) = operands.both()?;
        let as_tensor = |operand: &Operand<'_>| operand.to_tensor(grad.dtype(), grad.device());
        match (side, exponent.number().map(Scalar::to_f64)) {
            (Left, Some(0.0)) => grad.zeros_like(),
            (Left, Some(2.0)) => grad.mul(binary(Mul, base, 2)?),
            (Left, Some(power)) => grad.mul(binary(Pow, base, power - 1.0)?.mul(power)?),
            // The masks keep 0 * inf out of the gradient where the function is constant.
            (Left, None) => {
                let exponent = as_tensor(&exponent)?;
                choose(&exponent.eq(0)?, 0, grad.mul(binary(Pow, base, exponent.sub(1)?)?.mul(&exponent)?)?)
            }
            (Right, _) => {
                let (base, exponent) = (as_tensor(&base)?, as_tensor(&exponent)?);
                let constant = base.eq(0)?.bitwise_and(exponent.real()?.ge(0)?)?;
                grad.mul(choose(&constant, 0, base.pow(&exponent)?.mul(base.log()?)?)?)
            }
        }
    }
}

macro_rules! extremes {
    ($(#[doc = $doc:literal] $kind:ident loses if $loses:ident;)+) => {$(
        #[doc = $doc]
        #[derive(Clone)]
        pub struct $kind;

        impl BinaryKind for $kind {
            const DOMAIN: Domain = Domain::Any;
            const READS: [&[Side]; 2] = [&[Left, Right], &[Left, Right]];

            fn gradient(&self, side: Side, grad: &Tensor, operands: &Pair<'_>) -> Result<Tensor> {
                let (left, right) = operands.both()?;
                let (own, other) = if side == Left { (left, right) } else { (right, left) };
                let own = own.to_tensor(grad.dtype(), grad.device())?;
                // A tie is shared equally.
                choose(&own.$loses(&other)?, 0, choose(&own.eq(&other)?, grad.div(2)?, grad)?)
            }
        }
    )+};
}

extremes! {
    /// The larger operand, or NaN if either is.
    Maximum loses if lt;
    /// The smaller operand, or NaN if either is.
    Minimum loses if gt;
}

impl Tensor {
    /// Adds element by element.
    pub fn add<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.add_scaled(other, ONE)
    }

    /// [`Tensor::add`] in place.
    pub fn add_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.add_scaled_(other, ONE)
    }

    /// `self + alpha * other`: PyTorch's `add` with `alpha`.
    pub fn add_scaled<'a>(&self, other: impl Into<Operand<'a>>, alpha: impl Into<Scalar>) -> Result<Self> {
        binary(Add { alpha: alpha.into() }, self, other)
    }

    /// [`Tensor::add_scaled`] in place.
    pub fn add_scaled_<'a>(&self, other: impl Into<Operand<'a>>, alpha: impl Into<Scalar>) -> Result<Self> {
        binary_in_place(Add { alpha: alpha.into() }, self, other)
    }

    /// Subtracts element by element.
    pub fn sub<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        subtract(self.into(), other.into(), ONE)
    }

    /// [`Tensor::sub`] in place.
    pub fn sub_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.sub_scaled_(other.into(), ONE)
    }

    fn sub_scaled_(&self, other: Operand<'_>, alpha: Scalar) -> Result<Self> {
        refuse_bools(&self.into(), &other)?;
        binary_in_place(Sub { alpha }, self, other)
    }

    /// Divides element by element. Integers give float32.
    pub fn div<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        binary(Div, self, other)
    }

    /// [`Tensor::div`] in place.
    pub fn div_<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        binary_in_place(Div, self, other)
    }

    /// Divides and rounds toward zero: PyTorch's `div` with `rounding_mode="trunc"`.
    pub fn trunc_divide<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        binary(TruncDivide, self, other)
    }

    /// Raises each element to a power.
    pub fn pow<'a>(&self, exponent: impl Into<Operand<'a>>) -> Result<Self> {
        binary(Pow, self, exponent)
    }

    /// [`Tensor::pow`] in place.
    pub fn pow_<'a>(&self, exponent: impl Into<Operand<'a>>) -> Result<Self> {
        binary_in_place(Pow, self, exponent)
    }

    /// The larger of each pair of elements.
    pub fn maximum<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        binary(Maximum, self, other)
    }

    /// The smaller of each pair of elements.
    pub fn minimum<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        binary(Minimum, self, other)
    }
}

macro_rules! with_rounding {
    ($mode:expr, $run:ident($left:expr, $right:expr)) => {
        match $mode.as_deref() {
            None => $run(Div, $left, $right),
            Some("trunc") => $run(TruncDivide, $left, $right),
            Some("floor") => $run(FloorDivide, $left, $right),
            Some(other) => {
                Err(crate::base::error!(Argument, "rounding_mode is None, \"trunc\" or \"floor\", not {other:?}"))
            }
        }
    };
}

binary_ops! {
    /// Multiplies element by element.
    Mul: mul | multiply, mul_, "2";
    /// Divides and rounds down.
    FloorDivide: floor_divide, floor_divide_, "2";
    /// The remainder of a division that rounds down, as Python's `%`.
    Remainder: remainder, remainder_, "2";

    ops: [
        Binary<Add> = "add", Binary<Sub> = "sub", Binary<Div> = "div", Binary<TruncDivide> = "trunc_divide",
        Binary<Pow> = "pow", Binary<Maximum> = "maximum", Binary<Minimum> = "minimum",
    ];

    /// Adds `alpha * other`, element by element.
    /// >>> torch.ones(3).add(torch.arange(3), alpha=10)
    [torch, Tensor] fn add(input: Operand, other: Operand; alpha: Scalar = 1) => binary(Add { alpha }, input, other);
    /// `add` in place.
    /// >>> torch.ones(3).add_(2)
    [Tensor] fn add_(input: Tensor, other: Operand; alpha: Scalar = 1) => input.add_scaled_(other, alpha);
    /// Subtracts `alpha * other`, element by element.
    /// >>> torch.ones(3).sub(torch.arange(3))
    [torch, Tensor] fn sub | subtract(input: Operand, other: Operand; alpha: Scalar = 1)
        => subtract(input, other, alpha);
    /// `sub` in place.
    /// >>> torch.ones(3).sub_(2)
    [Tensor] fn sub_(input: Tensor, other: Operand; alpha: Scalar = 1) => input.sub_scaled_(other, alpha);
    /// Divides element by element; `rounding_mode` may be "trunc" or "floor".
    /// >>> torch.tensor([7, -7]).div(2, rounding_mode="floor")
    [torch, Tensor] fn div | divide | true_divide(input: Operand, other: Operand; rounding_mode: Option<String> = None)
        => with_rounding!(rounding_mode, binary(input, other));
    /// `div` in place.
    /// >>> torch.ones(3).div_(4)
    [Tensor] fn div_ | true_divide_(input: Tensor, other: Operand; rounding_mode: Option<String> = None)
        => with_rounding!(rounding_mode, binary_in_place(&input, other));
    /// Raises each element to a power.
    /// >>> torch.arange(4).pow(2)
    [torch, Tensor] fn pow(input: Operand, exponent: Operand) => binary(Pow, input, exponent);
    /// `pow` in place.
    /// >>> torch.arange(4).pow_(2)
    [Tensor] fn pow_(input: Tensor, exponent: Operand) => input.pow_(exponent);
    /// The larger of each pair of elements.
    /// >>> torch.maximum(torch.tensor([1, 5]), torch.tensor([3, 2]))
    [torch, Tensor] fn maximum | max(input: Tensor, other: Tensor) => input.maximum(other);
    /// The smaller of each pair of elements.
    /// >>> torch.minimum(torch.tensor([1, 5]), torch.tensor([3, 2]))
    [torch, Tensor] fn minimum | min(input: Tensor, other: Tensor) => input.minimum(other);
}
