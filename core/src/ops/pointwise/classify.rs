//! Finding and replacing NaN and the infinities, and comparing whole tensors.

use super::select::choose;
use crate::base::{Result, ensure, named, options};
use crate::dispatch::overwrite_with;
use crate::ops::creation::limits::FloatInfo;
use crate::signature::family;
use crate::tensor::Tensor;

options! {
    /// When [`Tensor::isclose`] holds: `|a - b| <= atol + rtol * |b|`.
    pub struct CloseOptions {
        /// The tolerance relative to the second operand.
        rtol: f64 = 1e-5,
        /// The absolute tolerance.
        atol: f64 = 1e-8,
        /// Whether two NaNs are close.
        equal_nan: bool = false,
    }
}

options! {
    /// What [`Tensor::nan_to_num`] writes.
    pub struct NanToNumOptions {
        /// Replaces NaN.
        nan: f64 = 0.0,
        /// Replaces positive infinity; if absent, the dtype's largest number does.
        posinf: Option<f64> = None,
        /// Replaces negative infinity; if absent, the dtype's smallest number does.
        neginf: Option<f64> = None,
    }
}

fn replacements(nan: Option<f64>, posinf: Option<f64>, neginf: Option<f64>) -> NanToNumOptions {
    NanToNumOptions { nan: nan.unwrap_or(0.0), posinf, neginf }
}

impl Tensor {
    /// Whether each element is NaN.
    pub fn isnan(&self) -> Result<Self> {
        self.ne(self)
    }

    /// Whether each element is infinite.
    pub fn isinf(&self) -> Result<Self> {
        if self.dtype().is_complex() {
            return self.view_as_real()?.isinf()?.any_dim(-1, false);
        }
        if self.dtype().is_floating_point() { self.detach().abs()?.eq(f64::INFINITY) } else { self.ne(self) }
    }

    /// Whether each element is neither infinite nor NaN.
    pub fn isfinite(&self) -> Result<Self> {
        if self.dtype().is_complex() {
            return self.view_as_real()?.isfinite()?.all_dim(-1, false);
        }
        if self.dtype().is_floating_point() { self.detach().abs()?.lt(f64::INFINITY) } else { self.eq(self) }
    }

    /// A copy with numbers in the place of NaN and the infinities, which get no gradient.
    pub fn nan_to_num(&self, options: NanToNumOptions) -> Result<Self> {
        if self.dtype().is_complex() {
            return self.view_as_real()?.nan_to_num(options)?.reals_as(self.dtype());
        }
        let Ok(limits) = FloatInfo::of(self.dtype()) else { return self.copy() };
        let result = choose(&self.isnan()?, options.nan, self)?;
        let result = choose(&self.eq(f64::INFINITY)?, options.posinf.unwrap_or(limits.max), result)?;
        choose(&self.eq(f64::NEG_INFINITY)?, options.neginf.unwrap_or(limits.min), result)
    }

    /// [`Tensor::nan_to_num`] in place.
    pub fn nan_to_num_(&self, options: NanToNumOptions) -> Result<Self> {
        named("nan_to_num", || overwrite_with(&[self], |inputs| inputs[0].nan_to_num(options)))
    }

    /// Whether each element is close to the other's. An infinity is close only to itself.
    pub fn isclose(&self, other: &Self, options: CloseOptions) -> Result<Self> {
        let (CloseOptions { rtol, atol, equal_nan }, dtypes) = (options, (self.dtype(), other.dtype()));
        named("isclose", || {
            ensure!(dtypes.0 == dtypes.1, DType, "it cannot compare {} with {}; convert with to()", dtypes.0, dtypes.1);
            ensure!(rtol >= 0.0 && atol >= 0.0, Argument, "rtol and atol must be 0 or more, not {rtol} and {atol}");
            let mut close = self.eq(other)?;
            if equal_nan {
                close = (close | (self.isnan()? & other.isnan()))?;
            }
            if rtol == 0.0 && atol == 0.0 {
                return Ok(close);
            }
            let wanted = other.detach().to_float()?;
            let error = self.detach().to_float()?.sub(&wanted)?.abs()?;
            close | (error.isfinite()? & error.le(wanted.mul(rtol)?.abs()?.add(atol)?))
        })
    }

    /// Whether [`Tensor::isclose`] holds everywhere.
    pub fn allclose(&self, other: &Self, options: CloseOptions) -> Result<bool> {
        named("allclose", || self.isclose(other, options)?.all()?.item())
    }

    /// Whether both have the same shape and the same elements. NaN equals nothing.
    pub fn equal(&self, other: &Self) -> Result<bool> {
        named("equal", || Ok(self.shape() == other.shape() && self.eq(other)?.all()?.item()?))
    }
}

family! {
    /// Whether each element is NaN.
    /// >>> torch.tensor([1.0, torch.inf, torch.nan]).isnan()
    [torch, Tensor] fn isnan(input: Tensor) => input.isnan();
    /// Whether each element is infinite.
    /// >>> torch.tensor([1.0, torch.inf, torch.nan]).isinf()
    [torch, Tensor] fn isinf(input: Tensor) => input.isinf();
    /// Whether each element is neither infinite nor NaN.
    /// >>> torch.tensor([1.0, torch.inf, torch.nan]).isfinite()
    [torch, Tensor] fn isfinite(input: Tensor) => input.isfinite();
    /// A copy with 0 for NaN and the dtype's limits for the infinities, unless other numbers are given.
    /// >>> torch.tensor([1.0, torch.inf, torch.nan]).nan_to_num(posinf=9)
    [torch, Tensor] fn nan_to_num(
        input: Tensor, nan: Option<f64> = 0.0, posinf: Option<f64> = None, neginf: Option<f64> = None
    ) => input.nan_to_num(replacements(nan, posinf, neginf));
    /// `nan_to_num` in place.
    /// >>> torch.tensor([1.0, torch.nan]).nan_to_num_()
    [torch, Tensor] fn nan_to_num_(
        input: Tensor, nan: Option<f64> = 0.0, posinf: Option<f64> = None, neginf: Option<f64> = None
    ) => input.nan_to_num_(replacements(nan, posinf, neginf));
    /// Whether each element is within `atol + rtol * abs(other)` of the other's.
    /// >>> torch.tensor([1.0, 2.0]).isclose(torch.tensor([1.000001, 2.1]))
    [torch, Tensor] fn isclose(input: Tensor, other: Tensor, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false)
        => input.isclose(&other, CloseOptions { rtol, atol, equal_nan });
    /// Whether `isclose` holds everywhere.
    /// >>> torch.allclose(torch.ones(2), torch.ones(2) + 1e-6)
    [torch, Tensor] fn allclose(
        input: Tensor, other: Tensor, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan: bool = false
    ) => input.allclose(&other, CloseOptions { rtol, atol, equal_nan });
    /// Whether both have the same shape and the same elements.
    /// >>> torch.equal(torch.ones(2), torch.ones(1, 2))
    [torch, Tensor] fn equal(input: Tensor, other: Tensor) => input.equal(&other);
}
