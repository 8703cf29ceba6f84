//! What all two-operand element-wise ops share: promotion, a number on either side, and the in-place form.

use smallvec::smallvec;

use crate::base::{DType, Device, Result, Scalar, named, result_type};
use crate::dispatch::{
    Autocast, Derivative, Inferred, Needs, Op, Output, Registered, Saves, Tensors, call, call_in_place, decomposed,
    overwrite_with,
};
use crate::ops::operand::{Domain, Operand, Term};
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// An operand's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first operand.
    Left,
    /// The second operand.
    Right,
}

/// An element-wise op on two tensors of one dtype, or on one tensor and a number.
#[derive(Clone)]
pub struct Binary<K> {
    /// Which op it is.
    pub kind: K,
    /// The operand that is a number. It is already of the tensor's dtype, but kept at full precision for
    /// floating-point arithmetic.
    pub number: Option<(Side, Scalar)>,
}

/// What tells one [`Binary`] op from another.
pub trait BinaryKind: Clone + Send + Sync + 'static {
    /// The dtypes it is defined for.
    const DOMAIN: Domain;
    /// See [`Op::AUTOCAST`].
    const AUTOCAST: Autocast = Autocast::Unchanged;
    /// Whether its result is bool.
    const COMPARES: bool = false;
    /// The operands that the left gradient reads, then those that the right one reads.
    const READS: [&'static [Side]; 2] = [&[], &[]];

    /// Checks that go beyond [`Self::DOMAIN`].
    fn check(&self, _dtype: DType, _number: Option<(Side, Scalar)>) -> Result<()> {
        Ok(())
    }

    /// One operand's gradient. The default suits a function that is flat wherever it is continuous.
    fn gradient(&self, _side: Side, grad: &Tensor, _operands: &Pair<'_>) -> Result<Tensor> {
        grad.zeros_like()
    }

    /// The same result from other public ops.
    fn decompose(&self, _left: &Tensor, _right: &Tensor) -> Result<Option<Tensor>> {
        Ok(None)
    }
}

/// The saved operands of a [`Binary`] op.
pub struct Pair<'a> {
    step: &'a Backward<'a>,
    number: Option<(Side, Scalar)>,
}

impl Pair<'_> {
    /// One operand, which [`BinaryKind::READS`] must list.
    pub fn get(&self, side: Side) -> Result<Operand<'static>> {
        match self.number {
            Some((number_side, number)) if number_side == side => Ok(number.into()),
            Some(_) => self.step.input(0).map(Operand::from),
            None => self.step.input(side as usize).map(Operand::from),
        }
    }

    /// Both operands, a number as a 0-dim tensor that can be combined with `grad`.
    pub(super) fn tensors(&self, grad: &Tensor) -> Result<(Tensor, Tensor)> {
        let tensor = |side| self.get(side)?.to_tensor(grad.dtype(), grad.device());
        Ok((tensor(Side::Left)?, tensor(Side::Right)?))
    }

    /// Both operands.
    pub fn both(&self) -> Result<(Operand<'static>, Operand<'static>)> {
        Ok((self.get(Side::Left)?, self.get(Side::Right)?))
    }
}

impl<K> Binary<K> {
    /// The side of each input.
    fn sides(&self) -> &'static [Side] {
        match self.number {
            None => &[Side::Left, Side::Right],
            Some((Side::Left, _)) => &[Side::Right],
            Some((Side::Right, _)) => &[Side::Left],
        }
    }
}

impl<K: BinaryKind> Op for Binary<K>
where
    Self: Registered,
{
    const TAKES_HOST_SCALARS: bool = true;
    const AUTOCAST: Autocast = K::AUTOCAST;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        let dtype = inputs[0].dtype;
        self.kind.check(dtype, self.number)?;
        Ok(Output::broadcast(inputs, if K::COMPARES { DType::Bool } else { dtype })?.into())
    }

    fn derivative(&self, needs: Needs<'_>) -> Derivative {
        let sides = self.sides().iter().enumerate();
        let is_read =
            |read| sides.clone().any(|(input, &side)| needs.input(input) && K::READS[side as usize].contains(read));
        Derivative::Formula(
            sides.clone().fold(Saves::NOTHING, |saves, (input, side)| saves.input_if(input as u32, is_read(side))),
        )
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (grad, operands) = (step.grad()?, Pair { step, number: self.number });
        let mut grads: Grads = smallvec![];
        for (input, &side) in self.sides().iter().enumerate() {
            grads.push(step.if_needed(input, || self.kind.gradient(side, grad, &operands))?);
        }
        Ok(grads)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let Some((side, number)) = self.number else {
            return self.kind.decompose(inputs[0], inputs[1])?.map_or(Ok(None), decomposed);
        };
        let dtype = inputs[0].dtype();
        let tensor = inputs[0].to_dtype(if K::COMPARES { dtype } else { dtype.widened() })?;
        let number = Operand::from(number).to_tensor(tensor.dtype(), tensor.device())?;
        let operands = if side == Side::Left { [&number, &tensor] } else { [&tensor, &number] };
        let result = call(&Self { kind: self.kind.clone(), number: None }, &operands)?;
        decomposed(if K::COMPARES { result } else { result.to_dtype(dtype)? })
    }
}

/// The dtypes of one call.
struct Promotion {
    operands: [DType; 2],
    compute: DType,
    result: DType,
}

#[inline]
fn promote<K: BinaryKind>(left: &Operand<'_>, right: &Operand<'_>) -> Result<Promotion> {
    let promotions = [left.promotion(), right.promotion()];
    let operands = promotions.map(|(dtype, _)| dtype);
    let result = K::DOMAIN.resolve(if operands[0] == operands[1] { operands[0] } else { result_type(promotions) })?;
    // A 0-dim float32 factor, such as a loss scale, may be beyond the range of the half tensor that it scales.
    let is_wider = |side: usize, operand: &Operand<'_>| operand.tensor().is_some() && operands[side] != result;
    let widen = result.is_half() && !K::COMPARES && (is_wider(0, left) || is_wider(1, right));
    Ok(Promotion { operands, compute: if widen { DType::Float32 } else { result }, result })
}

fn number_for<K: BinaryKind>(number: Scalar, dtype: DType) -> Scalar {
    if dtype.is_inexact() && !K::COMPARES { Scalar::Float(number.to_f64()) } else { number.cast(dtype) }
}

/// Promotes the operands and runs the op.
#[inline]
pub(crate) fn binary<'l, 'r, K: BinaryKind>(
    kind: K,
    left: impl Into<Operand<'l>>,
    right: impl Into<Operand<'r>>,
) -> Result<Tensor>
where
    Binary<K>: Registered,
{
    named(Binary::<K>::NAME, || apply(kind, &left.into(), &right.into()))
}

fn apply<K: BinaryKind>(kind: K, left: &Operand<'_>, right: &Operand<'_>) -> Result<Tensor>
where
    Binary<K>: Registered,
{
    let Promotion { operands, compute, result } = promote::<K>(left, right)?;
    let with_number = |kind, tensor: &Tensor, side: Side, number| {
        let op = Binary { kind, number: Some((side, number_for::<K>(number, compute))) };
        if operands[1 - side as usize] == compute {
            call(&op, &[tensor])
        } else {
            call(&op, &[&tensor.to_dtype(compute)?])
        }
    };
    let output = match (&left.0, &right.0) {
        (Term::Tensor(left) | Term::Complex(left), Term::Tensor(right) | Term::Complex(right))
            if operands == [compute; 2] =>
        {
            call(&Binary { kind, number: None }, &[left, right])
        }
        (Term::Tensor(left) | Term::Complex(left), Term::Tensor(right) | Term::Complex(right)) => {
            call(&Binary { kind, number: None }, &[&left.to_dtype(compute)?, &right.to_dtype(compute)?])
        }
        (Term::Tensor(tensor) | Term::Complex(tensor), Term::Number(number)) => {
            with_number(kind, tensor, Side::Right, *number)
        }
        (Term::Number(number), Term::Tensor(tensor) | Term::Complex(tensor)) => {
            with_number(kind, tensor, Side::Left, *number)
        }
        (Term::Number(_), Term::Number(number)) => {
            with_number(kind, &left.to_tensor(compute, Device::CPU)?, Side::Right, *number)
        }
    };
    if compute == result { output } else { output?.to_dtype(result) }
}

/// Runs the op and writes its result over the left operand.
#[inline]
pub(crate) fn binary_in_place<'r, K: BinaryKind>(
    kind: K,
    left: &Tensor,
    right: impl Into<Operand<'r>>,
) -> Result<Tensor>
where
    Binary<K>: Registered,
{
    named(Binary::<K>::NAME, || apply_in_place(kind, left, &right.into()))
}

fn apply_in_place<K: BinaryKind>(kind: K, left: &Tensor, right: &Operand<'_>) -> Result<Tensor>
where
    Binary<K>: Registered,
{
    let Promotion { operands, compute, .. } = promote::<K>(&left.into(), right)?;
    match &right.0 {
        Term::Number(number) if operands[0] == compute => {
            call_in_place(&Binary { kind, number: Some((Side::Right, number_for::<K>(*number, compute))) }, &[left])
        }
        Term::Tensor(right) | Term::Complex(right) if operands == [compute; 2] => {
            call_in_place(&Binary { kind, number: None }, &[left, right])
        }
        Term::Number(number) => overwrite_with(&[left], |inputs| binary(kind, inputs[0], *number)),
        Term::Tensor(right) | Term::Complex(right) => {
            overwrite_with(&[left, right], |inputs| binary(kind, inputs[0], inputs[1]))
        }
    }
}

/// Declares the methods and rows of ops that take two operands and nothing else, followed by the rest of a `family!`.
macro_rules! binary_ops {
    (
        $(
            #[doc = $doc:literal]
            $kind:ident: $name:ident $(| $alias:ident)*, $in_place:ident, $example:literal $(after $cast:literal)?;
        )+
        ops: [$($ops:tt)*];
        $($rows:tt)*
    ) => {
        impl Tensor {$(
            #[doc = $doc]
            pub fn $name<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
                binary($kind, self, other)
            }

            #[doc = concat!("[`Tensor::", stringify!($name), "`] in place.")]
            pub fn $in_place<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
                binary_in_place($kind, self, other)
            }
        )+}

        $crate::signature::family! {
            ops: [$(Binary<$kind> = stringify!($name),)+ $($ops)*];
            $(
                #[doc = $doc]
                #[doc = concat!(">>> torch.tensor([1, 2, 3]).", $($cast,)? stringify!($name), "(", $example, ")")]
                [torch, Tensor] fn $name $(| $alias)*(input: Operand, other: Operand) => binary($kind, input, other);
                #[doc = concat!("`", stringify!($name), "` in place.")]
                #[doc = concat!(">>> torch.tensor([1, 2, 3]).", $($cast,)? stringify!($in_place), "(", $example, ")")]
                [Tensor] fn $in_place(input: Tensor, other: Operand) => input.$in_place(other);
            )+
            $($rows)*
        }
    };
}

pub(crate) use binary_ops;
