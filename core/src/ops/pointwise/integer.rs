//! Shifts and common divisors of integers.

use super::select::choose;
use crate::base::{DType, Result, ensure, named};
use crate::dispatch::overwrite_with;
use crate::ops::composite::{holds_anywhere, promoted};
use crate::ops::operand::Operand;
use crate::signature::family;
use crate::tensor::Tensor;

/// Runs `compute` in int64, and wraps its result into the operands' common dtype.
fn in_int64(left: &Operand<'_>, right: &Operand<'_>, compute: fn(Tensor, Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let [left, right] = promoted(left, right)?;
    let dtype = left.dtype();
    ensure!(!dtype.is_floating_point() && dtype != DType::Bool, DType, "it needs integer tensors, not {dtype}");
    compute(left.long()?, right.long()?)?.to_dtype(dtype)
}

/// 2 to the power of each count, and whether that is from 0 to `most`, as it must be for the power to be right.
fn powers_of_two(counts: &Tensor, most: i64) -> Result<(Tensor, Tensor)> {
    let powers = Tensor::from_slice(&std::array::from_fn::<i64, 64, _>(|count| 1 << count), 64)?;
    let kept = counts.clamp(0, most)?;
    Ok((powers.to_device(counts.device())?.take(&kept)?, kept.eq(counts)?))
}

fn shift_left(x: Tensor, counts: Tensor) -> Result<Tensor> {
    let (powers, within) = powers_of_two(&counts, 63)?;
    choose(&within, x.mul(powers)?, 0)
}

fn shift_right(x: Tensor, counts: Tensor) -> Result<Tensor> {
    let (powers, within) = powers_of_two(&counts, 62)?;
    choose(&within, x.floor_divide(powers)?, x.lt(0)?.long()?.neg()?)
}

fn gcd(mut a: Tensor, mut b: Tensor) -> Result<Tensor> {
    loop {
        let goes_on = b.ne(0)?;
        let rest = a.fmod(choose(&goes_on, &b, 1)?)?;
        (a, b) = (choose(&goes_on, b, a)?, rest);
        if !holds_anywhere(&b.ne(0)?)? {
            return a.abs();
        }
    }
}

fn lcm(a: Tensor, b: Tensor) -> Result<Tensor> {
    let divisor = gcd(a.clone(), b.clone())?;
    a.trunc_divide(choose(&divisor.eq(0)?, 1, divisor)?)?.mul(b)?.abs()
}

family! {
    /// Each element with its bits moved up by `other` places.
    /// >>> torch.tensor([1, 3]).bitwise_left_shift(2)
    [torch, Tensor] fn bitwise_left_shift(input: Operand, other: Operand)
        => named("bitwise_left_shift", || in_int64(&input, &other, shift_left));
    /// `bitwise_left_shift` in place.
    /// >>> torch.tensor([4, 13]).bitwise_left_shift_(2)
    [Tensor] fn bitwise_left_shift_(input: Tensor, other: Operand) => named("bitwise_left_shift", || {
        overwrite_with(&[&input], |inputs| in_int64(&inputs[0].into(), &other, shift_left))
    });
    /// Each element with its bits moved down by `other` places. The sign stays.
    /// >>> torch.tensor([-8, 13]).bitwise_right_shift(2)
    [torch, Tensor] fn bitwise_right_shift(input: Operand, other: Operand)
        => named("bitwise_right_shift", || in_int64(&input, &other, shift_right));
    /// `bitwise_right_shift` in place.
    /// >>> torch.tensor([4, 13]).bitwise_right_shift_(2)
    [Tensor] fn bitwise_right_shift_(input: Tensor, other: Operand) => named("bitwise_right_shift", || {
        overwrite_with(&[&input], |inputs| in_int64(&inputs[0].into(), &other, shift_right))
    });
    /// The greatest common divisor of each pair of elements.
    /// >>> torch.tensor([12, 7]).gcd(torch.tensor([18, 0]))
    [torch, Tensor] fn gcd(input: Tensor, other: Tensor) => named("gcd", || in_int64(&input.into(), &other.into(), gcd));
    /// The least common multiple of each pair of elements.
    /// >>> torch.tensor([4, 7]).lcm(torch.tensor([6, 0]))
    [torch, Tensor] fn lcm(input: Tensor, other: Tensor) => named("lcm", || in_int64(&input.into(), &other.into(), lcm));
}
