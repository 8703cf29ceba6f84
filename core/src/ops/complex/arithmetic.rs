//! Complex functions from real ones. Nothing here is recorded: the ops' own formulas give the gradients.

use super::parts::complex;
use crate::base::Result;
use crate::ops::choose;
use crate::ops::pointwise::derived::signbit;
use crate::tensor::Tensor;

pub(super) fn parts(z: &Tensor) -> Result<[Tensor; 2]> {
    Ok([z.real()?, z.imag()?])
}

/// The complex form of a real `product` that is linear in each factor.
pub(super) fn bilinear(
    left: &Tensor,
    right: &Tensor,
    product: &dyn Fn(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    // Each part is read twice, which is quicker without gaps.
    let compact = |z: &Tensor| -> Result<[Tensor; 2]> { Ok([z.real()?.copy()?, z.imag()?.copy()?]) };
    let ([a, b], [c, d]) = (compact(left)?, compact(right)?);
    complex(&product(&a, &c)?.sub_(product(&b, &d)?)?, &product(&a, &d)?.add_(product(&b, &c)?)?)
}

/// The divisor is scaled to about 1 first, so that its square neither overflows nor vanishes.
pub(super) fn divide(left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let ([a, b], [c, d]) = (parts(left)?, parts(right)?);
    let (c_size, d_size) = (c.abs()?, d.abs()?);
    let is_c_larger = c_size.ge(&d_size)?;
    let ratio = choose(&is_c_larger, choose(&c_size.eq(0)?, 0, d.div(&c)?)?, c.div(&d)?)?;
    let (x, y) = (choose(&is_c_larger, 1, &ratio)?, choose(&is_c_larger, &ratio, 1)?);
    let scale = (&c * &x + (&d * &y)?)?;
    complex(&((&a * &x + (&b * &y)?) / &scale)?, &((&b * &x - (&a * &y)?) / &scale)?)
}

/// `size * wave`, in which a wave of zero wins over an infinite size.
fn times(size: &Tensor, wave: &Tensor) -> Result<Tensor> {
    choose(&(wave.eq(0)? & size.isinf())?, wave, size.mul(wave)?)
}

pub(super) fn exp(z: &Tensor) -> Result<Tensor> {
    let [x, y] = parts(z)?;
    let size = x.exp()?;
    complex(&size.mul(y.cos()?)?, &times(&size, &y.sin()?)?)
}

pub(super) fn log(z: &Tensor) -> Result<Tensor> {
    complex(&z.abs()?.log()?, &z.angle()?)
}

/// The larger part of the root is a sum without cancellation, and gives the smaller.
pub(super) fn sqrt(z: &Tensor) -> Result<Tensor> {
    let [x, y] = parts(z)?;
    let large = x.abs()?.mul(0.5)?.add(z.abs()?.mul(0.5)?)?.sqrt()?;
    let small = choose(&large.eq(0)?, 0, y.abs()?.div(large.mul(2)?)?)?;
    let is_left = x.lt(0)?;
    let height = choose(&is_left, &large, &small)?;
    complex(&choose(&is_left, &small, &large)?, &choose(&signbit(&y)?, height.neg()?, &height)?)
}

pub(super) fn sin(z: &Tensor) -> Result<Tensor> {
    let [x, y] = parts(z)?;
    complex(&times(&y.cosh()?, &x.sin()?)?, &(x.cos()? * y.sinh())?)
}

pub(super) fn cos(z: &Tensor) -> Result<Tensor> {
    let [x, y] = parts(z)?;
    complex(&(x.cos()? * y.cosh())?, &times(&y.sinh()?, &x.sin()?)?.neg()?)
}

pub(super) fn sinh(z: &Tensor) -> Result<Tensor> {
    let [x, y] = parts(z)?;
    complex(&(x.sinh()? * y.cos())?, &times(&x.cosh()?, &y.sin()?)?)
}

pub(super) fn cosh(z: &Tensor) -> Result<Tensor> {
    let [x, y] = parts(z)?;
    complex(&(x.cosh()? * y.cos())?, &times(&x.sinh()?, &y.sin()?)?)
}

/// The powers that need no logarithm.
pub(super) fn simple_power(z: &Tensor, exponent: f64) -> Option<Result<Tensor>> {
    Some(match exponent {
        0.0 => z.ones_like(),
        1.0 => z.copy(),
        2.0 => z * z,
        3.0 => z * z * z,
        0.5 => z.sqrt(),
        -0.5 => z.rsqrt(),
        -1.0 => z.reciprocal(),
        -2.0 => z.mul(z).and_then(|square| square.reciprocal()),
        _ => return None,
    })
}

pub(super) fn power(base: &Tensor, exponent: &Tensor) -> Result<Tensor> {
    let vanishes = (base.eq(0)? & exponent.real()?.gt(0))?;
    choose(&exponent.eq(0)?, 1, choose(&vanishes, 0, exponent.mul(base.log()?)?.exp()?)?)
}
