//! Variances, standard deviations and `logsumexp`.

use super::norm::{SquareSum, VectorNorm};
use super::parts::Lanes;
use super::reduce::Axes;
use crate::base::{DType, DeviceType, Ints, Result, bail, named};
use crate::dispatch::{Autocast, Derivative, Inferred, Needs, Op, Saves, Tensors, call, decomposed, first_grad};
use crate::ops::operand::require_real;
use crate::ops::pointwise::select::choose;
use crate::signature::family;
use crate::tensor::{Backward, Grads, Tensor, TensorData};

/// `log(sum(exp(x)))`, without overflow on the way.
#[derive(Clone)]
pub struct LogSumExp(pub Axes);

impl Op for LogSumExp {
    const AUTOCAST: Autocast = Autocast::Float32OnNpu;

    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.0.float_output(&inputs[0])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS.output(0))
    }

    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let (x, shape) = (step.input(0)?, &step.inputs()[0].shape);
        first_grad(x.sub(self.0.restore(&step.output(0)?, shape)?)?.exp()?.mul(self.0.restore(step.grad()?, shape)?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let (dims, keepdim) = (&self.0.dims[..], self.0.keepdim);
        decomposed(self.0.reduce_widened(inputs[0], Lanes::CanBeCut, &|x| {
            if x.numel() == 0 {
                return x.sum_dim(dims, keepdim)?.log();
            }
            let peak = x.detach().amax(dims, keepdim)?;
            let shift = choose(&peak.isinf()?, 0, &peak)?;
            x.sub(self.0.restore(&shift, &x.shape())?)?.exp()?.sum_dim(dims, keepdim)?.log()? + shift
        })?)
    }
}

fn centred(x: &Tensor, axes: &Axes) -> Result<Tensor> {
    // The second mean is the rounding error of the first; without it, equal elements would seem to vary.
    let near = x.sub(x.detach().mean_dim(&axes.dims[..], true)?)?;
    near.sub(near.mean_dim(&axes.dims[..], true)?)
}

/// The variance of elements of any magnitude.
#[derive(Clone)]
pub struct Variance {
    axes: Axes,
    freedom: f64,
}

impl Variance {
    fn unscaled(&self, x: &Tensor) -> Result<Tensor> {
        call(&SquareSum(self.axes.clone()), &[&centred(x, &self.axes)?])? / self.freedom
    }

    fn of(&self, x: &Tensor) -> Result<Tensor> {
        if x.numel() == 0 || !x.dtype().is_floating_point() {
            return self.unscaled(x);
        }
        // The CPU can look at the results for free, and so mostly spare the passes that scaling takes.
        if x.device().device_type() == DeviceType::Cpu {
            let (variance, ordinary) = (self.unscaled(x)?, 1e-30..f64::INFINITY);
            if variance.to_vec::<f64>()?.iter().all(|value| ordinary.contains(value)) {
                return Ok(variance);
            }
        }
        call(self, &[x])
    }
}

impl Op for Variance {
    fn infer(&self, inputs: &[TensorData]) -> Result<Inferred> {
        self.axes.float_output(&inputs[0])
    }

    fn derivative(&self, _: Needs<'_>) -> Derivative {
        Derivative::Formula(Saves::INPUTS)
    }

    /// Through the decomposition, the gradient would be divided by the scale's square, which is out of range.
    fn backward(&self, step: &Backward<'_>) -> Result<Grads> {
        let x = step.input(0)?;
        let scale = scale_for_squaring(&x, &self.axes)?.clamp_max(1)?;
        let deviations = centred(&x.mul(&scale)?, &self.axes)?.div(scale)?;
        first_grad(deviations.mul(self.axes.restore(&step.grad()?.mul(2.0 / self.freedom)?, &x.shape())?)?)
    }

    fn decompose(&self, inputs: &[&Tensor]) -> Result<Option<Tensors>> {
        let scale = scale_for_squaring(inputs[0], &self.axes)?;
        let scaled = self.unscaled(&inputs[0].mul(&scale)?)?;
        let scale = scale.reshape(scaled.shape())?;
        decomposed(scaled.div(&scale)?.div(&scale)?)
    }
}

/// The variance, or its square `root`.
fn spread(input: &Tensor, dims: &Ints, correction: f64, keepdim: bool, root: bool) -> Result<Tensor> {
    require_real(input.dtype())?;
    let axes = Axes::new(dims, keepdim, input.dim())?;
    let freedom = (axes.count(&input.shape()) as f64 - correction).max(0.0);
    axes.reduce_widened(input, Lanes::StayWhole, &|x| {
        if !root {
            return Variance { axes: axes.clone(), freedom }.of(x);
        }
        let deviation =
            |x: &Tensor| call(&VectorNorm { axes: axes.clone(), ord: 2.0 }, &[&centred(x, &axes)?])? / freedom.sqrt();
        if x.numel() == 0 || !x.dtype().is_floating_point() {
            return deviation(x);
        }
        let scale = scale_for_squaring(x, &axes)?;
        let scaled = deviation(&x.mul(&scale)?)?;
        scaled.div(scale.reshape(scaled.shape())?)
    })
}

/// The mean that goes with a variance. Unlike `mean`, it is finite even if the sum is not.
fn mean_in_range(input: &Tensor, dims: Ints, keepdim: bool) -> Result<Tensor> {
    if input.numel() == 0 {
        return input.mean_dim(dims, keepdim);
    }
    input.in_wide_dtype(|x| {
        let scale = scale_for_squaring(x, &Axes::new(&dims, keepdim, x.dim())?)?.clamp_max(1)?;
        let scaled = x.mul(&scale)?.mean_dim(dims, keepdim)?;
        scaled.div(scale.reshape(scaled.shape())?)
    })
}

/// For each lane, a power of two after which the squares of its deviations neither overflow nor vanish. Mostly it is 1.
fn scale_for_squaring(x: &Tensor, axes: &Axes) -> Result<Tensor> {
    let power = |float32_exponent: i32| 2_f64.powi(float32_exponent * if x.dtype() == DType::Float64 { 8 } else { 1 });
    let peak = x.detach().abs()?.amax(&axes.dims[..], true)?;
    peak.ones_like()?.masked_fill(&peak.gt(power(44))?, power(-80))?.masked_fill(&peak.lt(power(-36))?, power(84))
}

impl Tensor {
    /// The variance over `dims`, or over all if there are none. It divides by the count less `correction`.
    ///
    /// ```
    /// let x = mindtorch::tensor([1.0_f32, 3.0])?;
    /// assert_eq!(x.var((), 1.0, false)?.item::<f32>()?, 2.0);
    /// # Ok::<(), mindtorch::Error>(())
    /// ```
    pub fn var(&self, dims: impl Into<Ints>, correction: f64, keepdim: bool) -> Result<Self> {
        named("var", || spread(self, &dims.into(), correction, keepdim, false))
    }

    /// The square root of [`Tensor::var`]. Where it is 0, so is the gradient.
    pub fn std(&self, dims: impl Into<Ints>, correction: f64, keepdim: bool) -> Result<Self> {
        named("std", || spread(self, &dims.into(), correction, keepdim, true))
    }

    /// [`Tensor::var`] and the mean.
    pub fn var_mean(&self, dims: impl Into<Ints>, correction: f64, keepdim: bool) -> Result<(Self, Self)> {
        let dims = dims.into();
        Ok((self.var(dims.clone(), correction, keepdim)?, mean_in_range(self, dims, keepdim)?))
    }

    /// [`Tensor::std`] and the mean.
    pub fn std_mean(&self, dims: impl Into<Ints>, correction: f64, keepdim: bool) -> Result<(Self, Self)> {
        let dims = dims.into();
        Ok((self.std(dims.clone(), correction, keepdim)?, mean_in_range(self, dims, keepdim)?))
    }

    /// `log(sum(exp(x)))` over `dims`, or over all if there are none, without overflow on the way.
    pub fn logsumexp(&self, dims: impl Into<Ints>, keepdim: bool) -> Result<Self> {
        let dims = dims.into();
        named("logsumexp", || call(&LogSumExp(Axes::new(&dims, keepdim, self.dim())?), &[&self.to_float()?]))
    }
}

/// A script's correction, which it may give by its older name.
fn correction_from(unbiased: Option<bool>, correction: Option<f64>) -> Result<f64> {
    match (unbiased, correction) {
        (Some(_), Some(_)) => bail!(Argument, "give either unbiased or correction"),
        _ => Ok(correction.or(unbiased.map(f64::from)).unwrap_or(1.0)),
    }
}

macro_rules! spreads {
    ($([$($owner:tt),+] $name:ident: $what:literal;)+) => {
        family! {
            ops: [LogSumExp = "logsumexp", Variance = "var"];

            /// `log(sum(exp(input)))` over `dim`, without overflow on the way.
            /// >>> torch.tensor([1000.0, 1000.0]).logsumexp(0)
            [torch, Tensor] fn logsumexp(input: Tensor, dim: Ints, keepdim: bool = false) => input.logsumexp(dim, keepdim);
            $(
                #[doc = concat!($what, " over `dim` or over all. The count is lessened by `correction`, or else by 1.")]
                #[doc = concat!(">>> torch.", stringify!($name), "(torch.arange(6.0).view(2, 3), 1, correction=0)")]
                [$($owner),+] fn $name(
                    input: Tensor, dim: Option<Ints> = None, unbiased: Option<bool> = None, keepdim: bool = false;
                    correction: Option<f64> = None
                ) => input.$name(dim.unwrap_or_default(), correction_from(unbiased, correction)?, keepdim);
                #[doc = concat!($what, " of all elements. The count is lessened by 1 if `unbiased`.")]
                #[doc = concat!(">>> torch.", stringify!($name), "(torch.arange(6.0), False)")]
                [$($owner),+] fn $name(input: Tensor, unbiased: bool) => input.$name((), unbiased.into(), false);
            )+
        }
    };
}

spreads! {
    [torch, Tensor] var: "The variance";
    [torch, Tensor] std: "The standard deviation";
    [torch] var_mean: "The variance and the mean";
    [torch] std_mean: "The standard deviation and the mean";
}
